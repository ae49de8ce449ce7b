"""Lists: pages by cursor, with no count, and their filters."""

from typing import Any

from django import forms
from django.db.models import F, QuerySet
from django_filters import rest_framework as filters
from rest_framework import exceptions, pagination
from rest_framework.request import Request

from sluiceway.operations.access import LARGEST_ID


class Pages(pagination.CursorPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000

    def get_ordering(self, request: Request, queryset: QuerySet[Any], view: Any) -> tuple[str, ...]:
        return tuple(map(str, queryset.query.order_by))

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True, "example": None}
        properties = {"next": link, "previous": link, "results": schema}
        return {"type": "object", "required": list(properties), "properties": properties}

    def decode_cursor(self, request: Request) -> Any:
        cursor = super().decode_cursor(request)
        if cursor and "\0" in str(cursor.position):
            raise ValueError(cursor)
        return cursor

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> Any:
        try:
            return super().paginate_queryset(queryset, request, view)
        except (ValueError, exceptions.NotFound):
            problem = "This is not a cursor of this list. Follow the `next` and `previous` links as they are."
            raise exceptions.ValidationError({"cursor": [problem]}) from None


class IdFilter(filters.NumberFilter):  # type: ignore[misc]
    field_class = forms.IntegerField

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, min_value=0, max_value=LARGEST_ID, **kwargs)


class NameOrIdFilter(filters.CharFilter):  # type: ignore[misc]
    """For a foreign key. It finds the ids first, so that the database can use its index on them."""

    def ids(self, value: str) -> list[int]:
        model = self.parent.queryset.model._meta.get_field(self.field_name).related_model
        rows = self.parent.request.actor.visible(model._base_manager.all())  # History names deleted ones too.
        ids = list(rows.filter(name=value).values_list("pk", flat=True))
        if not ids and value.isascii() and value.isdigit() and len(value) < 19:
            ids = [int(value)]
        return ids

    def filter(self, qs: QuerySet[Any], value: str) -> QuerySet[Any]:
        if not value:
            return qs
        ids = self.ids(value)
        given = self.parent.data
        if given.get("key") or (self.field_name == "workflow" and _rare(given.getlist("state"))):
            # The other filter is the narrower one. A sum keeps SQLite from choosing this one's index.
            summed: QuerySet[Any] = qs.alias(owner=F(self.field_name) + 0)
            return summed.filter(owner__in=ids)
        return qs.filter(**{f"{self.field_name}__in": ids})


def _rare(states: list[str]) -> bool:
    return bool(states) and "succeeded" not in states


class StateFilter(filters.MultipleChoiceFilter):  # type: ignore[misc]
    def filter(self, qs: QuerySet[Any], value: list[str]) -> QuerySet[Any]:
        # Most rows have succeeded. Only with its queue type does the index give actions in the list's order.
        if "succeeded" in value and not self.parent.data.get("queue_type"):
            return qs.exclude(state__in=[state for state, _ in self.extra["choices"] if state not in value])
        return qs.filter(state__in=value) if value else qs
