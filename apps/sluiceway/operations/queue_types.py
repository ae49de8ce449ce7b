"""Creating, editing, resizing and deleting queue types. `queues` starts, stops and kills them."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from sluiceway.errors import Conflict, did_you_mean
from sluiceway.operations import report, saving, usage
from sluiceway.operations.access import Actor, Targets
from sluiceway.processes.models import Action
from sluiceway.queues.models import Engine, QueueType
from sluiceway.states import IN_FLIGHT


def named(actor: Actor, name: str, field: str = "queue_type") -> QueueType:
    """The actor's queue type of this name, whatever its case."""
    known = list(actor.visible(QueueType))
    found = [each for each in known if each.name == name] or [
        each for each in known if each.name.lower() == str(name).lower()
    ]
    if len(found) == 1:
        return found[0]
    if found:
        raise ValidationError({field: f'Several clients have a queue type "{name}". Work in one of them.'})
    names = [each.name for each in known]
    hint = did_you_mean(str(name), names) or f" There are: {report.listing(names)}."
    raise ValidationError({field: f'There is no queue type "{name}".{hint}'})


def create(actor: Actor, **values: Any) -> QueueType:
    return save(actor, saving.assign(QueueType(), values))


def edit(actor: Actor, target: QueueType | int, **changes: Any) -> QueueType:
    actor.require("change_queuetype")
    with saving.locked():
        return save(actor, saving.assign(actor.get(QueueType, target), changes))


def save(actor: Actor, queue_type: QueueType) -> QueueType:
    """Store a new or an edited queue type, such as a form's instance."""
    with saving.locked():
        before = saving.authorise(actor, queue_type)
        queue_type.name = str(queue_type.name).strip()
        saving.validate(queue_type)
        check_edit(queue_type)
        _store(actor, queue_type, before)
    return queue_type


def check_edit(queue_type: QueueType) -> None:
    """Refuse an edit of the number of workers while the engine is at work. A form may call this too."""
    stored = QueueType.objects.filter(pk=queue_type.pk).exclude(workers=queue_type.workers).first()
    if stored and (obstacle := _at_work(stored)):
        raise Conflict(
            {
                "workers": f'The workers of queue type "{stored}" cannot be edited from {stored.workers} '
                f"to {queue_type.workers} while {obstacle}, or use Resize, which works on a live system."
            }
        )


def resize(actor: Actor, target: QueueType | int, workers: int) -> QueueType:
    """Change the number of workers on a live system: new ones start at once, surplus ones finish first."""
    actor.require("resize_queuetype")
    with saving.locked():
        before, queue_type = actor.get(QueueType, target), actor.get(QueueType, target)
        queue_type.workers = workers
        saving.validate(queue_type)
        _store(actor, queue_type, before)
    return queue_type


def delete(actor: Actor, targets: Targets[QueueType]) -> list[QueueType]:
    """Delete all of these queue types, or none. Finished actions keep their names."""
    actor.require("delete_queuetype")
    with saving.locked():
        doomed = list(QueueType.objects.filter(pk__in=actor.ids(QueueType, targets)))
        if refusals := [refusal for queue_type in doomed for refusal in obstacles_to_deleting(queue_type)]:
            raise Conflict(refusals)
        for queue_type in doomed:
            queue_type.windows.all().delete()
            queue_type.deleted_at = timezone.now()
            queue_type.save(update_fields=["deleted_at"])
            report.record(actor, "deleted", f'Deleted queue type "{queue_type}".', queue_type=queue_type)
    return doomed


def obstacles_to_deleting(queue_type: QueueType) -> list[str]:
    """A sentence for each reason why it cannot be deleted now."""
    refusal = f'Queue type "{queue_type}" cannot be deleted'
    if queue_type.is_default:
        return [f"{refusal}: it is the default, and serves every transition that names no other."]
    found = [f"{refusal} while {use}." for use in usage.uses_of(queue_type)]
    if obstacle := _at_work(queue_type):
        found.append(f"{refusal} while {obstacle}.")
    return found


def _at_work(queue_type: QueueType) -> str | None:
    if not Engine.get().workflows_disabled:
        return "workflows are enabled. Disable workflows first"
    if busy := Action.objects.filter(state__in=IN_FLIGHT, client=queue_type.client_id).count():
        return f"{report.count(busy, 'action is', 'actions are')} running or ready. Wait or kill the workers"
    return None


def _store(actor: Actor, queue_type: QueueType, before: QueueType | None) -> None:
    subject = f'queue type "{before or queue_type}"'
    if before is None:
        subject += f" with {report.count(queue_type.workers, 'worker')}"
    saving.store(actor, queue_type, before, subject, queue_type=queue_type)
