"""What the page of one process shows, in a fixed number of queries however long its loops are."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, Max, Min, QuerySet
from django.http import HttpRequest

from sluiceway.admin import logs
from sluiceway.admin.action_verbs import Approve, Reject, Retry, RunNow, Skip
from sluiceway.admin.display import action_word, excerpt, url
from sluiceway.admin.graph import Node, lay_out
from sluiceway.admin.scope import may
from sluiceway.admin.timeline import Axis, Times
from sluiceway.admin.verbs import Verb
from sluiceway.processes.models import Action, Process
from sluiceway.processes.tally import Tally, unpack
from sluiceway.queues.models import QueueType
from sluiceway.states import (
    ENDED_PROCESS,
    LIVE_ACTION,
    RETRYABLE_ACTION,
    SLEEPING_KINDS,
    ActionState,
    Outcome,
    StepState,
)
from sluiceway.workflows.plan import Step, plan_of

ITEMS_LISTED = 25  # A longer loop shows as a summary.
SHOWN = 20  # Failures, children, signals and lines of the report.
OUTPUT_CHARACTERS, INPUT_CHARACTERS = 2000, 20_000
# Which of its actions' states stands for a transition that is under way.
TELLING = (
    ActionState.RUNNING,
    ActionState.READY,
    ActionState.WAITING,
    ActionState.HELD,
    ActionState.SLEEPING,
)


@dataclass
class Line:
    """A row of the timeline: a transition, or an item of a short loop."""

    name: str
    state: str
    times: Times
    url: str = ""
    action: Action | None = None
    bar: str = ""


@dataclass
class Progress:
    """How far one transition has come."""

    step: Step
    tally: Tally | None
    counts: Counter[str] = field(default_factory=Counter)
    groups: list[dict[str, Any]] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    line: Line = field(init=False)
    items: list[Line] = field(default_factory=list)

    @property
    def loop(self) -> bool:
        return bool(self.tally and self.tally.loop)

    @property
    def state(self) -> str:
        if self.tally is None:
            return ""
        if self.tally.state is not StepState.ACTIVE:
            return self.tally.state
        return next(
            (state for state in (*TELLING, ActionState.CANCELLED) if self.counts[state]), self.tally.state
        )

    @property
    def done(self) -> int:
        return self.tally.made - self.tally.live if self.tally else 0

    @property
    def summary(self) -> list[tuple[str, str]]:
        """A loop's items by state. Those offered to a worker still wait, as those not yet made do."""
        counts = self.counts.copy()
        counts[ActionState.WAITING] += counts.pop(ActionState.READY, 0)
        if self.tally and self.state in TELLING:
            counts[ActionState.WAITING] += self.tally.total - self.tally.made
        return [(state, f"{counts[state]:,} {state}") for state in reversed(ActionState) if counts[state]]

    @property
    def times(self) -> Times:
        def of(name: str) -> list[Any]:
            return [group[name] for group in self.groups if group[name]]

        lasts = any(self.counts[state] for state in LIVE_ACTION)
        finished = None if lasts else max(of("finished"), default=None)
        return Times.of(
            self.step.kind, min(of("executable"), default=None), min(of("started"), default=None), finished
        )


def context(request: HttpRequest, process: Process) -> dict[str, Any]:
    current = Action.objects.filter(process=process.pk, superseded=0)
    queue_names = dict(QueueType.with_deleted.filter(client=process.client_id).values_list("pk", "name"))
    steps = _progress(process, current)
    linked = may(request, "view_action")
    lines = [line for each in steps for line in _lines(process, each, linked)]
    axis = Axis(process.created_at, (line.times for line in lines))
    for line in lines:
        line.bar = axis.draw(line.times, line.state)

    broken = [each.step.name for each in steps if any(each.counts[state] for state in RETRYABLE_ACTION)]
    failures = current.filter(transition__in=broken, state__in=RETRYABLE_ACTION).defer("input", "output")
    failures_shown = list(failures.order_by("transition", "index")[:SHOWN])
    watched = _watched(failures_shown, steps, current) if linked else None
    stored = Process.objects.values("queues", text=excerpt("input", INPUT_CHARACTERS)).get(pk=process.pk)
    _offer(request, failures_shown if process.state not in ENDED_PROCESS else [], Retry, Skip)
    _offer(request, [line.action for line in lines if line.action], Approve, Reject, RunNow)
    return {
        "process": process,
        "long_loop": any(each.counts.total() > ITEMS_LISTED for each in steps),
        "version": plan_of(process.version_id).number,
        "graph": lay_out(_node(each, queue_names) for each in steps),
        "steps": steps,
        "length": Times(None, axis.start, axis.start + axis.length).ran,
        "failures": failures_shown,
        "more_failures": sum(e.counts[state] for e in steps for state in RETRYABLE_ACTION)
        - len(failures_shown),
        "input": stored["text"],
        "overrides": {name: queue_names.get(pk) for name, pk in (stored["queues"] or {}).items()},
        "outputs": [
            a for each in steps for a in each.actions if vars(a)["output_text"] not in (None, "null")
        ],
        "watched": watched,
        "log": watched and logs.tail(watched.pk, watched.attempt),
        "children": process.children.select_related("workflow").defer("input").order_by("pk")[:SHOWN],
        "signals": process.signals.defer("data").order_by("-pk")[:SHOWN],
        "events": process.events.order_by("-pk")[:SHOWN] if may(request, "view_event") else (),
        "linked": linked,
    }


