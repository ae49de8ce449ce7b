import time
from typing import Any

from sluiceway.management import lookup, rows, waits
from sluiceway.management.arguments import JSON, LIMIT, OUTPUT, option, whole_number
from sluiceway.management.base import VerbCommand, fail, verb
from sluiceway.management.output import printable
from sluiceway.operations import actions, exports, report, why
from sluiceway.processes.logs import read_log
from sluiceway.processes.models import Action
from sluiceway.states import LIVE_ACTION

ID = option("id", type=whole_number(), help="The action's id.")
SOME = (
    option("ids", nargs="*", type=whole_number(), metavar="ID", help="Actions' ids; or use the filters."),
    *lookup.ACTION_FILTERS,
)
COMMENT = option("--comment", default="", help="The reason, for the record.")


class Command(VerbCommand):
    help = "Actions: the single runs of a process's transitions."

    @verb(*lookup.ACTION_FILTERS, LIMIT, JSON)
    def list_(self, limit: int, **filters: Any) -> None:
        """List actions, the newest first."""
        listed = rows.actions(lookup.actions(self.actor, **filters).order_by("-pk")[:limit])
        self.out.table(listed, f"process {rows.ACTION_COLUMNS}", empty="No action matches.")

    @verb(ID, JSON)
    def show(self, id: int) -> None:
        """Show an action with its input, its output and its error."""
        action = self.actor.get(Action, id)
        (row,) = rows.actions(Action.objects.filter(pk=id))
        row |= waits.reason(why.of_actions(self.actor, [action]).get(id), self.out.as_json)
        row |= rows.pick(action, "input output progress")
        self.out.fields(row | {"traceback": action.traceback} if self.out.as_json else row)
        if action.traceback:
            self.out.say(f"\n{action.traceback}")

    @verb(
        ID,
        option(
            "--attempt", type=whole_number(1), metavar="N", help="An earlier attempt. Default: the latest."
        ),
        option("--follow", "-f", action="store_true", help="Go on printing until the action has ended."),
    )
    def log(self, id: int, attempt: int | None, follow: bool) -> None:
        """Print an action's log."""
        action = self.actor.get(Action.objects.only("state", "attempt"), id)
        if attempt and attempt > action.attempt:
            fail(f"Action {id} has no attempt {attempt}; it has had {action.attempt}.")
        shown, position = attempt or action.attempt, -1
        while True:
            text, position = read_log(id, shown, position)
            self.stdout.write(printable(text), ending="")
            if shown < action.attempt and not attempt:
                shown, position = shown + 1, -1
                continue
            if not follow or action.state not in LIVE_ACTION or shown < action.attempt:
                return
            self.stdout.flush()
            time.sleep(0.25)
            action.refresh_from_db(fields=["state", "attempt"])

    @verb(*SOME)
    def retry(self, **chosen: Any) -> None:
        """Run failed or interrupted actions again, and what follows from them."""
        self.conclude(actions.retry(self.actor, self._select(**chosen)))

    @verb(*SOME)
    def skip(self, **chosen: Any) -> None:
        """Go on as if these actions had succeeded, with no output."""
        ids = self._select(**chosen)
        if ids:
            self.confirm(f"This skips {report.count(len(ids), 'action')}: {report.listing(ids)}.")
        self.conclude(actions.skip(self.actor, ids))

    @verb(*SOME)
    def run_now(self, **chosen: Any) -> None:
        """Cut the delay of sleeping actions short."""
        self.conclude(actions.run_now(self.actor, self._select(**chosen)))

    @verb(ID)
    def ignore_queue(self, id: int) -> None:
        """Start one waiting action now, past its queue's stop and limit."""
        self.confirm(actions.preview_ignore_queue(self.actor, id).message)
        self.conclude(actions.ignore_queue(self.actor, id))

    @verb(LIMIT, JSON)
    def approvals(self, limit: int) -> None:
        """List the approvals that wait for a decision, the oldest first."""
        listed = [
            {"id": action.pk, "process": action.process_id, "transition": action.transition}
            | {"group": action.awaited, "message": action.input["message"]}
            for action in actions.approvals(self.actor).order_by("pk")[:limit]
        ]
        self.out.table(listed, empty="No approval is waiting.")

    @verb(*SOME, COMMENT)
    def approve(self, comment: str, **chosen: Any) -> None:
        """Approve waiting approvals."""
        self.conclude(actions.approve(self.actor, self._select(**chosen), comment))

    @verb(*SOME, COMMENT)
    def reject(self, comment: str, **chosen: Any) -> None:
        """Reject waiting approvals, which fails them."""
        self.conclude(actions.reject(self.actor, self._select(**chosen), comment))

    @verb(*lookup.ACTION_FILTERS, OUTPUT)
    def export(self, output: str | None, **filters: Any) -> None:
        """Write actions as CSV."""
        self.out.export(exports.actions(self.actor, lookup.actions(self.actor, **filters)), output)

    def _select(self, ids: list[int], **filters: Any) -> list[int]:
        return lookup.selection(self.actor, lookup.actions(self.actor, **filters), ids, filters)
