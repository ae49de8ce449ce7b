"""The queue types and workflows of a chaos run, and the seeded processes that it starts."""

import json
from typing import NamedTuple

from sluiceway.operations import queue_types, workflows
from tests.chaos.tasks import work

# More workers than slots, so that only the take stands between a queue type and an overlap.
QUEUES = {
    "lock": {"workers": 2, "max_slots": 1, "exclusive": True},
    "limited": {"workers": 4, "max_slots": 2},
    "keyed": {"workers": 3, "max_per_key": 1, "execution_priority": "fair"},
    "Default": {"workers": 2},
}
SIZES = {"lock": (2, 3), "limited": (3, 4), "keyed": (2, 3, 4), "Default": (1, 2, 3)}
KEYS = 24
# Most actions are short enough for look-ahead. The long ones are those that a fault catches in the act.
SECONDS = {0: 700, 0.001: 290, 0.03: 9, 0.3: 1}


class Step(NamedTuple):
    queue: str
    after: tuple[str, ...] = ()
    retries: int = 0
    loop: bool = False
    max_parallel: int | None = None


WORKFLOWS = {
    "chain": {
        "read": Step("Default"),
        "price": Step("limited", ("read",), retries=3),
        "post": Step("lock", ("price",)),
        "tell": Step("Default", ("post",), retries=3),
    },
    "diamond": {
        "split": Step("Default", retries=3),
        "left": Step("keyed", ("split",)),
        "right": Step("limited", ("split",)),
        "join": Step("lock", ("left", "right"), retries=1),
    },
    "batch": {
        "fetch": Step("Default", retries=3, loop=True),
        "store": Step("lock", ("fetch",), loop=True),
        "index": Step("limited", ("fetch",), retries=3, loop=True),
    },
    "loops": {
        "list": Step("Default"),
        "convert": Step("keyed", ("list",), retries=3, loop=True),
        "upload": Step("limited", ("list",), loop=True),
        "check": Step("Default", ("convert",), loop=True, max_parallel=8),
        "sum": Step("lock", ("check", "upload")),
    },
}
STEPS = {name: step for steps in WORKFLOWS.values() for name, step in steps.items()}


class Job(NamedTuple):
    """A process to start. Its input has a list of [seconds, key] for each transition."""

    workflow: str
    input: dict[str, list[list[float]]]

    @property
    def size(self):
        return sum(map(len, self.input.values()))

    def indexes(self, name):
        return range(len(self.input[name])) if STEPS[name].loop else [None]

    def key(self, name, index):
        return self.input[name][index or 0][1]


def plan(random, actions):
    jobs = []
    while actions > 0:
        (workflow,) = random.choices(list(WORKFLOWS), [6, 6, 1, 1])
        items = random.randint(5, 60)
        counts = {name: items if step.loop else 1 for name, step in WORKFLOWS[workflow].items()}
        jobs.append(Job(workflow, {name: _items(random, count) for name, count in counts.items()}))
        actions -= jobs[-1].size
    return jobs


def _items(random, count):
    lengths = random.choices(list(SECONDS), list(SECONDS.values()), k=count)
    return [[seconds, random.randrange(KEYS)] for seconds in lengths]


def deploy(actor, book):
    for name, values in QUEUES.items():
        if name != "Default":
            queue_types.create(actor, name=name, **values)
    for workflow, steps in WORKFLOWS.items():
        transitions = [_transition(name, step, book) for name, step in steps.items()]
        workflows.import_file(actor, json.dumps({"name": workflow, "transitions": transitions}).encode())


def _transition(name, step, book):
    item = "item" if step.loop else f"input.{name}[0]"
    transition = {
        "name": name,
        "call": f"{work.__module__}.{work.__name__}",
        "queue": step.queue,
        "after": step.after,
        "with": {
            "path": str(book.path),
            "seconds": _expression(f"{item}[0]"),
            "after": [_expression(f"outputs.{before}") for before in step.after],
        },
        "key": step.queue == "keyed" and _expression(f"{item}[1]"),
        "for_each": step.loop and _expression(f"input.{name}"),
        "max_parallel": step.max_parallel,
        "retries": step.retries,
        "retry_delay": step.retries and "0.05s",
    }
    return {field: value for field, value in transition.items() if value}


def _expression(text):
    return "{{ " + text + " }}"
