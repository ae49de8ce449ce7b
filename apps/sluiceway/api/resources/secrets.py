from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import Listing, Resource, route
from sluiceway.api.fields import ModelShape
from sluiceway.operations import secrets
from sluiceway.workflows.models import Secret


class SecretShape(ModelShape):
    value = serializers.CharField(write_only=True, trim_whitespace=False, help_text="It is never read back.")

    class Meta:
        model = Secret
        fields = ("id", "name", "value", "changed_at")


class SecretResource(Resource):
    queryset = Secret.objects.defer("ciphertext")
    shape = SecretShape


class Secrets(SecretResource, Listing):
    @route("secrets", "List the secrets' names", needs="view_secret")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "secrets-put",
        "Add a secret, or give it a new value. It needs the permission to add or to change one",
        body=SecretShape,
        example={"name": "carrier_token", "value": "correct horse"},
        answers={200: SecretShape},
    )
    def post(self, request: Request) -> Response:
        return self.show(secrets.put(self.actor, **self.body()))


class OneSecret(SecretResource):
    @route("secret-delete", "Delete a secret", needs="delete_secret", answers={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        secrets.delete(self.actor, self.row())
        return Response(status=204)


urlpatterns = [
    path("secrets/", Secrets.as_view(), name="secrets"),
    path("secrets/<id>/", OneSecret.as_view(), name="secret"),
]
