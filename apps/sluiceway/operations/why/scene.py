"""What the explanations of one page have in common. Each part is read once, and only if one needs it."""

from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from sluiceway.dispatcher import health
from sluiceway.dispatcher.health import Outage
from sluiceway.dispatcher.settings import load_settings
from sluiceway.lanes import Lane
from sluiceway.operations.why.wait import Holder, Wait
from sluiceway.policy.order import Order
from sluiceway.policy.settings import Settings
from sluiceway.processes.models import Action
from sluiceway.states import ActionState

OUTAGES = {
    Outage.NO_REDIS: "Redis does not answer, so nothing starts. Work goes on when it is back.",
    Outage.NO_DISPATCHER: "No dispatcher is running, so nothing starts. `up` or `dispatcher` starts one.",
}


class Standing(NamedTuple):
    """A process, as far as admission and stops look at it."""

    id: int
    lane: Lane
    state: str
    stopped: bool
    priority: int


class Live(NamedTuple):
    """An action that has not ended."""

    id: int
    version_id: int
    transition: str
    position: int | None
    kind: str
    state: str
    queue_id: int
    key: str
    priority: int
    rank: int
    sleep: str
    awaited: str
    attempt: int
    wake_at: datetime | None
    started_at: datetime | None
    process: Standing

    @property
    def order(self) -> Order:
        return self.priority, self.rank, self.id

    @property
    def name(self) -> str:
        return self.transition if self.position is None else f"{self.transition}[{self.position}]"


def read_live(rows: QuerySet[Action]) -> list[Live]:
    columns = (
        "pk version transition index kind state queue_type key priority rank sleep awaited attempt wake_at "
        "started_at process process__lane process__state process__stopped process__priority"
    )
    return [
        Live._make([*own, Standing(process, Lane.parse(lane), state, stopped, priority)])
        for *own, process, lane, state, stopped, priority in rows.values_list(*columns.split())
    ]


class Scene:
    def __init__(self, client_id: int) -> None:
        self.client_id = client_id
        self.moment = timezone.now()
        self.now = self.moment.timestamp()

    @cached_property
    def settings(self) -> Settings:
        return load_settings()

    @cached_property
    def health(self) -> health.Health:
        return health.read()

    @cached_property
    def running(self) -> list[Live]:
        """The client's actions that hold a slot. There are no more of them than workers."""
        rows = Action.objects.filter(client=self.client_id)
        dying = rows.filter(dying=True).exclude(state=ActionState.RUNNING)
        return sorted(read_live(rows.filter(state=ActionState.RUNNING)) + read_live(dying))

    def holder(self, action: Live) -> Holder:
        process = action.process
        return Holder(
            process.id, action.id, f"{action.name} of {self.process_name(process.lane, process.id)}"
        )

    def process_name(self, lane: Lane, process_id: int) -> str:
        return f"{self.settings.workflows[lane.workflow_id].name} {process_id}"

    def or_outage(self, wait: Wait) -> Wait:
        """An outage is the better answer, unless the wait would last without it too."""
        if wait.by_hand or (wait.until and wait.until > self.moment) or not self.health.outage:
            return wait
        return Wait(self.health.outage, OUTAGES[self.health.outage])
