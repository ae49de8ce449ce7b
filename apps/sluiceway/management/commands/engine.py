from dataclasses import asdict
from datetime import timedelta
from typing import Any

from sluiceway.broker import bell
from sluiceway.management import questions, rows
from sluiceway.management.arguments import JSON, LIMIT, duration, field_options, flag, option
from sluiceway.management.base import VerbCommand, verb
from sluiceway.operations import engine, queues, report, retention
from sluiceway.processes.models import Event
from sluiceway.queues.models import Engine, Host

SETTINGS = "booked_vcores process_limit promote_after keep_finished"


class Command(VerbCommand):
    help = "The engine as a whole: its state, its settings and the verbs that reach every queue type."

    @verb(JSON)
    def status(self) -> None:
        """Show the budget, the counts of processes, and whether Redis and a dispatcher answer."""
        self.out.fields(
            rows.pick(Engine.get(), f"workflows_disabled {SETTINGS} max_workers assigned_workers")
            | asdict(engine.counts(self.actor))
            | {"redis_answers": bell.redis_answers(), "dispatcher_running": bool(bell.dispatcher_pulse())}
            | {"hosts": Host.objects.count()}
        )

    @verb(*field_options(Engine, SETTINGS))
    def set_(self, **changes: Any) -> None:
        """Change the engine's settings, live."""
        self.require_any(changes)
        engine.edit(self.actor, **changes)
        self.out.say("Changed the engine's settings.")

    @verb()
    def disable(self) -> None:
        """Disable workflows: new processes stay queued, and admitted ones go on."""
        engine.disable(self.actor)
        self.out.say("Workflows are disabled. New processes stay queued until `engine enable`.")

    @verb()
    def enable(self) -> None:
        """Enable workflows again."""
        engine.enable(self.actor)
        self.out.say("Workflows are enabled.")

    @verb(flag("--stop", "Stop every queue too, so that the new workers take nothing."))
    def kill(self, stop: bool) -> None:
        """Kill the workers of every queue type of every client."""
        self.confirm(questions.kill(queues.preview_kill(self.actor)))
        self.conclude(queues.kill_all(self.actor, stop))

    @verb(flag("--all-clients", "Those of every client."))
    def cleanup(self, all_clients: bool) -> None:
        """Cleanup Now: remove the queued and ready processes that never started an action."""
        preview = engine.preview_cleanup(self.actor, all_clients)
        if not preview.total:
            return self.out.say("There is no queued or ready process to remove.")
        self.confirm(questions.cleanup(preview))
        return self.conclude(engine.cleanup(self.actor, preview.through, all_clients))

    @verb(
        option(
            "--older-than", type=duration, metavar="PERIOD", help="As in 30d. Default: the engine's period."
        )
    )
    def prune(self, older_than: timedelta | None) -> None:
        """Delete old finished processes, with their actions and logs.

        A workflow's own period wins. Failed and interrupted processes stay until they are cancelled, and a
        process stays for as long as any of its family does.
        """
        preview = retention.preview(self.actor, older_than)
        if not preview.processes:
            return self.out.say("No process is old enough to be pruned.")
        self.confirm(f"This deletes {_processes(preview.processes)} for good, with their actions and logs.")
        with self.out.progress("Pruning") as show:
            pruned = retention.prune(self.actor, preview, lambda done: show(done, preview.processes))
        return self.out.say(f"Pruned {_processes(pruned)}.")

    @verb(LIMIT, JSON)
    def report(self, limit: int) -> None:
        """List who did what and when, the newest first."""
        self.out.table(rows.events(self.actor.visible(Event), limit), empty="Nothing has been reported.")


def _processes(number: int) -> str:
    return report.count(number, "process")
