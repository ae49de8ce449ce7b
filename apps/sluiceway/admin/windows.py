"""A queue type's time windows, as rows of its form."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest

from sluiceway.admin.editing import scoped
from sluiceway.admin.forms import WEEKDAYS, WeekdaysField
from sluiceway.admin.scope import may
from sluiceway.operations.windows import MAX_WINDOWS
from sluiceway.queues.models import TimeWindow


def spell_weekdays(digits: str) -> str:
    return ", ".join(name for digit, name in WEEKDAYS if digit in digits)


class WindowForm(forms.ModelForm):  # type: ignore[type-arg]
    weekdays = WeekdaysField(initial="1234567")


class WindowInline(admin.TabularInline):  # type: ignore[type-arg]
    model = TimeWindow
    form = WindowForm
    verbose_name_plural = "Time windows: the first that matches sets max. slots and priority"
    extra = 0
    max_num = MAX_WINDOWS
    formfield_overrides = {models.TimeField: {"widget": forms.TimeInput({"type": "time"}, "%H:%M")}}

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        weekdays = "weekdays" if self.has_change_permission(request) else "days"
        return ["position", "opens", "closes", weekdays, "calendar", "max_slots", "priority"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["days"]

    @admin.display(description="weekdays")
    def days(self, window: TimeWindow) -> str:
        return spell_weekdays(window.weekdays)

    def formfield_for_dbfield(self, db_field: Any, request: Any, **kwargs: Any) -> Any:
        return scoped(super().formfield_for_dbfield(db_field, request, **kwargs), request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # Whoever may see the queue type.

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "change_queuetype")

    has_add_permission = has_delete_permission = has_change_permission
