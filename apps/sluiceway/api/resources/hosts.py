from typing import Any

from django.db.models import Count
from django.http import HttpResponseBase
from django.urls import URLPattern, path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import Listing, Resource, Route, route
from sluiceway.api.fields import ModelShape
from sluiceway.api.verbs import Verb
from sluiceway.operations import hosts
from sluiceway.queues.models import Host


class HostShape(ModelShape):
    workers = serializers.IntegerField(read_only=True)

    class Meta:
        model = Host
        fields = ("id", "name", "pid", "started_at", "workers", "max_workers", "draining")


class HostResource(Resource):
    queryset = Host.objects.annotate(workers=Count("seats__pid"))
    shape = HostShape


class Hosts(HostResource, Listing):
    @route("hosts", "List the hosts that run workers", needs="view_host")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()


class HostVerb(HostResource, Verb):
    def post(self, request: Request, **_: Any) -> Response:
        host = self.row()
        (changed,) = self.operation(self.actor, host)
        host.draining = changed.draining
        return self.show(host)


def verb(word: str, operation: Any, summary: str) -> URLPattern:
    description = Route(f"hosts-{word}", summary, needs="drain_host", answers={200: HostShape})
    view = HostVerb.as_view(operation=operation, description=description)
    pattern: URLPattern = path(f"hosts/<id>/{word}/", view, name=description.name)
    return pattern


urlpatterns = [
    path("hosts/", Hosts.as_view(), name="hosts"),
    verb("drain", hosts.drain, "Let a host's workers finish, and move their seats to other hosts"),
    verb("resume", hosts.resume, "Let a drained host take seats again"),
    verb("reload", hosts.reload, "Replace a host's workers as they finish, with fresh task code"),
]
