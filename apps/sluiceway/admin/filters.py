"""The filters beside the lists. None counts rows, and none lists another client's names."""

from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from sluiceway.admin.scope import actor_of, is_id
from sluiceway.queues.models import QueueType
from sluiceway.states import Priority
from sluiceway.workflows.models import Workflow

MOST_CHOICES = 30


class ChoiceFilter(admin.SimpleListFilter):
    options: ClassVar[dict[str, tuple[str, Q]]]  # By the value in the URL: a label and a condition.

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, label) for value, (label, _condition) in self.options.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (value := self.value()) is None:
            return queryset
        if value not in self.options:
            raise IncorrectLookupParameters(value)
        return queryset.filter(self.options[value][1])


def by_choice(field: str, title: str, choices: Any, **further: tuple[str, Q]) -> type[ChoiceFilter]:
    options = {str(value): (str(label), Q(**{field: value})) for value, label in choices}
    return type(
        "Filter", (ChoiceFilter,), {"title": title, "parameter_name": field, "options": options | further}
    )


class NamedFilter(admin.SimpleListFilter):
    """By one or several of the client's own rows, as in `?queue_type=1,4`."""

    model: ClassVar[type[Model]]
    field: ClassVar[str]

    def ids(self) -> list[int]:
        words = [] if self.value() is None else str(self.value()).split(",")
        if not all(map(is_id, words)):
            raise IncorrectLookupParameters(self.value())
        return [int(word) for word in words]

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        names = actor_of(request).visible(self.model).values_list("pk", "name")
        choices = {str(pk): name for pk, name in names[:MOST_CHOICES]}
        if (value := self.value()) is not None and value not in choices:
            choices[value] = ", ".join(name for _pk, name in names.filter(pk__in=self.ids())) or value
        return list(choices.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(**{f"{self.field}__in": ids}) if (ids := self.ids()) else queryset


class ByQueueType(NamedFilter):
    title, parameter_name, model, field = "queue type", "queue_type", QueueType, "queue_type"


class ByWorkflow(NamedFilter):
    title, parameter_name, model, field = "workflow", "workflow", Workflow, "workflow"


ByPriority = by_choice("priority", "priority", Priority.choices())
