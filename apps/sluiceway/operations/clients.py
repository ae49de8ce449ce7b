"""Creating and editing clients, and who belongs to them."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth import get_user_model
from django.db.models import Max, Q
from django.db.models.signals import post_save
from django.dispatch import receiver

from sluiceway.operations import report, saving
from sluiceway.operations.access import Actor
from sluiceway.queues.models import Client


def create(actor: Actor, name: str, number: int | None = None) -> Client:
    """A new client with a default queue type of its own. Without a number it takes the next."""
    with saving.locked():
        if number is None:
            number = Client.objects.aggregate(last=Max("number"))["last"] + 1
        return save(actor, Client(number=number, name=name))


def rename(actor: Actor, target: Client | int, name: str) -> Client:
    actor.require("change_client")
    with saving.locked():
        return save(actor, saving.assign(actor.get(Client, target), {"name": name}))


def save(actor: Actor, client: Client) -> Client:
    """Store a new or an edited client, such as a form's instance. Whoever creates one becomes a member."""
    with saving.locked():
        before = saving.authorise(actor, client)
        saving.validate(client)
        saving.store(actor, client, before, f'client "{before or client}"', client_id=client.pk)
        if before is None and not actor.clients().filter(pk=client.pk).exists():
            client.members.add(actor.user)
    return client


def set_members(actor: Actor, target: Client | int, users: Iterable[Any]) -> Client:
    actor.require("change_client")
    with saving.locked():
        client = actor.get(Client, target)
        before, after = set(client.members.all()), set(users)
        client.members.set(after)
        for change, people in (("Added to", after - before), ("Removed from", before - after)):
            if people:
                names = ", ".join(sorted(user.get_username() for user in people))
                report.record(actor, "changed", f'{change} client "{client}": {names}.', client_id=client.pk)
    return client


@receiver(post_save, sender=Client)
def keep_users_in_the_first_client(instance: Client, created: bool, raw: bool, **_: Any) -> None:
    """While there is one client its users need no membership. Give them one as the second appears."""
    further = Client.objects.filter(number__gt=Client.FIRST)
    if raw or not created or list(further) != [instance]:
        return
    # A host project's customers, who have neither a group nor a permission, never were Sluiceway's users.
    users = get_user_model()._default_manager.filter(
        Q(is_staff=True) | Q(groups__isnull=False) | Q(user_permissions__isnull=False), sluiceway_clients=None
    )
    Client.objects.get(pk=Client.FIRST).members.add(*users.values_list("pk", flat=True).distinct())
