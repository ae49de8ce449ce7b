"""What an operator can do. One class gives a verb its bulk action, its buttons and its confirmation."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

from django import forms
from django.contrib.admin.utils import quote
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils.http import urlencode

from sluiceway.admin.base import ScopedAdmin
from sluiceway.admin.display import url
from sluiceway.admin.scope import actor_of, may
from sluiceway.processes.models import Order

# An order's outcome, a sentence that says what was done, or a page or a download.
Answer = Order | str | HttpResponseBase


class Reach(Flag):
    ONE = auto()  # One row, from its button or as the only one selected.
    SELECTED = auto()  # Any number of rows.
    IN_VIEW = auto()  # A button above the list, for all its rows as they are filtered and sorted.
    NO_ROWS = auto()  # A button above the list that is about none of its rows.
    MANY = ONE | SELECTED


class Point(NamedTuple):
    """A paragraph of a confirmation. One with a tone stands out."""

    text: str
    items: Sequence[Any] = ()
    tone: str = ""


@dataclass(frozen=True)
class Button:
    label: str
    url: str
    posts: bool = False
    danger: bool = False
    primary: bool = False


class Verb:
    """An instance is one use of the verb, on rows that are already narrowed to the user's client."""

    name: ClassVar[str]
    label: ClassVar[str]
    permission: ClassVar[str]
    reach: ClassVar[Reach] = Reach.MANY
    asks: ClassVar[bool] = False  # Whether a page comes first, to confirm it or to fill in its form.
    danger: ClassVar[bool] = False
    primary: ClassVar[bool] = False
    removes: ClassVar[bool] = False  # Afterwards there is no page of the row to go back to.
    short_label: ClassVar[str] = ""  # With one, each row of the list that it applies to has its button.
    template: ClassVar[str] = "sluiceway/confirm.html"

    def __init__(self, admin: ScopedAdmin, request: HttpRequest, rows: QuerySet[Any]) -> None:
        self.page = partial(admin.page, request)
        self.request = request
        self.actor = actor_of(request)
        self.rows = rows
        self.blocked = False  # `explain` sets it when the verb is sure to be refused.

    @classmethod
    def allowed(cls, request: HttpRequest) -> bool:
        return may(request, cls.permission)

    @staticmethod
    def applies(row: Any) -> bool:
        """Whether to offer its button. The operation alone decides whether it is carried out."""
        return True

    @classmethod
    def offered(cls, request: HttpRequest, row: Any) -> bool:
        return cls.allowed(request) and cls.applies(row)

    @classmethod
    def button(cls, request: HttpRequest, model: type[Model], row: Any = None, short: bool = False) -> Button:
        """`model` is the one whose admin has this verb."""
        address = url(model, cls.name, *([] if row is None else [quote(row.pk)]))
        if cls.asks:
            address += f"?{urlencode({'next': request.get_full_path()})}"
        elif cls.reach & Reach.IN_VIEW:
            address += f"?{request.GET.urlencode()}"
        label = (short and cls.short_label) or cls.label
        return Button(label, address, not cls.asks, cls.danger, cls.primary and not short)

    @cached_property
    def row(self) -> Any:
        return self.rows.get()

    def explain(self) -> list[Point]:
        return []

    def context(self) -> dict[str, Any]:
        """More for its `template`."""
        return {}

    def fields(self) -> dict[str, forms.Field]:
        """Its form. The cleaned values are handed to `run`."""
        return {}

    def section_of(self, field: str) -> str | None:
        """The heading that a field stands under."""
        return None

    def run(self, values: dict[str, Any]) -> Answer:
        raise NotImplementedError
