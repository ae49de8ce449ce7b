import logging
import multiprocessing
import os
import re
import subprocess
import sys
import tracemalloc
from threading import Event

import pytest
from django.db import OperationalError

from sluiceway.processes.logs import read_log
from sluiceway.processes.models import LogChunk
from sluiceway.workers.context import current
from sluiceway.workers.execution import warm_up
from sluiceway.workers.logs import flusher
from sluiceway.workers.logs.buffer import KEPT_AT_EACH_END, PIECE
from sluiceway.workers.logs.record import Record
from tests.harness import wait_until


def _so_far():
    return read_log(current().action_id, current().attempt)


@pytest.mark.both_databases
def test_a_log_can_be_followed_while_the_task_runs(transactional_db, call):
    def talk():
        print("première")
        position = wait_until(lambda: (log := _so_far()).text and log).position
        print("second\0")
        return wait_until(lambda: read_log(current().action_id, 1, after=position).text)

    attempt = call(talk)
    assert attempt.output == "second\ufffd\n"
    assert attempt.log == "première\nsecond\ufffd\n"


def test_a_chunk_that_was_stored_twice_is_read_once(db):
    for position, text in [(0, "é\n"), (0, "é\n"), (3, "b\n")]:
        LogChunk.objects.create(action_id=1, attempt=1, position=position, text=text)
    assert read_log(1, 1) == ("é\nb\n", 4)


def test_bytes_that_are_not_utf8_stay_readable(command):
    assert command("printf", "caf\\351 ok \\303\\251\\303").log == "caf\\xe9 ok é\\xc3"


def test_a_long_log_is_stored_whole_with_no_character_cut(call):
    text = "a" + "é€" * 200_000 + "\n"
    assert call(lambda: sys.stdout.write(text)).log == text


@pytest.mark.both_databases
def test_a_flood_on_both_streams_keeps_its_two_ends_in_flat_memory(transactional_db, script):
    size = 100_000_000
    tracemalloc.start()
    try:
        attempt = script(f"echo first; yes | head -c {size} & yes | head -c {size} >&2; wait; echo last")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    head, missing, tail = re.split(r"\n\[\.\.\. ([\d,]+) bytes left out \.\.\.\]\n", attempt.log)
    assert (head[:6], tail[-5:]) == ("first\n", "last\n")
    assert len(head) + int(missing.replace(",", "")) + len(tail) == 2 * size + 11
    assert [len(head), len(tail)] == pytest.approx([KEPT_AT_EACH_END] * 2, abs=PIECE)
    assert peak < 60_000_000


def test_programs_that_a_task_starts_write_to_its_log(call):
    def delegate():
        logging.getLogger("shop").info("one")
        subprocess.run(["echo", "two"], check=True)
        print("three")
        os.system("echo four >&2")
        child = multiprocessing.get_context("fork").Process(target=print, args=["five"])
        child.start()
        child.join()

    warm_up()
    assert call(delegate).log == "INFO shop: one\ntwo\nthree\nfour\nfive\n"


@pytest.mark.postgres_only
def test_an_action_outlasts_the_database_and_its_log_arrives_later(postgres_server, call):
    def talk():
        postgres_server.stop()
        print("x" * 3 * PIECE)
        return "done"

    attempt = call(talk)
    assert attempt.output == "done"
    postgres_server.start()
    wait_until(lambda: call(lambda: read_log(attempt.job.action_id, 1).text).output == "x" * 3 * PIECE)


def test_a_database_that_hangs_does_not_hold_the_action(transactional_db, call, monkeypatch):
    back, store = Event(), Record.store

    def hang_once(record):
        if not back.is_set():
            back.wait(60)
            raise OperationalError("The server closed the connection.")
        store(record)

    monkeypatch.setattr(Record, "store", hang_once)
    monkeypatch.setattr(flusher, "PATIENCE", 0.05)
    attempt = call(lambda: print("x" * 3 * PIECE))
    assert read_log(attempt.job.action_id, 1).text == ""
    back.set()
    wait_until(lambda: read_log(attempt.job.action_id, 1).text)
    assert attempt.log == "x" * 3 * PIECE + "\n"
