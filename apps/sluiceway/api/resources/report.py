"""The audit trail: the orders, and the lines of the report."""

from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from django_filters import rest_framework as filters
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import Listing, Resource, route
from sluiceway.api.fields import ModelShape
from sluiceway.api.listing import IdFilter, NameOrIdFilter
from sluiceway.api.verbs import OrderShape
from sluiceway.processes.models import Event, Order


class OrderFilter(filters.FilterSet):  # type: ignore[misc]
    state = filters.ChoiceFilter(choices=Order.State.choices)
    verb = filters.ChoiceFilter(choices=Order.Verb.choices)


class OrderResource(Resource):
    queryset = Order.objects.defer("targets", "arguments")
    shape = OrderShape


class Orders(OrderResource, Listing):
    filterset_class = OrderFilter
    orderings = ("-id", "id")

    @route("orders", "List orders: who asked for what, and what came of it", needs="view_order")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()


class OneOrder(OrderResource):
    @route("order", "Read an order. Your own needs no permission", answers={200: OrderShape})
    def get(self, request: Request, **_: Any) -> Response:
        if not self.actor.may("view_order"):
            self.queryset = self.queryset.filter(ordered_by=self.actor.name)
        return self.show(self.row())


class ReportLineShape(ModelShape):
    class Meta:
        model = Event
        fields = ("id", "at", "who", "what", "message", "order", "queue_type", "workflow", "process")
        read_only_fields = fields


class ReportFilter(filters.FilterSet):  # type: ignore[misc]
    queue_type = NameOrIdFilter(help_text="Its name or id.")
    workflow = NameOrIdFilter(help_text="Its name or id.")
    process = IdFilter()
    what = filters.CharFilter()


class Report(Listing):
    queryset = Event.objects.all()
    shape = ReportLineShape
    filterset_class = ReportFilter
    orderings = ("-id", "id")

    @route("report", "Read the report: starts, stops, changes and kills", needs="view_event")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()


urlpatterns = [
    path("orders/", Orders.as_view(), name="orders"),
    path("orders/<id>/", OneOrder.as_view(), name="order"),
    path("report/", Report.as_view(), name="report"),
]
