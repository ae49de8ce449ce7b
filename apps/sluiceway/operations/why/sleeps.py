"""What a sleeping action waits for."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from sluiceway.lanes import Lane
from sluiceway.operations.why.admission import Gate
from sluiceway.operations.why.scene import Live, Scene
from sluiceway.operations.why.wait import HOLDERS_NAMED, Holder, Pause, Release, Verb, Wait, clock
from sluiceway.processes.models import Process
from sluiceway.states import ProcessState, Sleep
from sluiceway.workflows.plan import Step, plan_of

TIMERS = {
    Sleep.DELAY: "It is delayed until {}.",
    Sleep.RETRY: "Its last attempt did not succeed. The next is due at {}.",
    Sleep.UNTIL: "Its `until` did not hold yet. It runs again at {}.",
}


class Sleepers:
    def __init__(self, scene: Scene, gate: Gate, actions: Collection[Live]) -> None:
        self.scene, self.gate, self.actions = scene, gate, actions

    def explain(self, action: Live) -> Wait:
        sleep, name, wake_at = Sleep(action.sleep or Sleep.PLACE), action.awaited, action.wake_at
        timeout = f" It times out at {clock(wake_at)}." if wake_at else ""
        match sleep:
            case Sleep.SIGNAL:
                cause, release = (
                    f'It waits for the signal "{name}".',
                    Release(Verb.SIGNAL, action.process.id, name),
                )
                return Wait(sleep, cause + timeout, release, by_hand=True)
            case Sleep.APPROVAL:
                cause = "It waits for approval by " + (f'a member of "{name}".' if name else "a superuser.")
                return Wait(sleep, cause + timeout, Release(Verb.APPROVE, action.id, name), by_hand=True)
            case Sleep.CHILD:
                child = self._children.get(action.id)
                cause = f"It waits for its child{f', {child.name}' if child else ''}.{timeout}"
                return Wait(sleep, cause, holders=(child,) if child else ())
            case Sleep.TURN:
                return turn(
                    self.scene, action.process.id, plan_of(action.version_id).steps[action.transition]
                )
            case Sleep.PLACE:
                return self._place(action)
        until = wake_at or self.scene.moment
        return Wait(sleep, TIMERS[sleep].format(clock(until)), Release(Verb.RUN_NOW, action.id), until=until)

    def _place(self, action: Live) -> Wait:
        if action.process.state == ProcessState.QUEUED:
            wait, lead = self.gate.explain(action.process), "Its process has to be admitted again."
        elif action.wake_at is None and self.scene.settings.process_limit is not None:
            wait, lead = self.gate.limit_reached(action.process), "Its process has slept, and needs a place."
        else:
            return Wait(Pause.NEXT, "The dispatcher is about to take it up again.")
        return replace(wait, code=Sleep.PLACE, cause=f"{lead} {wait.cause}")

    @cached_property
    def _children(self) -> dict[int, Holder]:
        callers = [action.id for action in self.actions if action.sleep == Sleep.CHILD]
        children = Process.objects.filter(parent_action__in=callers).values_list(
            "pk", "parent_action", "lane"
        )
        return {
            caller: Holder(pk, None, self.scene.process_name(Lane.parse(lane), pk))
            for pk, caller, lane in sorted(children)
        }


def turn(scene: Scene, process_id: int, step: Step) -> Wait:
    running = [a for a in scene.running if a.process.id == process_id and a.transition == step.name]
    cause = f"Further items wait for their turn under its max_parallel of {step.max_parallel}."
    return Wait(Pause.MAX_PARALLEL, cause, holders=tuple(map(scene.holder, running[:HOLDERS_NAMED])))
