import time
from datetime import timedelta
from typing import Any

from django.db import connection

from sluiceway.broker import bell
from sluiceway.management import lookup, questions, rows, waits
from sluiceway.management.arguments import (
    JSON,
    LIMIT,
    OUTPUT,
    duration,
    flag,
    option,
    read_json,
    whole_number,
)
from sluiceway.management.base import Exit, VerbCommand, fail, verb
from sluiceway.operations import (
    exports,
    forecast,
    processes,
    report,
    retries,
    signals,
    starting,
    waiting,
    why,
)
from sluiceway.operations.hints import needing_attention
from sluiceway.processes.models import Process
from sluiceway.processes.outputs import outputs_of
from sluiceway.processes.tally import unpack
from sluiceway.states import RETRYABLE_ACTION, ProcessState, StepState
from sluiceway.workflows.plan import plan_of

ID = option("id", type=whole_number(), help="The process's id.")
SOME = (
    option("ids", nargs="*", type=whole_number(), metavar="ID", help="Processes' ids; or use the filters."),
    *lookup.PROCESS_FILTERS,
)
PRIORITIES = "real_time, high, medium or low."
TIMEOUT = option("--timeout", type=duration, metavar="PERIOD", help="Stop waiting after this long, as in 5m.")


class Command(VerbCommand):
    help = "Processes: the runs of workflows."

    @verb(
        option("workflow", help="The workflow's name."),
        option("--input", metavar="JSON", help="JSON, or @FILE, or @- for standard input."),
        option("--priority", help=PRIORITIES),
        option("--key", help="If a process of the workflow has this key, that one is given instead."),
        option(
            "--queue",
            action="append",
            metavar="TRANSITION=QUEUE",
            help="Another queue type. May be repeated.",
        ),
        flag("--wait", "Wait for its end, and exit with 0 only if it succeeded."),
        TIMEOUT,
        JSON,
    )
    def start(
        self, input: Any, queue: list[str] | None, wait: bool, timeout: timedelta | None, **values: Any
    ) -> None:
        """Start a process."""
        if wrong := [pair for pair in queue or [] if "=" not in pair]:
            fail(f'--queue "{wrong[0]}" is not TRANSITION=QUEUE, as in resize=images.', Exit.USAGE)
        queues = dict(pair.split("=", 1) for pair in queue or [])
        request = starting.Request(input=read_json(input, "--input"), queues=queues, **values)
        process, created = starting.submit(self.actor, request)
        self.out.say(f"Started process {process.pk}." if created else f"{process} has that key already.")
        if wait or timeout:
            self.wait(process.pk, timeout)
        elif self.out.as_json:
            self.show(process.pk)

    @verb(ID, TIMEOUT, JSON)
    def wait(self, id: int, timeout: timedelta | None) -> None:
        """Wait for a process's end, and exit with 0 only if it succeeded."""
        process = self.actor.get(Process.objects.defer("input"), id)
        self.stdout.flush()
        ended = self._follow(process, timeout)
        process.refresh_from_db(fields=["state", "error"])
        if self.out.as_json:
            self.show(id)
        if not ended:
            fail(f"{process} is still {process.state}. It goes on; see `process show {id}`.", Exit.PENDING)
        if process.state != ProcessState.SUCCEEDED:
            fail("\n".join([f"{process} ended as {process.state}.", *_causes(process)]))
        self.out.say(f"{process} succeeded.")

    @verb(*lookup.PROCESS_FILTERS, flag("--needs-attention", "Those that need a person."), LIMIT, JSON)
    def list_(self, needs_attention: bool, limit: int, **filters: Any) -> None:
        """List processes, the newest first."""
        matching = lookup.processes(self.actor, **filters)
        if needs_attention:
            matching = matching.filter(needing_attention())
        columns = "id workflow version state priority key created_at finished_at"
        self.out.table(rows.processes(matching.order_by("-pk")[:limit]), columns, empty="No process matches.")

    @verb(ID, JSON)
    def show(self, id: int) -> None:
        """Show a process: its state, its transitions and its outputs."""
        process = self.actor.get(Process, id)
        (row,) = rows.processes(Process.objects.filter(pk=id))
        row |= waits.reason(why.of_processes(self.actor, [process]).get(id), self.out.as_json)
        row |= waits.prospect(forecast.of_processes(self.actor, [process]).get(id), self.out.as_json)
        row |= {"input": process.input, "outputs": outputs_of([process])[id]}
        transitions = rows.transitions(process)
        if self.out.as_json:
            return self.out.json(row | {"transitions": transitions})
        self.out.fields(row)
        self.out.say("")
        self.out.table(transitions)
        if causes := _causes(process):
            self.out.say("\n".join(["", "Errors:", *causes]))
        return None

    @verb(*SOME)
    def cancel(self, **chosen: Any) -> None:
        """End processes for good, with their running actions and the children that they wait for."""
        ids = self._select(**chosen)
        if ids:
            self.confirm(f"This cancels {report.count(len(ids), 'process')}: {report.listing(ids)}.")
        self.conclude(processes.cancel(self.actor, ids))

    @verb(*SOME, flag("--current", "Take all that has not succeeded from the workflow's current version."))
    def retry(self, current: bool, **chosen: Any) -> None:
        """Run again what failed or was interrupted, and what follows from it."""
        ids = self._select(**chosen)
        preview = retries.preview(self.actor, ids, current)
        # Rerunning one failure is what was asked for. A filter's reach, or a handler that has run, is news.
        if preview.handlers or (preview.processes and not chosen["ids"]):
            self.confirm(questions.retry(preview))
        self.conclude(processes.retry(self.actor, ids, current))

    @verb(*SOME)
    def stop(self, **chosen: Any) -> None:
        """Let running actions finish, and start nothing further."""
        self.conclude(processes.stop(self.actor, self._select(**chosen)))

    @verb(*SOME)
    def resume(self, **chosen: Any) -> None:
        """Let stopped processes go on."""
        self.conclude(processes.resume(self.actor, self._select(**chosen)))

    @verb(option("priority", help=PRIORITIES), *SOME)
    def priority(self, priority: str, **chosen: Any) -> None:
        """Change the priority of processes."""
        self.conclude(processes.prioritise(self.actor, self._select(**chosen), priority))

    @verb(
        option("name", help="The signal's name."),
        option("process", nargs="?", type=whole_number(), metavar="ID", help="The process's id."),
        option("--workflow", metavar="NAME", help="With --key, in place of an id."),
        option("--key", help="The process's key."),
        option("--data", metavar="JSON", help="The waiting action's output: JSON, @FILE or @-."),
        option("--id", help="The sender's own id for the signal. A repeat is ignored."),
    )
    def signal(self, name: str, data: Any, **address: Any) -> None:
        """Send a signal to a process. It is kept until an action waits for it."""
        sent, new = signals.send(self.actor, name, read_json(data, "--data"), **address)
        self.out.say(
            f'Sent "{name}" to process {sent.process_id}.' if new else "Ignored: that id has been seen."
        )

    @verb(*lookup.PROCESS_FILTERS, OUTPUT)
    def export(self, output: str | None, **filters: Any) -> None:
        """Write processes as CSV."""
        self.out.export(exports.processes(self.actor, lookup.processes(self.actor, **filters)), output)

    def _select(self, ids: list[int], **filters: Any) -> list[int]:
        return lookup.selection(self.actor, lookup.processes(self.actor, **filters), ids, filters)

    def _follow(self, process: Process, timeout: timedelta | None) -> bool:
        began, warned = time.monotonic(), False
        with self.out.progress(str(process)) as show:
            while not waiting.until_ended([process.pk], 0.25):
                waited = time.monotonic() - began
                if connection.in_atomic_block or (timeout is not None and waited >= timeout.total_seconds()):
                    return False
                if waited > 2 and not warned and not bell.dispatcher_pulse():
                    warned = True
                    self.stderr.write("No dispatcher is running. Waiting for one; `up` starts it.")
                process.refresh_from_db(fields=["steps", "version"])
                show(*_progress(process))
        return True


def _progress(process: Process) -> tuple[int, int]:
    """Actions ended, and actions known. A loop counts as one until its items are known."""
    tallies = unpack(process.steps).values()
    undecided = len(plan_of(process.version_id).steps) - len(tallies)
    ended = sum(
        tally.made - tally.live if tally.state is StepState.ACTIVE else tally.total for tally in tallies
    )
    return ended, sum(tally.total for tally in tallies) + undecided


def _causes(process: Process) -> list[str]:
    broken = process.actions.filter(state__in=RETRYABLE_ACTION, superseded=0).defer("input", "output")
    causes = [f"  {action} (action {action.pk}): {action.error}" for action in broken.order_by("pk")[:5]]
    return causes or ([f"  {process.error}"] if process.error else [])
