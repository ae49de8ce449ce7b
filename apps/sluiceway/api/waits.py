"""The shapes of `waiting_reason` and `forecast`."""

from rest_framework import serializers

from sluiceway.api.fields import Moment, Shape
from sluiceway.dispatcher.forecasting.survey import Basis
from sluiceway.operations.why.wait import CODES, Verb


class PlaceShape(Shape):
    ahead = serializers.IntegerField(help_text="How many of the client's own come before it.")
    exact = serializers.BooleanField(help_text="If false, there are more than that.")


class HolderShape(Shape):
    process = serializers.IntegerField()
    action = serializers.IntegerField(allow_null=True)
    name = serializers.CharField()


class ReleaseShape(Shape):
    verb = serializers.ChoiceField(list(Verb))
    target = serializers.IntegerField(allow_null=True, help_text="The id of what to use the verb on.")


class ForecastShape(Shape):
    starts_at = Moment()
    finishes_at = Moment()
    basis = serializers.ChoiceField(
        list(Basis), help_text="With `part`, the times are the earliest possible."
    )


class UnknownShape(Shape):
    code = serializers.CharField()
    message = serializers.CharField()


class WaitingReasonShape(Shape):
    code = serializers.ChoiceField(CODES)
    message = serializers.CharField()
    action = serializers.IntegerField(allow_null=True, help_text="Of a process, the action that waits.")
    place = PlaceShape(allow_null=True)
    holders = HolderShape(many=True, help_text="Up to five of those who hold what it needs.")
    until = Moment(allow_null=True)
    release = ReleaseShape(allow_null=True)
