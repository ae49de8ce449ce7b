"""Tasks for the tests' workflows. Every worker and every test process imports this module."""

import json
import logging
import os
import signal
import sys
import time
from pathlib import Path

from django.db import connection

import sluiceway


@sluiceway.task
def nothing():
    pass


@sluiceway.task
def echo(value=None):
    return value


@sluiceway.task
def fail(message="boom", unless=False, until_attempt=None, for_good=False):
    if unless or (until_attempt and sluiceway.current().attempt >= until_attempt):
        return "fine"
    raise (sluiceway.Fail if for_good else RuntimeError)(message)


@sluiceway.task
def record(book, name="", seconds=0, wait_for=None, die=False):
    """Write its own start and end to a file, so that tests need not take the engine's word for them."""

    def write(what):
        line = {"what": what, "name": name, "at": time.time(), "pid": os.getpid()}
        with open(book, "a") as file:
            file.write(json.dumps({**line, "attempt": sluiceway.current().attempt}) + "\n")

    write("start")
    if die:
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(seconds)
    while wait_for and not Path(wait_for).exists():
        time.sleep(0.01)
    write("end")
    return name


@sluiceway.task
def narrate(wait_for):
    logging.getLogger(__name__).info("begun")
    for done in range(1001):
        sluiceway.current().progress(done, 2000, "half")
    while not Path(wait_for).exists():
        time.sleep(0.01)
    sluiceway.current().progress(2000, 2000)
    print("ended")


@sluiceway.task
def leak():
    token = sluiceway.current().secrets["token"]
    print(token[:7], end="", flush=True)
    print(token[7:])
    logging.error(token)
    raise ValueError(token)


_hoard = []


@sluiceway.task
def hoard(megabytes):
    _hoard.append(b"x" * (megabytes << 20))
    return os.getpid()


@sluiceway.task
def version_of_changing():
    return sys.modules["changing"].VERSION


@sluiceway.task
def database_backend(meet_in):
    """The PostgreSQL process that serves this worker. It waits for a second worker to ask too."""
    Path(meet_in, str(os.getpid())).mkdir(parents=True)
    while len(os.listdir(meet_in)) < 2:
        time.sleep(0.01)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchone()[0]


@sluiceway.task
def unstorable(kind):
    return {"nul": "a\0b", "nan": float("nan"), "surrogate": "\ud800", "object": object()}[kind]


@sluiceway.task
def leak_named(secret):
    value = sluiceway.current().secrets[secret]
    print(value[:5], end="", flush=True)
    print(value[5:])
    raise ValueError(value)
