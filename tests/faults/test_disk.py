"""A disk that fills up under a running engine."""

import json
import sqlite3
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from tests.faults.scene import all_succeed, await_output
from tests.harness import wait_until

WORKFLOW = """
name: note
transitions:
  - name: each
    for_each: "{{ input.items }}"
    script: cd "$1"; echo "$2" | tee -a book; while [ ! -e released ]; do sleep 0.02; done
    args: ["{{ input.folder }}", "{{ item }}"]
    output: text
"""


@pytest.fixture
def small_disk(standalone):
    standalone.home.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "none", standalone.home]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("This user may not mount a tmpfs.")
    yield standalone.home
    subprocess.run(["umount", "--lazy", standalone.home], check=True)


def test_a_full_disk_is_named_and_the_work_goes_on_when_there_is_room(standalone, small_disk):
    book, filler = standalone.folder / "book", small_disk / "filler"
    up = standalone.up()
    standalone.run("workflow", "import", "-", typed=WORKFLOW)
    given = {"folder": str(standalone.folder), "items": list(range(20))}
    standalone.run("process", "start", "note", "--input", json.dumps(given))
    wait_until(book.exists)
    # A write-ahead log that has grown is written over in place, and would need no room.
    with closing(sqlite3.connect(small_disk / "sluiceway.sqlite3", timeout=20)) as database:
        wait_until(lambda: not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
    with suppress(OSError):
        filler.write_bytes(bytes(16 << 20))
    (standalone.folder / "released").touch()

    up.wait_for("cannot use the database: database or disk is full")
    refusal = standalone.run("process", "start", "note", "--input", '{"items": []}', status=1).stderr
    assert "disk is full" in refusal
    filler.unlink()

    standalone.run("process", "wait", 1)
    assert sorted(map(int, book.read_text().split())) == list(range(20))
    assert up.output.count("The dispatcher cannot use") == 1
    assert "Traceback" not in up.output + refusal


def test_writes_that_fail_lose_no_result(scene, book, cluster):
    """A limit on the size of files needs no right to mount anything. The dispatcher's log stays below it."""
    dispatcher, _ = cluster.start()
    scene.hold("held")
    process = psutil.Process(dispatcher.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (4000, usual[1]))
    scene.release()
    names = scene.start_many("meanwhile", 20)
    await_output(dispatcher, "cannot use the database")
    process.rlimit(psutil.RLIMIT_FSIZE, usual)

    assert all_succeed()
    assert book.has_each_once(["held", *names])
