from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import View, route
from sluiceway.api.fields import Id, Moment, Shape
from sluiceway.api.waits import UnknownShape
from sluiceway.dispatcher.forecasting.survey import Basis
from sluiceway.operations import forecast, what_if


class ClearingShape(Shape):
    clears_at = Moment(allow_null=True)
    unknown = UnknownShape(allow_null=True)
    actions = serializers.IntegerField(help_text="Running, waiting and yet to be reached.")
    guess = serializers.BooleanField(help_text="Some have no history, and count as a minute each.")
    basis = serializers.ChoiceField(list(Basis), help_text="With `part`, the time is the earliest possible.")


class QueueClearingShape(ClearingShape):
    queue_type = serializers.IntegerField()


class ClearingsShape(Shape):
    queue_types = QueueClearingShape(many=True, help_text="Those with work, now or to come.")


class ChangeShape(Shape):
    queue_type = Id()
    workers = serializers.IntegerField(required=False)
    max_slots = serializers.IntegerField(required=False)


class ChangesShape(Shape):
    changes = ChangeShape(many=True)


class QueueTrialShape(Shape):
    queue_type = serializers.IntegerField(source="on_paper.pk")
    name = serializers.CharField(source="on_paper.name")
    workers = serializers.IntegerField(source="on_paper.workers")
    max_slots = serializers.IntegerField(source="on_paper.max_slots")
    breaks_lock = serializers.BooleanField(help_text="Its limit is 1 now, and would be higher.")
    before = ClearingShape(allow_null=True)
    after = ClearingShape(allow_null=True)


class WorkflowTrialShape(Shape):
    name = serializers.CharField()
    before = Moment(allow_null=True)
    after = Moment(allow_null=True)


class TrialShape(Shape):
    changes = serializers.SerializerMethodField(help_text="As `apply` takes them.")
    queue_types = QueueTrialShape(many=True)
    workflows = WorkflowTrialShape(many=True, help_text="When the last live process of each ends.")
    vcores_needed = serializers.IntegerField()
    booked_vcores = serializers.IntegerField()
    shortfall = serializers.CharField(allow_null=True, help_text="Why it does not fit the budget.")

    @extend_schema_field(ChangeShape(many=True))
    def get_changes(self, trial: what_if.Trial) -> list[dict[str, int]]:
        return [{"queue_type": pk, **values} for pk, values in trial.changes.items()]


EXAMPLE = {"changes": [{"queue_type": 1, "workers": 4}]}


class Clearings(View):
    @route(
        "forecast",
        "See when each queue type's backlog clears",
        needs="view_queuetype",
        answers={200: ClearingsShape},
    )
    def get(self, request: Request) -> Response:
        found = forecast.of_queue_types(self.actor)
        listed = [{"queue_type": pk, **vars(clearing)} for pk, clearing in found.items()]
        return Response(ClearingsShape({"queue_types": listed}).data)


class TakesChanges(View):
    def changes(self) -> what_if.Changes:
        changes: dict[int, Any] = {}
        for change in self.body()["changes"]:
            changes.setdefault(change.pop("queue_type"), {}).update(change)
        return changes


class WhatIf(TakesChanges):
    @route(
        "what-if",
        "Try other workers or max slots on paper. Nothing is changed",
        needs="view_queuetype",
        body=ChangesShape,
        example=EXAMPLE,
        answers={200: TrialShape, 404: None},
    )
    def post(self, request: Request) -> Response:
        return Response(TrialShape(what_if.try_out(self.actor, self.changes())).data)


class Suggestion(View):
    @route(
        "what-if-suggestion",
        "Find the split of the budget that clears the present backlog soonest",
        needs="view_queuetype",
        answers={200: TrialShape},
    )
    def get(self, request: Request) -> Response:
        return Response(TrialShape(what_if.suggest(self.actor)).data)


class Apply(TakesChanges):
    @route(
        "what-if-apply",
        "Resize queue types and set their max slots, all or none, with the permissions that each needs",
        needs="view_queuetype",
        body=ChangesShape,
        example=EXAMPLE,
        answers={200: ChangesShape, 404: None},
    )
    def post(self, request: Request) -> Response:
        changed = what_if.apply(self.actor, self.changes())
        made = [{"queue_type": row.pk, "workers": row.workers, "max_slots": row.max_slots} for row in changed]
        return Response({"changes": made})


urlpatterns = [
    path("forecast/", Clearings.as_view(), name="forecast"),
    path("what-if/", WhatIf.as_view(), name="what-if"),
    path("what-if/suggestion/", Suggestion.as_view(), name="what-if-suggestion"),
    path("what-if/apply/", Apply.as_view(), name="what-if-apply"),
]
