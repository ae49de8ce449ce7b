"""API tokens."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from knox.models import AuthToken

from sluiceway.admin.display import badge, moment
from sluiceway.admin.forms import PeriodField
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.scope import actor_of
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.operations import tokens
from sluiceway.operations.report import count


class CreateToken(Verb):
    name, label, permission = "add", "Create token", "add_authtoken"
    reach, asks, primary = Reach.NO_ROWS, True, True

    def explain(self) -> list[Point]:
        return [Point("A token may do all that its user may. It is shown once, on the next page.")]

    def fields(self) -> dict[str, forms.Field]:
        return {
            "user": forms.CharField(initial=self.actor.name, disabled=not self.actor.unrestricted),
            "lifetime": PeriodField(label="Expires after", initial=tokens.LIFETIME),
        }

    def run(self, values: dict[str, Any]) -> Answer:
        model = get_user_model()
        try:
            user = model._default_manager.get(**{model.USERNAME_FIELD: values["user"]})
        except model.DoesNotExist:
            raise ValidationError({"user": f'There is no user "{values["user"]}".'}) from None
        row, token = tokens.create(self.actor, user, values["lifetime"])
        # A page of its own: a message would put the token into a cookie or into the session's row.
        return self.page("sluiceway/token.html", "Token created", {"row": row, "token": token})


class Revoke(Verb):
    name, label, short_label, permission = "revoke", "Revoke", "Revoke", "delete_authtoken"
    asks = danger = True

    def explain(self) -> list[Point]:
        return [Point("Every program that uses a revoked token is refused from now on.", tone="bad")]

    def run(self, values: dict[str, Any]) -> Answer:
        keys = [row.token_key for row in self.rows]
        for key in keys:
            tokens.revoke(self.actor, key)
        return f"Revoked {count(len(keys), 'token')}."


class TokenAdmin(ListAdmin):
    lead = "Programs send a token to the REST API as “Authorization: Token …”. Only its hash is stored."
    verbs = [CreateToken, Revoke]
    list_display = ["begins_with", "user", "status", "created_at", "expires"]
    list_display_links = None
    ordering = ["-created"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return tokens.visible(actor_of(request))

    def list_context(self, request: HttpRequest, rows: list[Any]) -> dict[str, Any]:
        return super().list_context(request, rows) | {"title": "API tokens"}

    def describe(self, row: Any) -> str:
        return f"{self.begins_with(row)} of {row.user.get_username()}"

    def begins_with(self, token: Any) -> str:
        return f"{token.token_key[:6]}…"

    def status(self, token: Any) -> str:
        return badge("expired" if token.expiry and token.expiry < timezone.now() else "valid")

    @admin.display(description="created", ordering="created")
    def created_at(self, token: Any) -> str:
        return moment(token.created)

    @admin.display(ordering="expiry")
    def expires(self, token: Any) -> str:
        return moment(token.expiry) if token.expiry else "Never"


# Knox's own page lets whoever may add a token make one for any user, and every Sluiceway group may add one.
if tokens.are_ours():
    import knox.admin  # noqa: F401

    admin.site.unregister(AuthToken)
    admin.site.register(AuthToken, TokenAdmin)
