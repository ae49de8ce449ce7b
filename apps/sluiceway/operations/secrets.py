"""Writing and deleting secrets. No operation reads one back."""

from django.db import transaction

from sluiceway.operations import report
from sluiceway.operations.access import Actor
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
    report.record(actor, "secret", f'{"Changed" if existing else "Added"} the secret "{name}".')
    return secret


@transaction.atomic
def delete(actor: Actor, secret: Secret | int) -> None:
    """Actions that need it fail from now on, and can be retried once it is back."""
    actor.require("delete_secret")
    row = actor.get(Secret, secret)
    row.delete()
    report.record(actor, "secret", f'Deleted the secret "{row.name}".')
