from typing import Any

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import View, route
from sluiceway.api.fields import Id, ModelShape
from sluiceway.operations import windows
from sluiceway.queues.models import Calendar, QueueType, TimeWindow


class TimeWindowShape(ModelShape):
    calendar = Id(source="calendar_id", required=False, allow_null=True)

    class Meta:
        model = TimeWindow
        fields = ("opens", "closes", "weekdays", "calendar", "max_slots", "priority")


class Windows(View):
    queryset = QueueType.objects.all()

    @route("windows", "Read the time windows", needs="view_queuetype", answers={200: [TimeWindowShape]})
    def get(self, request: Request, **_: Any) -> Response:
        return Response(TimeWindowShape(self.row().windows.all(), many=True).data)

    @route(
        "windows-replace",
        "Replace the time windows. The first that matches wins",
        needs="change_queuetype",
        body=[TimeWindowShape],
        example=[{"opens": "22:00:00", "closes": "06:00:00", "weekdays": "12345", "max_slots": 4}],
        answers={200: [TimeWindowShape]},
    )
    def put(self, request: Request, **_: Any) -> Response:
        queue_type, wanted = self.row(), self.body()
        for values in wanted:
            if (calendar := values.pop("calendar_id", None)) is not None:
                values["calendar"] = Calendar(pk=calendar)
        return Response(TimeWindowShape(windows.replace(self.actor, queue_type, wanted), many=True).data)


urlpatterns = [path("queue-types/<id>/windows/", Windows.as_view(), name="windows")]
