"""Takes the one process or order that makes a tick fail out of the dispatcher's way."""

from contextlib import suppress

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from sluiceway import data
from sluiceway.dispatcher.memory import Subject
from sluiceway.processes.models import Action, Order, Process, Signal
from sluiceway.processes.tally import pack, unpack
from sluiceway.states import LIVE_PROCESS, ActionState, Entry, Place, ProcessState, StepState


@transaction.atomic
def quarantine(subject: Subject, error: BaseException) -> None:
    model, pk = subject
    now, cause = timezone.now(), data.storable(f"{type(error).__name__}: {error}")[:1000]
    if model is Order:
        outcome = f"The dispatcher could not carry this out. {cause}"
        Order.objects.filter(pk=pk).update(state=Order.State.REFUSED, outcome=outcome, finished_at=now)
        return

    process = Process.objects.filter(pk=pk)
    settled = {}
    with suppress(LookupError, TypeError, ValueError, AttributeError):
        tallies = unpack(process.values_list("steps", flat=True).get())
        settled = {name: tally for name, tally in tallies.items() if tally.state is not StepState.ACTIVE}
    # What was under way is forgotten, so that Retry decides it afresh.
    actions = Action.objects.filter(process=pk, superseded=0)
    actions.filter(finished_at=None).update(
        state=ActionState.CANCELLED, finished_at=now, sleep="", wake_at=None
    )
    actions.exclude(transition__in=settled).update(superseded=F("id"), dying=False)
    Signal.objects.filter(process=pk, state=Signal.State.NEW).update(state=Signal.State.KEPT)
    # A parent goes on waiting for an interrupted child, until a person has seen to it.
    is_child = process.filter(entry=Entry.CHILD).exists()
    process.filter(state__in=LIVE_PROCESS).update(
        state=ProcessState.INTERRUPTED if is_child else ProcessState.FAILED,
        finished_at=now,
        needs_attention=True,
    )
    process.update(
        error=f"The dispatcher could not go on with it. {cause}",
        steps=pack(settled),
        place=Place.NONE,
        expanding=False,
    )
