"""What if: other workers and slots, tried on paper and then applied."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponseRedirect
from django.utils.html import format_html

from sluiceway.admin.base import ScopedAdmin, View
from sluiceway.admin.display import NOTHING, span, url
from sluiceway.admin.forecasts import expected
from sluiceway.admin.scope import actor_of
from sluiceway.dispatcher.forecasting.prospects import Clearing
from sluiceway.dispatcher.forecasting.survey import Basis
from sluiceway.operations import report, what_if
from sluiceway.processes.models import WhatIf
from sluiceway.queues.models import QueueType

LABELS = {"workers": "Workers", "max_slots": "Max. slots"}
NEEDS = {"workers": "resize_queuetype", "max_slots": "change_queuetype"}


class Paper(forms.Form):
    """A field for each setting of each queue type. One that is left out or empty stays as it is."""

    def __init__(self, rows: list[QueueType], data: Any = None) -> None:
        super().__init__(data, auto_id=False)
        self.rows = rows
        for row in rows:
            for name, label in LABELS.items():
                widget = forms.NumberInput(
                    {"aria-label": f"{label} of {row}", "placeholder": getattr(row, name)}
                )
                self.fields[f"{name}-{row.pk}"] = forms.IntegerField(required=False, widget=widget)

    def changes(self) -> what_if.Changes:
        if not self.is_valid():
            fields = (self.fields[name].widget.attrs["aria-label"] for name in self.errors)
            raise ValidationError([f"{label} must be a whole number." for label in fields])
        given = {
            row.pk: {
                name: value for name in LABELS if (value := self.cleaned_data[f"{name}-{row.pk}"]) is not None
            }
            for row in self.rows
        }
        return {pk: values for pk, values in given.items() if values}


@admin.register(WhatIf)
class WhatIfAdmin(ScopedAdmin):
    def pages(self) -> dict[str, tuple[str, View]]:
        return {"changelist": ("", self.paper_view), "apply": ("apply/", self.apply_view)}

    def paper_view(self, request: HttpRequest) -> Any:
        actor, suggests, problems = actor_of(request), "suggest" in request.GET, []
        rows = list(actor.visible(QueueType))
        try:
            trial = (
                what_if.suggest(actor)
                if suggests
                else what_if.try_out(actor, Paper(rows, request.GET).changes())
            )
        except ValidationError as refusal:
            trial, problems = what_if.try_out(actor, {}), refusal.messages
        values = {
            f"{name}-{row.present.pk}": getattr(row.on_paper, name)
            for row in trial.queue_types
            for name in LABELS
        }
        paper = Paper([row.present for row in trial.queue_types], request.GET if problems else values)
        ends = [_last([getattr(row, side) for row in trial.queue_types]) for side in ("before", "after")]
        context = {
            "lead": "Change workers or slots on paper, and see when the present backlog would be done.",
            "trial": trial,
            "problems": problems,
            "suggested": suggests,
            "too_long": trial.basis is Basis.PART,
            "guess": any(row.after and row.after.guess for row in trial.queue_types),
            "ends": [expected(end, trial.basis) if end else NOTHING for end in ends],
            "gain": _gain(*ends),
            "rows": [_row(row, paper) for row in trial.queue_types],
            "workflows": [
                (
                    row.name,
                    expected(row.before, trial.basis),
                    expected(row.after, trial.basis),
                    _gain(row.before, row.after),
                )
                for row in trial.workflows
            ],
            "changes": [
                (
                    f"{name}-{row.present.pk}",
                    value,
                    f"{LABELS[name]} of {row.present}",
                    getattr(row.present, name),
                )
                for row in trial.queue_types
                for name, value in row.changes.items()
            ],
            "may_apply": all(actor.may(NEEDS[name]) for each in trial.changes.values() for name in each),
        }
        return self.page(request, "sluiceway/what_if.html", "What if", context)

    def apply_view(self, request: HttpRequest) -> Any:
        if request.method == "POST":
            actor = actor_of(request)
            changed = what_if.apply(actor, Paper(list(actor.visible(QueueType)), request.POST).changes())
            names = f": {report.listing(changed)}" if changed else ""
            messages.success(request, f"Changed {report.count(len(changed), 'queue type')}{names}.")
        return HttpResponseRedirect(url(WhatIf))


def _row(row: what_if.QueueTrial, paper: Paper) -> dict[str, Any]:
    before, after = (
        each and expected(each.clears_at, each.basis, each.unknown) for each in (row.before, row.after)
    )
    return {
        "queue_type": row.present,
        "fields": [
            (paper[f"{name}-{row.present.pk}"], name in row.changes, getattr(row.present, name))
            for name in LABELS
        ],
        "actions": max((each.actions for each in (row.before, row.after) if each), default=0),
        "before": before or NOTHING,
        "after": after or NOTHING,
        "gain": _gain(_last([row.before]), _last([row.after])),
    }


def _last(clearings: list[Clearing | None]) -> datetime | None:
    """When all have cleared. None if there is no work, or if one never does."""
    ends = [each.clears_at for each in clearings if each]
    return None if None in ends else max(filter(None, ends), default=None)


def _gain(before: datetime | None, after: datetime | None) -> str:
    if before is None or after is None or abs(before - after).total_seconds() < 0.05:
        return ""
    tone, word = ("good", "sooner") if after < before else ("bad", "later")
    return format_html(
        '<span class="sw-badge" data-tone="{}">{} {}</span>', tone, span(abs(before - after)), word
    )
