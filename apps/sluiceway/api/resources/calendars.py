from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import Listing, Resource, route
from sluiceway.api.fields import ModelShape
from sluiceway.operations import calendars
from sluiceway.queues.models import Calendar


class CalendarShape(ModelShape):
    class Meta:
        model = Calendar
        fields = ("id", "name", "weekdays", "country", "included", "excluded")


class CalendarResource(Resource):
    queryset = Calendar.objects.all()
    shape = CalendarShape


class Calendars(CalendarResource, Listing):
    @route("calendars", "List calendars", needs="view_calendar")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "calendars-create",
        "Create a calendar",
        needs="add_calendar",
        body=CalendarShape,
        example={"name": "Business days", "country": "DE-BY", "excluded": "2027-12-24 2027-12-31"},
        answers={201: CalendarShape},
    )
    def post(self, request: Request) -> Response:
        return self.show(calendars.create(self.actor, **self.body()), 201)


class OneCalendar(CalendarResource):
    @route("calendar", "Read a calendar", needs="view_calendar", answers={200: CalendarShape})
    def get(self, request: Request, **_: Any) -> Response:
        return self.show(self.row())

    @route(
        "calendar-edit",
        "Edit a calendar",
        needs="change_calendar",
        body=CalendarShape,
        example={"weekdays": "123456"},
        answers={200: CalendarShape},
    )
    def patch(self, request: Request, **_: Any) -> Response:
        return self.show(calendars.edit(self.actor, self.row(), **self.body()))

    @route("calendar-delete", "Delete a calendar", needs="delete_calendar", answers={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        calendars.delete(self.actor, self.row())
        return Response(status=204)


urlpatterns = [
    path("calendars/", Calendars.as_view(), name="calendars"),
    path("calendars/<id>/", OneCalendar.as_view(), name="calendar"),
]
