"""Routes for the verbs that become orders: on one row, and in bulk."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

from django.urls import URLPattern, path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import Listing, Route, View
from sluiceway.api.fields import Id, ModelShape, Shape, refuse_unknown
from sluiceway.operations import orders
from sluiceway.processes.models import Order

MOST_IDS = 100_000


class OrderShape(ModelShape):
    outcome = serializers.SerializerMethodField(help_text="What came of it or, while it is pending, why.")

    class Meta:
        model = Order
        fields = (
            "id",
            "verb",
            "state",
            "outcome",
            "done",
            "refused",
            "ordered_by",
            "ordered_at",
            "finished_at",
        )
        read_only_fields = fields

    def get_outcome(self, order: Order) -> str:
        return orders.describe(order)


ORDER_ANSWERS = {200: OrderShape, 202: OrderShape}


def answer(order: Order) -> Response:
    return Response(OrderShape(order).data, 202 if order.state == Order.State.PENDING else 200)


class TargetsShape(Shape):
    ids = serializers.ListField(child=Id(), required=False, allow_empty=False, max_length=MOST_IDS)
    all = serializers.BooleanField(
        default=False, help_text="In place of ids: everything that the query's filters select."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("ids" in attrs) == attrs["all"]:
            raise serializers.ValidationError({"ids": 'Give either "ids", or "all": true.'})
        return attrs


class Verb(View):
    """Calls an operation with the row that the path names, and the body's fields as its arguments."""

    operation: Any = None
    description: Any = None

    def route_for(self, method: str) -> Route | None:
        return self.description if method == "POST" else None

    def post(self, request: Request, **_: Any) -> Response:
        target = self.row()
        return answer(self.operation(self.actor, target, **(self.body() if self.route.body else {})))


class BulkVerb(Verb, Listing):
    def post(self, request: Request, **_: Any) -> Response:
        arguments = self.body()
        ids, _all = arguments.pop("ids", None), arguments.pop("all")
        # A filter that is misspelt or empty would select everything.
        known = list(self.filterset_class.base_filters) if self.filterset_class and ids is None else []
        refuse_unknown(request.query_params, [*known, "client"], "filter")
        if empty := [
            name for name, values in request.query_params.lists() if not all(map(str.strip, values))
        ]:
            raise serializers.ValidationError({empty[0]: ["The filter is empty. Give it a value."]})
        return answer(self.operation(self.actor, self.filtered() if ids is None else ids, **arguments))


@cache
def _with_targets(shape: type) -> type:
    return type(f"Bulk{shape.__name__}", (TargetsShape, shape), {})


def verb(
    resource: str,
    listing: type[Listing],
    word: str,
    operation: Callable[..., Order],
    summary: str,
    bulk: bool = True,
    **details: Any,
) -> list[URLPattern]:
    """The routes `<resource>/<word>/` and `<resource>/<id>/<word>/`. List them before `<resource>/<id>/`."""
    name = f"{resource}-{word}"
    one = Route(name, summary, answers=ORDER_ANSWERS, **details)
    shared = {"operation": operation, "queryset": listing.queryset.select_related(None).only("pk")}
    routes = [path(f"{resource}/<id>/{word}/", Verb.as_view(description=one, **shared), name=name)]
    if bulk:
        body = _with_targets(one.body) if one.body else TargetsShape
        example = {"ids": [1, 2], **(one.example or {})}
        many = replace(one, name=f"{name}-many", summary=f"In bulk: {summary}", body=body, example=example)
        view = BulkVerb.as_view(description=many, filterset_class=listing.filterset_class, **shared)
        routes.append(path(f"{resource}/{word}/", view, name=many.name))
    return routes
