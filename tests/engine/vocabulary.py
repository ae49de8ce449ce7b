"""The words in which the engine's tests are written. Each goes through a public operation."""

import json
from datetime import UTC, datetime, time

import sluiceway
from sluiceway.operations import engine as engine_operations
from sluiceway.operations import live, queue_types, windows, workflows
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action, Event
from sluiceway.queues.models import Client, QueueType
from sluiceway.states import Kind

MONDAY_NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
OPERATOR = Actor(Client.FIRST, "operator")


def step(name, after="", **keys):
    """A transition that does nothing, and is known to be short, unless its keys say otherwise."""
    if not keys.keys() & set(Kind):
        keys = {"call": "tests.tasks.echo" if "value" in keys else "tests.tasks.nothing", **keys}
    if "value" in keys:
        keys["with"] = {"value": keys.pop("value")}
    if "call" in keys:
        keys.setdefault("estimate", "1ms")
    return {"name": name, "after": after.split(), **keys}


def failing(name, after="", *, unless=False, until_attempt=None, for_good=False, **keys):
    given = {"unless": unless, "until_attempt": until_attempt, "for_good": for_good}
    return step(name, after, call="tests.tasks.fail", **{"with": given}, **keys)


def chain(names, **keys):
    names = names.split()
    return [step(name, before, **keys) for before, name in zip(["", *names], names, strict=False)]


def deploy(name, *transitions, actor=OPERATOR, **keys):
    definition = {"name": name, "transitions": transitions or [step("a")], **keys}
    return workflows.import_file(actor, json.dumps(definition)).workflow


def start(workflow, key=None, input=None, **options):
    return sluiceway.start(workflow, input, key=key, **options)


def start_each(workflow, keys, **options):
    return [start(workflow, key, **options) for key in keys.split()]


def queue(name="Default", workers=None, **values):
    """Make a queue type, or change the one of this name."""
    found = QueueType.objects.filter(client=OPERATOR.client_id, name=name).first()
    if found is None:
        return queue_types.create(OPERATOR, name=name, workers=1 if workers is None else workers, **values)
    if workers is not None:
        found = queue_types.resize(OPERATOR, found, workers)
    return queue_types.edit(OPERATOR, found, **values) if values else found


def window(hours, max_slots, **values):
    """As in window("22:00-06:00", 2)."""
    opens, closes = map(time.fromisoformat, hours.split("-"))
    return {"opens": opens, "closes": closes, "max_slots": max_slots, **values}


def set_windows(queue_type, *values):
    windows.replace(OPERATOR, queue_type, values)


def configure(**settings):
    engine_operations.edit(OPERATOR, **settings)


def fresh(row):
    return type(row).objects.get(pk=row.pk)


def states(*processes):
    return " ".join(fresh(process).state for process in processes)


def action(process, transition="a", index=None):
    return Action.objects.get(process=process.pk, transition=transition, index=index, superseded=0)


def actions_of(process):
    """The state of each current action, by name."""
    return {str(each): each.state for each in Action.objects.filter(process=process.pk, superseded=0)}


def child_of(process):
    return fresh(process).children.latest("pk")


def standing(queue_type):
    """Its row in the queue list."""
    return live.states([fresh(queue_type)])[queue_type.pk]


def reported(what):
    return list(Event.objects.filter(what=what).order_by("pk").values_list("message", flat=True))