def _offer(request: HttpRequest, actions: list[Any], *verbs: type[Verb]) -> None:
    """Give each action the buttons of those verbs that apply to it."""
    for action in actions if may(request, "view_action") else ():
        offered = [verb for verb in verbs if verb.offered(request, action)]
        action.buttons = [verb.button(request, Action, action, short=True) for verb in offered]


def _progress(process: Process, current: QuerySet[Action]) -> list[Progress]:
    tallies = unpack(process.steps)
    steps = {
        name: Progress(step, tallies.get(name)) for name, step in plan_of(process.version_id).steps.items()
    }
    for group in current.values("transition", "state").annotate(
        number=Count("*"),
        queue_type=Min("queue_type"),
        executable=Min("executable_at"),
        started=Min("started_at"),
        finished=Max("finished_at"),
    ):
        if each := steps.get(group["transition"]):
            each.counts[group["state"]] = group["number"]
            each.groups.append(dict(group))
    short = [name for name, each in steps.items() if 0 < each.counts.total() <= ITEMS_LISTED]
    listed = current.filter(transition__in=short).defer("input", "output", "traceback")
    for action in listed.annotate(output_text=excerpt("output", OUTPUT_CHARACTERS)).order_by("index"):
        steps[action.transition].actions.append(action)
    return list(steps.values())


def _lines(process: Process, each: Progress, linked: bool) -> list[Line]:
    def line(action: Action) -> Line:
        times = Times.of_attempt(action.kind, action)
        return Line(
            str(action), action.state, times, url(Action, "change", action.pk) if linked else "", action
        )

    if each.actions and not each.loop:
        each.line = line(each.actions[0])
    else:
        address = url(Action, process=process.pk, transition=each.step.name) if linked and each.groups else ""
        each.line = Line(each.step.name, each.state, each.times, address)
        each.items = [line(action) for action in each.actions]
    return [each.line, *each.items]


def _node(each: Progress, queue_names: dict[int, str]) -> Node:
    step, state = each.step, each.line.state
    queue_type = each.groups[0]["queue_type"] if each.groups else step.queue_type_id
    where = None if step.kind in SLEEPING_KINDS or queue_type is None else queue_names.get(queue_type)
    note = action_word(each.line.action) if each.line.action else state.capitalize() or "Not reached"
    if each.tally and each.loop and state in TELLING:
        note += f", {100 * each.done // each.tally.total}% done"
    elif each.loop and state in RETRYABLE_ACTION and each.counts[state]:
        note = f"{each.counts[state]:,} {state}"
    return Node(
        step.name,
        step.after,
        detail=f"{step.kind} · {where}" if where else step.kind,
        note=note,
        url=each.line.url,
        state=state,
        outcome="" if step.outcome is Outcome.SUCCESS else step.outcome,
        loop=step.for_each is not None,
    )


def _watched(failures: list[Action], steps: list[Progress], current: QuerySet[Action]) -> Action | None:
    """The action whose log tells most: one that runs, else one that failed, else the last to have run."""
    if running := [each.step.name for each in steps if each.counts[ActionState.RUNNING]]:
        found = current.filter(state=ActionState.RUNNING, transition__in=running).defer("input", "output")
        return min(found, key=lambda action: action.pk, default=None)
    ran = [a for each in steps for a in each.actions if a.started_at and a.kind not in SLEEPING_KINDS]
    return failures[0] if failures else max(ran, key=lambda action: action.started_at or 0, default=None)
