from functools import partial
from typing import Any

from django.contrib.auth import get_user_model
from django.http import HttpResponseBase
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api import verbs
from sluiceway.api.base import Listing, Resource, route
from sluiceway.api.fields import Id, Shape
from sluiceway.operations import clients, stops
from sluiceway.queues.models import Client


class RenameShape(Shape):
    name = serializers.CharField(max_length=100)


class ClientShape(RenameShape):
    number = Id(required=False, help_text="Without one, a new client takes the next.")
    stopped = serializers.BooleanField(read_only=True)


class MembersShape(Shape):
    members = serializers.ListField(child=serializers.CharField(max_length=254), max_length=5000)


class ClientResource(Resource):
    queryset = Client.objects.all()
    shape = ClientShape


class Clients(ClientResource, Listing):
    @route("clients", "List the clients that you may work in")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "clients-create",
        "Create a client",
        needs="add_client",
        body=ClientShape,
        example={"name": "Northern branch"},
        answers={201: ClientShape},
    )
    def post(self, request: Request) -> Response:
        return self.show(clients.create(self.actor, **self.body()), 201)


class OneClient(ClientResource):
    @route("client", "Read a client", needs="view_client", answers={200: ClientShape})
    def get(self, request: Request, **_: Any) -> Response:
        return self.show(self.row())

    @route(
        "client-rename",
        "Rename a client",
        needs="change_client",
        body=RenameShape,
        example={"name": "Head office"},
        answers={200: ClientShape},
    )
    def patch(self, request: Request, **_: Any) -> Response:
        client = self.row()
        return self.show(clients.rename(self.actor, client, self.body().get("name", client.name)))


class Members(ClientResource):
    @route("members", "List a client's members", needs="change_client", answers={200: MembersShape})
    def get(self, request: Request, **_: Any) -> Response:
        return Response({"members": sorted(user.get_username() for user in self.row().members.all())})

    @route(
        "members-replace",
        "Replace a client's members",
        needs="change_client",
        body=MembersShape,
        example={"members": ["admin"]},
        answers={200: MembersShape},
    )
    def put(self, request: Request, **_: Any) -> Response:
        client, names = self.row(), set(self.body()["members"])
        model = get_user_model()
        users = list(model._default_manager.filter(**{f"{model.USERNAME_FIELD}__in": names}))
        if unknown := names - {user.get_username() for user in users}:
            raise serializers.ValidationError({"members": [f'There is no user "{min(unknown)}".']})
        clients.set_members(self.actor, client, users)
        return Response({"members": sorted(names)})


verb = partial(verbs.verb, "clients", Clients, bulk=False, needs="stop_client")

urlpatterns = [
    *verb("stop", stops.stop_clients, "Stop a client: running actions finish, and the rest are held"),
    *verb("resume", stops.resume_clients, "Resume a client"),
    path("clients/", Clients.as_view(), name="clients"),
    path("clients/<id>/", OneClient.as_view(), name="client"),
    path("clients/<id>/members/", Members.as_view(), name="members"),
]
