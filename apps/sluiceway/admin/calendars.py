"""Calendars."""

from datetime import timedelta
from itertools import islice
from typing import Any

from django import forms
from django.contrib import admin
from django.db import models
from django.utils import timezone

from sluiceway.admin.editing import Delete, EditableAdmin
from sluiceway.admin.forms import OwnedForm, WeekdaysField
from sluiceway.admin.verbs import Answer, Point
from sluiceway.admin.windows import spell_weekdays
from sluiceway.operations import calendars
from sluiceway.operations.access import Actor
from sluiceway.operations.report import count
from sluiceway.queues.models import Calendar


class DeleteCalendars(Delete):
    permission = "delete_calendar"

    def explain(self) -> list[Point]:
        return [
            Point(
                "This cannot be undone. A calendar that a window or a schedule uses is refused.", tone="bad"
            )
        ]

    def run(self, values: dict[str, Any]) -> Answer:
        number = self.rows.count()
        calendars.delete(self.actor, self.rows)
        return f"Deleted {count(number, 'calendar')}."


class CalendarForm(OwnedForm):
    weekdays = WeekdaysField(required=False, initial="12345")


@admin.register(Calendar)
class CalendarAdmin(EditableAdmin):
    lead = "A calendar is a set of days, such as business days. Time windows and schedules can keep to one."
    verbs = [DeleteCalendars]
    form = CalendarForm
    formfield_overrides = {models.TextField: {"widget": forms.Textarea({"rows": 4, "cols": 30})}}
    fields = ["name", "weekdays", "country", "included", "excluded"]
    list_display = ["name", "days", "country", "next_days"]

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        calendars.save(actor, row)

    @admin.display(description="weekdays")
    def days(self, calendar: Calendar) -> str:
        return spell_weekdays(calendar.weekdays)

    def next_days(self, calendar: Calendar) -> str:
        year = (timezone.now().date() + timedelta(days) for days in range(366))
        return ", ".join(
            f"{day:%a} {day.day} {day:%b}" for day in islice(filter(calendar.__contains__, year), 4)
        )
