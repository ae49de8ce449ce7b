"""Secrets, which can be written here and never read."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from sluiceway.admin.display import moment
from sluiceway.admin.editing import Delete
from sluiceway.admin.listing import ListAdmin
from sluiceway.admin.verbs import Answer, Point, Reach, Verb
from sluiceway.operations import secrets
from sluiceway.operations.report import count
from sluiceway.workflows.form_fields import Box, TextField
from sluiceway.workflows.models import Secret


class Unechoed(Box):
    """Like a password field, but with room for a key of several lines."""

    def format_value(self, value: Any) -> None:
        return None


def _value_field() -> forms.Field:
    widget = Unechoed()
    widget.attrs["autocomplete"] = "off"
    return TextField(widget=widget, help_text="It is stored encrypted, and no page shows it again.")


class AddSecret(Verb):
    name, label, permission = "add", "Add secret", "add_secret"
    reach, asks, primary = Reach.NO_ROWS, True, True

    def fields(self) -> dict[str, forms.Field]:
        return forms.fields_for_model(Secret, ["name"]) | {"value": _value_field()}

    def run(self, values: dict[str, Any]) -> Answer:
        if self.actor.visible(Secret).filter(name=values["name"]).exists():
            raise ValidationError(
                {"name": f'The secret "{values["name"]}" exists. Replace its value instead.'}
            )
        return f'Added the secret "{secrets.put(self.actor, **values)}".'


class ReplaceValue(Verb):
    name, label, short_label, permission = "change", "Replace value", "Replace value", "change_secret"
    reach, asks = Reach.ONE, True

    def fields(self) -> dict[str, forms.Field]:
        return {"value": _value_field()}

    def run(self, values: dict[str, Any]) -> Answer:
        secret = secrets.put(self.actor, self.row.name, **values)
        return f'Attempts use the new value of "{secret}" from now on.'


class DeleteSecrets(Delete):
    short_label, permission = "Delete", "delete_secret"

    def explain(self) -> list[Point]:
        return [Point("The value cannot be recovered. Actions that need it fail from now on.", tone="bad")]

    @transaction.atomic
    def run(self, values: dict[str, Any]) -> Answer:
        for row in self.rows:
            secrets.delete(self.actor, row)
        return f"Deleted {count(len(self.rows), 'secret')}."


@admin.register(Secret)
class SecretAdmin(ListAdmin):
    lead = "Workers read these values, and mask them in logs, errors and outputs."
    verbs = [AddSecret, ReplaceValue, DeleteSecrets]
    list_display = ["name", "changed"]
    list_display_links = None
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("ciphertext")

    @admin.display(ordering="changed_at")
    def changed(self, secret: Secret) -> str:
        return moment(secret.changed_at)
