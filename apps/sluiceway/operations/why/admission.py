"""Why a process is still queued: what the dispatcher's next pass over the queued ones would say of it."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from itertools import islice

from sluiceway import sql
from sluiceway.dispatcher import reads
from sluiceway.lanes import Lane
from sluiceway.operations.why import stops
from sluiceway.operations.why.places import Head, Select, read_heads
from sluiceway.operations.why.scene import Scene, Standing
from sluiceway.operations.why.wait import HOLDERS_NAMED, Holder, Pause, Release, Verb, Wait
from sluiceway.policy.admission import Admission
from sluiceway.policy.reasons import Reason
from sluiceway.states import ADMITTED, Place, Priority

MOST_ADMITTED = 10_000  # Read of each state, the newest first.
_LANE = (
    f"SELECT priority, id FROM {reads.PROCESSES} {{}} WHERE state = 'queued' "
    f"AND {sql.flag('stopped', False)} AND lane = ? "
    "ORDER BY priority, id"
)


class Gate:
    """The limits count every client's processes. Those who are named or counted in line are the client's."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._heads: dict[tuple[Reason | None, int, str], Head] = {}
        self._holders: dict[tuple[Reason, Lane], tuple[Holder, ...]] = {}

    def explain(self, process: Standing) -> Wait:
        if stop := stops.explain(self.scene, process):
            return stop
        lane = process.lane
        reason = self._admission.refusal(lane, process.priority)
        key = self._admission.order(lane, process.priority, process.id)
        return replace(self._wait(process, reason), place=self._head(reason, lane).place(key))

    def limit_reached(self, process: Standing) -> Wait:
        cause = f"The process limit of {self.scene.settings.process_limit:,} is reached."
        holders = self._holding(Reason.PROCESS_LIMIT, process.lane)
        return Wait(Reason.PROCESS_LIMIT, cause, Release(Verb.PRIORITISE, process.id), holders)

    def _wait(self, process: Standing, reason: Reason | None) -> Wait:
        workflow = self.scene.settings.workflows[process.lane.workflow_id]
        match reason:
            case None:
                return Wait(Pause.NEXT, "It is admitted when its turn comes.")
            case Reason.PROCESS_LIMIT:
                return self.limit_reached(process)
            case Reason.WORKFLOWS_DISABLED:
                return Wait(reason, "Workflows are disabled.", Release(Verb.ENABLE_WORKFLOWS), by_hand=True)
            case Reason.IN_SEQUENCE:
                cause = "Its trigger runs one process at a time, and an earlier one has not ended."
            case _:
                cause = f'Workflow "{workflow.name}" is at its max_processes of {workflow.max_processes:,}.'
        return Wait(reason, cause, holders=self._holding(reason, process.lane))

    @cached_property
    def _admission(self) -> Admission:
        placed = sum(taken for _, _, taken in self._admitted)
        admitted = Counter(lane for _, lane, _ in self._admitted)
        return Admission(self.scene.settings, self.scene.now, placed, admitted)

    @cached_property
    def _admitted(self) -> list[tuple[int, Lane, bool]]:
        """Each admitted process, and whether it takes a place. None are read if no limit could count them."""
        settings = self.scene.settings
        if settings.process_limit is None and not any(
            lane.sequence or settings.workflows[lane.workflow_id].max_processes for lane in self._lanes
        ):
            return []
        newest = (
            f"SELECT * FROM (SELECT id, lane, place FROM {reads.PROCESSES} WHERE state = '{state}' "
            f"ORDER BY id DESC LIMIT {MOST_ADMITTED}) AS {state}"
            for state in ADMITTED
        )
        rows = sorted(sql.fetch(" UNION ALL ".join(newest)))
        return [(pk, Lane.parse(lane), place == Place.TAKEN) for pk, lane, place in rows]

    @cached_property
    def _lanes(self) -> list[Lane]:
        lanes = (Lane.parse(name) for name, _, _ in reads.lane_heads(self.scene.settings.revision))
        return [lane for lane in lanes if self._is_own(lane)]

    @cached_property
    def _lane_heads(self) -> dict[Lane, Head]:
        statement = _LANE.format(sql.using("sluiceway_process_line"))
        heads = {}
        for lane, head in read_heads({lane: Select(statement, [str(lane)]) for lane in self._lanes}).items():
            _, queue_priority, _ = self._admission.order(lane, 0, 0)
            keys: list[tuple[int, ...]] = [(priority, queue_priority, pk) for priority, pk in head.keys]
            heads[lane] = Head(keys, head.sure_until and keys[-1])
        return heads

    def _head(self, reason: Reason | None, lane: Lane) -> Head:
        """The line of those who wait for the same thing."""
        name = _contest(reason, lane)
        if name not in self._heads:
            self._heads[name] = Head.merged(
                head
                for other, head in self._lane_heads.items()
                if _contest(self._admission.refusal(other, Priority.LOW), other) == name
            )
        return self._heads[name]

    def _holding(self, reason: Reason, lane: Lane) -> tuple[Holder, ...]:
        if (reason, lane) not in self._holders:
            holders = (
                Holder(pk, None, self.scene.process_name(other, pk))
                for pk, other, taken in self._admitted
                if (taken or reason is not Reason.PROCESS_LIMIT)
                and self._is_own(other)
                and _contest(reason, other) == _contest(reason, lane)
            )
            self._holders[reason, lane] = tuple(islice(holders, HOLDERS_NAMED))
        return self._holders[reason, lane]

    def _is_own(self, lane: Lane) -> bool:
        workflow = self.scene.settings.workflows.get(lane.workflow_id)
        return workflow is not None and workflow.client_id == self.scene.client_id


def _contest(reason: Reason | None, lane: Lane) -> tuple[Reason | None, int, str]:
    """Names what a process of this lane competes for, when it is refused for this reason."""
    if reason is Reason.IN_SEQUENCE:
        return reason, lane.workflow_id, lane.sequence
    return reason, lane.workflow_id if reason is Reason.MAX_PROCESSES else 0, ""
