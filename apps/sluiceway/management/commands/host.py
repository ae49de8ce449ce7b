import time

from django.db.models import Count, Q

from sluiceway.errors import did_you_mean
from sluiceway.management import rows
from sluiceway.management.arguments import JSON, flag, option
from sluiceway.management.base import VerbCommand, fail, verb
from sluiceway.operations import hosts, report
from sluiceway.queues.models import Host, Worker

NAMES = option("names", nargs="+", metavar="HOST", help="Hosts' names or ids.")


class Command(VerbCommand):
    help = "Hosts: the machines on which `workers` or `up` is running."
    shared_options = ()

    @verb(JSON)
    def list_(self) -> None:
        """List the hosts."""
        listed = Host.objects.annotate(workers=Count("seats", filter=Q(seats__pid__isnull=False)))
        names = "id name pid workers max_workers queue_names draining started_at"
        self.out.table(
            (rows.pick(host, names) for host in listed.order_by("name", "pk")), empty="No host is running."
        )

    @verb(NAMES, flag("--wait", "Return only when they have no worker left."))
    def drain(self, names: list[str], wait: bool) -> None:
        """Have the workers end after their present actions, so that their seats move to other hosts."""
        draining = hosts.drain(self.actor, _find(names))
        self.out.say(f"Draining {report.listing(draining)}.")
        if wait:
            seats = Worker.objects.filter(host__in=draining, pid__isnull=False)
            with self.out.progress("Workers ended") as show:
                total = seats.count()
                while left := seats.count():
                    show(total - left, total)
                    time.sleep(0.2)
            self.out.say("No worker is left there.")

    @verb(NAMES)
    def resume(self, names: list[str]) -> None:
        """Let drained hosts run workers again."""
        self.out.say(f"Resumed {report.listing(hosts.resume(self.actor, _find(names)))}.")

    @verb(option("names", nargs="*", metavar="HOST", help="Hosts' names or ids. Default: all."))
    def reload(self, names: list[str]) -> None:
        """Replace each worker after its present action, with one that has the new task code."""
        reloaded = hosts.reload(self.actor, _find(names) if names else Host.objects.all())
        self.out.say(f"Reloading the workers of {report.listing(reloaded) or 'no host: none is running'}.")


def _find(names: list[str]) -> list[Host]:
    running = list(Host.objects.all())
    known = {word for host in running for word in (host.name, str(host.pk))}
    for name in names:
        if name not in known:
            fail(f'No host "{name}" is running.{did_you_mean(name, known) or " See `host list`."}')
    return [host for host in running if host.name in names or str(host.pk) in names]
