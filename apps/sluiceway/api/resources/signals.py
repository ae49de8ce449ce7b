"""Word from outside: a signal goes to one process, and an event to every workflow that it triggers."""

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import View, route
from sluiceway.api.fields import Data, Id, Shape
from sluiceway.operations import events, signals


class EventShape(Shape):
    name = serializers.CharField(max_length=200)
    data = Data(required=False, allow_null=True)  # type: ignore[assignment]
    id = serializers.CharField(
        max_length=200, required=False, allow_null=True, help_text="A repeat with the same id is ignored."
    )


class SignalShape(EventShape):
    process = Id(required=False, help_text="Or else a workflow and a key.")
    workflow = serializers.CharField(required=False)
    key = serializers.CharField(required=False, trim_whitespace=False)


class SignalSentShape(Shape):
    process = serializers.IntegerField()
    repeat = serializers.BooleanField(help_text="Its id was seen before, so it was ignored.")


class Signals(View):
    @route(
        "signals",
        "Send a signal. One that comes early is kept",
        needs="signal_process",
        body=SignalShape,
        example={"workflow": "orders", "key": "order-7", "name": "scanned", "data": {"parcel": 1}},
        answers={202: SignalSentShape, 200: SignalSentShape},
    )
    def post(self, request: Request) -> Response:
        signal, new = signals.send(self.actor, **self.body())
        return Response({"process": signal.process_id, "repeat": not new}, 202 if new else 200)


class PublishedShape(Shape):
    processes = serializers.ListField(child=serializers.IntegerField(), help_text="Those that it started.")
    repeat = serializers.BooleanField(help_text="Its id was seen before, so it was ignored.")


class Events(View):
    @route(
        "events",
        "Publish an event, which starts the workflows that have a trigger for it",
        needs="signal_process",
        body=EventShape,
        example={"name": "order_paid", "data": {"id": 7}, "id": "payment-31"},
        answers={202: PublishedShape, 200: PublishedShape},
    )
    def post(self, request: Request) -> Response:
        started, new = events.publish(self.actor, **self.body())
        return Response({"processes": started, "repeat": not new}, 202 if new else 200)


urlpatterns = [
    path("signals/", Signals.as_view(), name="signals"),
    path("events/", Events.as_view(), name="events"),
]
