"""Hosts and their workers."""

from collections import Counter
from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from sluiceway.admin.base import View
from sluiceway.admin.display import badge, moment
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import actor_of
from sluiceway.admin.verbs import Answer, Point, Verb
from sluiceway.operations import hosts, report
from sluiceway.queues.models import Host, Worker


class Drain(Verb):
    name, label, short_label, permission = "drain", "Drain", "Drain", "drain_host"
    asks = True

    @staticmethod
    def applies(row: Host) -> bool:
        return not row.draining

    def explain(self) -> list[Point]:
        points = [Point("Each worker ends after its present action, and other hosts take over its seat.")]
        if not Host.objects.filter(draining=False).exclude(pk__in=self.rows).exists():
            points.append(Point("No other host is serving, so nothing will run until one does.", tone="wait"))
        return points

    def run(self, values: dict[str, Any]) -> Answer:
        return f"Draining {report.listing(hosts.drain(self.actor, self.rows))}."


class ResumeHost(Verb):
    name, label, short_label, permission = "resume_host", "Resume", "Resume", "drain_host"

    @staticmethod
    def applies(row: Host) -> bool:
        return row.draining

    def run(self, values: dict[str, Any]) -> Answer:
        return f"Resumed {report.listing(hosts.resume(self.actor, self.rows))}."


class Reload(Verb):
    name, label, short_label, permission = "reload", "Reload workers", "Reload workers", "drain_host"

    def run(self, values: dict[str, Any]) -> Answer:
        names = report.listing(hosts.reload(self.actor, self.rows))
        return f"Each worker of {names} is replaced once its present action has finished."


@admin.register(Host)
class HostAdmin(ListAdmin):
    live = True
    when_empty = "No host is running workers. Start one with “sluiceway workers” or “sluiceway up”."
    verbs = [Drain, ResumeHost, Reload]
    list_display = ["name", "status", "workers", "max_workers", "pid", "started"]

    def pages(self) -> dict[str, tuple[str, View]]:
        return super().pages() | {"change": ("<object_id>/change/", self.host_view)}

    def enrich(self, request: HttpRequest, rows: list[Any]) -> None:
        seats = actor_of(request).visible(Worker).filter(host__in=rows, pid__isnull=False)
        names = Counter(seats.order_by("queue_type__name").values_list("host", "queue_type__name"))
        for row in rows:
            row.served = [f"{name}: {number}" for (host, name), number in names.items() if host == row.pk]

    def host_view(self, request: HttpRequest, object_id: str) -> Any:
        host = self.get_object(request, object_id)
        context = {
            "host": host,
            "seats": actor_of(request).visible(Worker).filter(host=host).select_related("queue_type"),
            "marks": [self.status(host)],
            "buttons": self.row_buttons(request, host),
        }
        return self.live_page(request, "sluiceway/host.html", f"Host: {host}", context)

    def status(self, host: Host) -> str:
        return badge("draining" if host.draining else "serving")

    def workers(self, host: Any) -> str:
        return ", ".join(host.served) or "None"

    @admin.display(ordering="started_at")
    def started(self, host: Host) -> str:
        return moment(host.started_at)
