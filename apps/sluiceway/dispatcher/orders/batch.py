"""An order in progress: its targets in batches, its counts, and its lines in the report."""

from collections.abc import Callable, Iterator
from typing import Any

from sluiceway.dispatcher.memory import Memory
from sluiceway.processes.models import Event, Order

BATCH = 500
REASONS_SHOWN = 3


class Task:
    def __init__(self, memory: Memory, order: Order) -> None:
        self.memory, self.order = memory, order
        self.reasons: list[str] = []
        self.events: list[Event] = []
        self.summary = ""

    def batches(self) -> Iterator[list[int]]:
        """The targets not yet dealt with. The handler counts each, and yields when `more` are left."""
        while self.more:
            start = self.order.done + self.order.refused
            yield self.order.targets[start : start + BATCH]

    @property
    def more(self) -> bool:
        return self.order.done + self.order.refused < len(self.order.targets)

    def done(self, count: int = 1) -> None:
        self.order.done += count

    def refuse(self, reason: str) -> None:
        self.order.refused += 1
        if len(self.reasons) < REASONS_SHOWN:
            self.reasons.append(reason)

    def report(self, client_id: int | None, message: str, **subject: Any) -> None:
        order = self.order
        self.events.append(
            Event(
                client_id=client_id,
                at=self.memory.moment,
                who=order.ordered_by,
                what=order.verb,
                message=message,
                order=order,
                **subject,
            )
        )

    def sum_up(self, did: str, one: str, many: str) -> None:
        """As in ("Stopped", "queue", "queues")."""
        self.summary = f"{did} {self.order.done:,} {one if self.order.done == 1 else many}."

    def save(self) -> None:
        Event.objects.bulk_create(self.events)
        self.events = []
        self.order.save(update_fields=["state", "done", "refused", "outcome", "finished_at"])

    def finish(self) -> None:
        order = self.order
        all_refused = bool(order.refused) and not order.done
        sentences = [] if all_refused else [self.summary]
        if order.refused and len(order.targets) > 1:
            sentences.append(
                f"{order.refused:,} refused{', among them' if order.refused > len(self.reasons) else ''}:"
            )
        order.outcome = " ".join([*sentences, *self.reasons])
        order.state = Order.State.REFUSED if all_refused else Order.State.DONE
        order.finished_at = self.memory.moment
        self.save()


# A handler yields wherever the tick may end.
Handler = Callable[[Task], Iterator[None]]
