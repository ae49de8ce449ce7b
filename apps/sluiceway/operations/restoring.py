"""Taking up a database that has come back from a backup, and so knows nothing of what happened since."""

from datetime import UTC, datetime, timedelta

from django.db.models import Max
from django.utils import timezone

from sluiceway.operations import report, saving
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action
from sluiceway.queues.models import Engine, Host, Leadership, QueueType

LEAP = 10**9
_MILLISECOND_ZERO = datetime(2025, 1, 1, tzinfo=UTC)


def adopt(actor: Actor) -> None:
    """What waited at the time of the backup may have run since, so every queue is stopped."""
    actor.require("change_engine")
    with saving.locked():
        # An action's id is in its idempotency key, so the ids given out since the backup must not come
        # again. The clock keeps two restores of one backup apart.
        last = Action.objects.aggregate(last=Max("id", default=0))["last"]
        last = max(last, Leadership.objects.get().last_action_id)
        by_clock = (timezone.now() - _MILLISECOND_ZERO) // timedelta(milliseconds=1)
        # With no generation, nothing that Redis still holds is believed.
        Leadership.objects.update(last_action_id=max(last + LEAP, by_clock), generation=0, expires_at=None)
        Host.objects.update(expires_at=None, token="")
        QueueType.objects.update(stopped=True)
        Engine.announce_change()
        report.record(actor, "restored", "Restored from a backup, with every queue stopped.", client_id=None)
