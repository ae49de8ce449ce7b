"""The course of one verb: ask if it needs asking, carry it out, and say what came of it."""

from itertools import groupby
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME, AdminForm
from django.core.exceptions import ValidationError
from django.db.models import Max, QuerySet
from django.http import HttpRequest, HttpResponseRedirect
from django.http.response import HttpResponseBase

from sluiceway.admin.display import url
from sluiceway.admin.forms import add_refusal
from sluiceway.admin.paging import bounded_count
from sluiceway.admin.verbs import Answer, Reach, Verb
from sluiceway.errors import Conflict
from sluiceway.operations import orders
from sluiceway.processes.models import Order

if TYPE_CHECKING:
    from sluiceway.admin.listing import ListAdmin

NAMED_ROWS = 12


def conduct(
    admin: "ListAdmin", request: HttpRequest, kind: type[Verb], rows: QuerySet[Any], back: str
) -> HttpResponseBase:
    verb = kind(admin, request, rows)
    confirmed = request.method == "POST" and (not verb.asks or "post" in request.POST)
    form = forms.Form(*((request.POST, request.FILES) if confirmed else ()))
    form.fields.update(verb.fields())
    if confirmed and form.is_valid():
        try:
            if request.POST.get("_client", str(verb.actor.client_id)) != str(verb.actor.client_id):
                raise Conflict("You have switched clients since that page was drawn, so nothing was done.")
            gone = verb.removes and urlsplit(back).path != url(admin.model)
            return _answer(request, verb.run(form.cleaned_data), url(admin.model) if gone else back)
        except ValidationError as refusal:
            if not form.fields:
                raise
            add_refusal(form, refusal)
    return _ask(admin, verb, form, back)


def _answer(request: HttpRequest, answer: Answer, back: str) -> HttpResponseBase:
    if isinstance(answer, Order):
        whole = answer.state == Order.State.DONE and not answer.refused
        messages.add_message(
            request, messages.SUCCESS if whole else messages.WARNING, orders.describe(answer)
        )
    elif isinstance(answer, str):
        messages.success(request, answer)
    else:
        return answer
    return HttpResponseRedirect(back)


def _ask(admin: "ListAdmin", verb: Verb, form: forms.Form, back: str) -> HttpResponseBase:
    request = verb.request
    carried = [("post", "yes"), ("next", back), ("_client", verb.actor.client_id)]
    for name in ("action", "select_across", ACTION_CHECKBOX_NAME):
        carried += [(name, value) for value in request.POST.getlist(name)]
    if request.POST.get("select_across") == "1" and admin.has_numbered_rows:
        carried.append(("_newest", verb.rows.aggregate(newest=Max("pk", default=0))["newest"]))
    named = [admin.describe(row) for row in verb.rows[:NAMED_ROWS]]
    total = bounded_count(verb.rows) if len(named) == NAMED_ROWS else len(named)
    title = f"{verb.label}: {named[0]}" if total == 1 and verb.reach != Reach.NO_ROWS else verb.label
    shown = [name for name, field in form.fields.items() if not field.widget.is_hidden]
    sections = [(heading, {"fields": list(names)}) for heading, names in groupby(shown, verb.section_of)]
    context = {
        "points": verb.explain(),
        "verb": verb,
        "named": named,
        "total": total,
        "form": form,
        "adminform": AdminForm(form, sections, {}),  # type: ignore[arg-type]
        "carried": carried,
        "back": back,
        **verb.context(),
    }
    return verb.page(verb.template, title, context)
