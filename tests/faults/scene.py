"""Workflows whose every step keeps its own record, and can be held in mid-action."""

import json

import sluiceway
from sluiceway.operations import queue_types
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import Client, QueueType, Worker
from sluiceway.workflows.deploying import import_file
from tests.faults.book import Book
from tests.harness import wait_until


class Scene:
    def __init__(self, folder):
        self.folder = folder
        self.book = Book(folder / "book")
        self.actor = Actor.system(None, "test")

    def queue(self, name, **values):
        return queue_types.create(self.actor, name=name, **values)

    def resize(self, workers, name="Default"):
        queue_types.resize(self.actor, QueueType.objects.get(name=name), workers)

    def step(self, name="step", called="{{ input.name }}", held=False, seconds=0, die=False, **more):
        """A transition that records itself as `called`. One that is `held` runs until `release()`."""
        given = {"book": str(self.book.path), "name": called, "seconds": seconds, "die": die}
        if held:
            given["wait_for"] = str(self.folder / "released")
        return {"name": name, "call": "tests.tasks.record", "with": given, **more}

    def deploy(self, name, *transitions, **more):
        definition = {"name": name, "transitions": transitions, **more}
        return import_file(Client.FIRST, json.dumps(definition).encode())

    def start(self, name, **step):
        """Start a workflow of one step. The workflow and the record both go by this name."""
        self.deploy(name, self.step(**step))
        return sluiceway.start(name, {"name": name})

    def start_many(self, name, count, **step):
        self.deploy(name, self.step(**step))
        names = [f"{name}-{number}" for number in range(count)]
        sluiceway.start_many(name, [{"name": each} for each in names])
        return names

    def hold(self, name, **step):
        """Start an action that runs until `release()`. Returns its process and its worker's pid."""
        process = self.start(name, held=True, **step)
        pid = self.book.await_start(name)["pid"]
        await_action(process, "running")
        return process, pid

    def release(self):
        (self.folder / "released").touch()


def outcome(process):
    return sluiceway.wait(process, 60).state


def all_succeed(seconds=60):
    going = Process.objects.filter(state__in=["queued", "ready", "running"])
    wait_until(lambda: not going.exists(), seconds, "every process to end")
    return set(Process.objects.values_list("state", flat=True).distinct()) == {"succeeded"}


def await_action(process, state):
    actions = Action.objects.filter(process=process.pk, state=state)
    return wait_until(actions.first, 60, f"an action of {process} to be {state}")


def await_output(part, text):
    wait_until(lambda: text in part.output, 60, f'{part.name} to say "{text}"')


def worker_pids(**where):
    return set(Worker.objects.filter(pid__isnull=False, **where).values_list("pid", flat=True))
