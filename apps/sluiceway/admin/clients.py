"""Clients, their members, and switching between them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.db.models import Count, Max, QuerySet
from django.http import HttpRequest, HttpResponseRedirect
from django.urls import NoReverseMatch, URLPattern, path, reverse
from django.views.decorators.http import require_POST

from sluiceway.admin.display import badge, url
from sluiceway.admin.editing import EditableAdmin
from sluiceway.admin.forms import OwnedForm
from sluiceway.admin.scope import SESSION_KEY
from sluiceway.admin.verbs import Answer, Point, Verb
from sluiceway.operations import clients, stops
from sluiceway.operations.access import Actor, several_clients
from sluiceway.queues.models import Client, QueueType


class StopClient(Verb):
    name, label, short_label, permission = "stop_client", "Stop client", "Stop", "stop_client"
    asks = True

    @staticmethod
    def applies(row: Client) -> bool:
        return not row.stopped and row.pk != Client.OVERSEER

    def explain(self) -> list[Point]:
        return [Point("Running actions finish. Nothing else of the client starts until it is resumed.")]

    def run(self, values: dict[str, Any]) -> Answer:
        return stops.stop_clients(self.actor, self.rows)


class ResumeClient(Verb):
    name, label, short_label, permission = "resume_client", "Resume client", "Resume", "stop_client"

    @staticmethod
    def applies(row: Client) -> bool:
        return row.stopped

    def run(self, values: dict[str, Any]) -> Answer:
        return stops.resume_clients(self.actor, self.rows)


class ClientForm(OwnedForm):
    # By name, since a host project may have more users than a drop-down can hold.
    people = forms.CharField(
        label="Members",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="User names, one a line.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance._state.adding:
            self.initial["people"] = "\n".join(_member_names(self.instance))

    def clean_people(self) -> list[Any]:
        model = get_user_model()
        names = {name.strip() for name in self.cleaned_data["people"].splitlines()} - {""}
        users = list(model._default_manager.filter(**{f"{model.USERNAME_FIELD}__in": names}))
        if unknown := names - {str(user.get_username()) for user in users}:
            raise ValidationError(f'There is no user "{min(unknown)}". Create the user first.')
        return users


def _member_names(client: Client) -> list[str]:
    return sorted(str(user.get_username()) for user in client.members.all())


@admin.register(Client)
class ClientAdmin(EditableAdmin):
    lead = (
        "Each client has its own queue types, workflows, processes and secrets. Client 0 oversees all queues."
    )
    verbs = [StopClient, ResumeClient]
    form = ClientForm
    list_display = ["number", "name", "status", "member_count"]
    list_display_links = ["name"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        """The menu shows no clients until there is a second, which is added from the engine's settings."""
        return self.has_view_permission(request) and several_clients()

    def get_urls(self) -> list[URLPattern]:
        # Membership is all that switching needs, so it does not pass this model's permissions.
        view = self.admin_site.admin_view(require_POST(self.switch))
        return [path("switch/", view, name="sluiceway_queues_client_switch"), *super().get_urls()]

    def switch(self, request: HttpRequest) -> HttpResponseRedirect:
        actor = Actor.for_user(request.user, request.POST.get("client", ""))
        request.session[SESSION_KEY] = actor.client_id
        if actor.oversees:
            return HttpResponseRedirect(url(QueueType))
        # The row that was open belongs to the other client, so go to its list.
        model = "_".join(request.POST.get("from", "").split("_")[:3])
        try:
            return HttpResponseRedirect(reverse(f"admin:{model}_changelist"))
        except NoReverseMatch:
            return HttpResponseRedirect(reverse("admin:index"))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request).annotate(member_count=Count("members"))
        return rows

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [
            "number",
            "name",
            "people" if not obj or self.has_change_permission(request) else "members_named",
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["number", "members_named"] if obj else []

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"number": Client.objects.aggregate(last=Max("number"))["last"] + 1}

    def store(self, actor: Actor, row: Any, form: Any) -> None:
        new = row._state.adding
        clients.save(actor, row)
        if "people" in form.changed_data:
            clients.set_members(
                actor, row, [*form.cleaned_data["people"], *(row.members.all() if new else ())]
            )

    def status(self, client: Client) -> str:
        return badge("stopped") if client.stopped else badge("start", "Active")

    @admin.display(description="members")
    def member_count(self, client: Any) -> int:
        return int(client.member_count)

    @admin.display(description="members")
    def members_named(self, client: Client) -> str:
        return ", ".join(_member_names(client))
