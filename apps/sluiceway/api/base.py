"""The view that every route builds on. It takes nothing from a host project's REST_FRAMEWORK settings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from rest_framework import exceptions, views
from rest_framework.authentication import SessionAuthentication
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api import bodies, refusals
from sluiceway.api.authentication import TokenAuthentication
from sluiceway.api.listing import Pages
from sluiceway.operations import exports
from sluiceway.operations.access import Actor

CLIENT_HEADER = "Sluiceway-Client"
Handler = TypeVar("Handler", bound=Callable[..., Any])


@dataclass(frozen=True)
class Route:
    """What a handler needs, takes and gives. The view enforces it, and the OpenAPI schema shows it."""

    name: str
    summary: str
    needs: str | None = None  # Checked before anything is read. The operation checks for itself too.
    body: Any = None
    example: Any = None
    answers: dict[Any, Any] = field(default_factory=dict)
    query: Any = None


def route(name: str, summary: str, **details: Any) -> Callable[[Handler], Handler]:
    def attach(handler: Handler) -> Handler:
        handler.route = Route(name, summary, **details)  # type: ignore[attr-defined]
        return handler

    return attach


class View(views.APIView):
    authentication_classes = (TokenAuthentication, SessionAuthentication)
    permission_classes = (IsAuthenticated,)
    throttle_classes = ()
    parser_classes: Any = (bodies.JSONParser,)
    renderer_classes = (bodies.JSONRenderer,)
    content_negotiation_class: Any = bodies.Negotiation
    metadata_class = None
    versioning_class = None
    # None keeps these routes out of a host project's own schema. `openapi.Generator` supplies ours.
    schema: Any = None

    queryset: Any = None
    actor: Actor

    @classmethod
    def as_view(cls, **initkwargs: Any) -> Any:
        # Under ATOMIC_REQUESTS the dispatcher could not see an order while its request waits for it.
        return transaction.non_atomic_requests(super().as_view(**initkwargs))

    def get_exception_handler(self) -> Any:
        return refusals.answer

    def route_for(self, method: str) -> Route | None:
        return getattr(getattr(self, "get" if method == "HEAD" else method.lower(), None), "route", None)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        bodies.refuse_large(request)
        super().initial(request, *args, **kwargs)
        client = request.query_params.get("client") or request.headers.get(CLIENT_HEADER) or None
        self.actor = request.actor = Actor.for_user(request.user, client)  # type: ignore[attr-defined]
        if (route := self.route_for(str(request.method))) and route.needs:
            self.actor.require(route.needs)
        if route and route.body:
            bodies.gather_chunks(request)

    @property
    def route(self) -> Route:
        found = self.route_for(str(self.request.method))
        assert found is not None
        return found

    def rows(self) -> QuerySet[Any]:
        return self.actor.visible(self.queryset.all())

    def row(self) -> Any:
        """The row that the path names. A malformed id finds nothing, like another client's."""
        digits = self.kwargs["id"]
        if not (digits.isascii() and digits.isdigit() and len(digits) < 19):
            raise Http404(f'There is no {self.queryset.model._meta.verbose_name} "{digits[:40]}".')
        return self.actor.get(self.queryset, int(digits))

    def body(self) -> Any:
        """The body's values, checked against the route's shape. A PATCH may leave any of them out."""
        shape = self.route.body
        many = {"many": True} if isinstance(shape, list) else {}
        given = (shape[0] if many else shape)(
            data=self.request.data, partial=self.request.method == "PATCH", **many
        )
        given.is_valid(raise_exception=True)
        return given.validated_data

    def query(self) -> Any:
        given = self.route.query(data=self.request.query_params.dict())
        given.is_valid(raise_exception=True)
        return given.validated_data


class Resource(View):
    """A view of one kind of row."""

    shape: Any

    def complete(self, rows: list[Any]) -> list[Any]:
        """Add to the rows what the shape shows beside their fields, reading it for all of them at once."""
        return rows

    def show(self, row: Any, status: int = 200) -> Response:
        return Response(self.shape(self.complete([row])[0]).data, status)


class Listing(Resource):
    filterset_class: Any = None
    orderings: ClassVar[tuple[str, ...]] = ("id", "-id")  # The first is the default.
    export: ClassVar[Callable[[Actor, Any], Iterator[str]] | None] = None

    def filtered(self) -> QuerySet[Any]:
        if self.filterset_class is None:
            return self.rows()
        chosen = self.filterset_class(self.request.query_params, self.rows(), request=self.request)
        if not chosen.is_valid():
            raise exceptions.ValidationError(chosen.errors)
        return chosen.qs  # type: ignore[no-any-return]

    def page(self) -> HttpResponseBase:
        ordering = self._choice("ordering", self.orderings).replace("id", "pk")
        rows = self.filtered().order_by(*([ordering] if ordering.endswith("pk") else [ordering, "pk"]))
        export = type(self).export
        if self._choice("format", ("json", "csv") if export else ("json",)) == "csv" and export:
            name = str(rows.model._meta.verbose_name_plural).replace(" ", "-")
            return exports.response(export(self.actor, rows), name)
        pages = Pages()
        listed = pages.paginate_queryset(rows, self.request, self)
        return pages.get_paginated_response(self.shape(self.complete(listed), many=True).data)

    def _choice(self, parameter: str, choices: tuple[str, ...]) -> str:
        chosen = self.request.query_params.get(parameter) or choices[0]
        if chosen not in choices:
            raise exceptions.ValidationError(
                {parameter: [f'"{chosen}" is not one of: {", ".join(choices)}.']}
            )
        return chosen
