"""Writing and deleting secrets. No operation reads one back."""

from django.db import transaction

from sluiceway.operations.access import Actor
from sluiceway.processes.models import Event
from sluiceway.workflows.models import Secret


@transaction.atomic
def put(actor: Actor, name: str, value: str) -> Secret:
    """Add a secret, or give it a new value, which attempts use from now on."""
    existing = actor.visible(Secret).filter(name=name).first()
    actor.require("change_secret" if existing else "add_secret")
    secret = existing or Secret(client_id=actor.client_id, name=name)
    secret.set_value(value)
    secret.full_clean()
    secret.save()
    _report(actor, f'{"Changed" if existing else "Added"} the secret "{name}".')
    return secret


@transaction.atomic
def delete(actor: Actor, secret: Secret | int) -> None:
    """Actions that need it fail from now on, and can be retried once it is back."""
    actor.require("delete_secret")
    row = actor.get(Secret, secret)
    row.delete()
    _report(actor, f'Deleted the secret "{row.name}".')


def _report(actor: Actor, message: str) -> None:
    Event.objects.create(client_id=actor.client_id, who=actor.name, what="secret", message=message)
