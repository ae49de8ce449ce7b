"""Draining hosts for a deploy, and reloading their workers with new task code."""

from sluiceway.operations import report, saving
from sluiceway.operations.access import Actor, Targets
from sluiceway.queues.models import Engine, Host, Worker


def drain(actor: Actor, targets: Targets[Host]) -> list[Host]:
    """Have the workers end after their present actions, so that their seats move to other hosts."""
    with saving.locked():
        return _set_draining(_announce(actor, targets, "drain_host", "Drained"), True)


def resume(actor: Actor, targets: Targets[Host]) -> list[Host]:
    with saving.locked():
        return _set_draining(_announce(actor, targets, "resume_host", "Resumed"), False)


def reload(actor: Actor, targets: Targets[Host]) -> list[Host]:
    """Replace each worker once it has finished its present action."""
    with saving.locked():
        hosts = _announce(actor, targets, "reload_host", "Reloaded the workers of")
        serving = Worker.objects.filter(host__in=hosts, status=Worker.Status.SERVING)
        serving.update(status=Worker.Status.RETIRING)
    return hosts


def _set_draining(hosts: list[Host], draining: bool) -> list[Host]:
    rows = Host.objects.filter(pk__in=[host.pk for host in hosts])
    rows.update(draining=draining)
    return list(rows)


def _announce(actor: Actor, targets: Targets[Host], what: str, did: str) -> list[Host]:
    actor.require("drain_host")
    hosts = list(Host.objects.filter(pk__in=actor.ids(Host, targets)))
    for host in hosts:
        report.record(actor, what, f'{did} host "{host}".', client_id=None)
    Engine.announce_change()
    return hosts
