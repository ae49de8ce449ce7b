from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import Listing, Resource, route
from sluiceway.api.fields import ModelShape
from sluiceway.operations import alerts
from sluiceway.queues.models import Alert, Incident, Recipient


class RecipientShape(ModelShape):
    class Meta:
        model = Recipient
        fields = ("id", "name", "address", *Incident.Kind.values)


class AlertShape(ModelShape):
    summary = serializers.CharField(source="__str__", read_only=True)

    class Meta:
        model = Alert
        fields = read_only_fields = (
            *("id", "recipient", "summary", "counts", "incidents", "created_at"),
            *("state", "attempts", "tried_at", "due_at", "error"),
        )


class RecipientResource(Resource):
    queryset = Recipient.objects.all()
    shape = RecipientShape


class Recipients(RecipientResource, Listing):
    @route("alert-recipients", "List alert recipients", needs="view_recipient")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "alert-recipients-create",
        "Add an alert recipient",
        needs="add_recipient",
        body=RecipientShape,
        example={"name": "On call", "address": "on-call@example.com", "long_wait": False},
        answers={201: RecipientShape},
    )
    def post(self, request: Request) -> Response:
        return self.show(alerts.create(self.actor, **self.body()), 201)


class OneRecipient(RecipientResource):
    @route(
        "alert-recipient", "Read an alert recipient", needs="view_recipient", answers={200: RecipientShape}
    )
    def get(self, request: Request, **_: Any) -> Response:
        return self.show(self.row())

    @route(
        "alert-recipient-edit",
        "Edit an alert recipient",
        needs="change_recipient",
        body=RecipientShape,
        example={"deadline": False},
        answers={200: RecipientShape},
    )
    def patch(self, request: Request, **_: Any) -> Response:
        return self.show(alerts.edit(self.actor, self.row(), **self.body()))

    @route(
        "alert-recipient-delete", "Delete an alert recipient", needs="delete_recipient", answers={204: None}
    )
    def delete(self, request: Request, **_: Any) -> Response:
        alerts.delete(self.actor, self.row())
        return Response(status=204)


class Trial(RecipientResource):
    @route(
        "alert-recipient-test",
        "Send a test message, and say whether it was delivered",
        needs="change_recipient",
        answers={200: AlertShape},
    )
    def post(self, request: Request, **_: Any) -> Response:
        return Response(AlertShape(alerts.send_test(self.actor, self.row())).data)


class Alerts(Listing):
    queryset = Alert.objects.all()
    shape = AlertShape
    orderings = ("-id", "id")

    @route("alerts", "List alerts and how their delivery stands, newest first", needs="view_alert")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()


urlpatterns = [
    path("alert-recipients/", Recipients.as_view(), name="alert-recipients"),
    path("alert-recipients/<id>/", OneRecipient.as_view(), name="alert-recipient"),
    path("alert-recipients/<id>/test/", Trial.as_view(), name="alert-recipient-test"),
    path("alerts/", Alerts.as_view(), name="alerts"),
]
