from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.urls import path
from django.utils import timezone
from knox.models import AuthToken
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sluiceway.api.base import Listing, View, route
from sluiceway.api.fields import Duration, Moment, Shape
from sluiceway.operations import tokens


class TokenShape(Shape):
    id = serializers.CharField(source="token_key", help_text="The token's first characters.")
    user = serializers.CharField(source="user.get_username")
    created_at = Moment(source="created")
    expires_at = Moment(source="expiry", allow_null=True)


class NewTokenShape(TokenShape):
    token = serializers.CharField(help_text="It is shown this once.")


class LifetimeShape(Shape):
    lifetime = Duration(required=False, help_text="90 days unless given.")


class Tokens(Listing):
    queryset = AuthToken.objects.all()
    shape = TokenShape
    orderings = ("-created", "created")

    def rows(self) -> QuerySet[Any]:
        return tokens.visible(self.actor)

    @route("tokens", "List your tokens or, as a superuser, everybody's", needs="view_authtoken")
    def get(self, request: Request) -> HttpResponseBase:
        return self.page()

    @route(
        "tokens-create",
        "Create a token for yourself. It ends no later than the token that asks for it",
        needs="add_authtoken",
        body=LifetimeShape,
        example={"lifetime": "7d"},
        answers={201: NewTokenShape},
    )
    def post(self, request: Request) -> Response:
        lifetime = self.body().get("lifetime", tokens.LIFETIME)
        # Otherwise a stolen token could renew itself for ever.
        if expiry := getattr(request.auth, "expiry", None):
            lifetime = min(lifetime, expiry - timezone.now())
        row, token = tokens.create(self.actor, self.actor.user, lifetime)
        return Response({**TokenShape(row).data, "token": token}, 201)


class OneToken(View):
    @route("token-revoke", "Revoke a token", needs="delete_authtoken", answers={204: None})
    def delete(self, request: Request, key: str) -> Response:
        tokens.revoke(self.actor, key)
        return Response(status=204)


urlpatterns = [
    path("tokens/", Tokens.as_view(), name="tokens"),
    path("tokens/<str:key>/", OneToken.as_view(), name="token"),
]
