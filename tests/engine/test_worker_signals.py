import json

import sluiceway
from sluiceway.operations import workflows
from sluiceway.operations.access import Actor
from tests.harness import wait_until

WAIT = b"""
name: wait
transitions:
  - {name: a, call: tests.tasks.record, with: {book: "{{ input.book }}", wait_for: "{{ input.gate }}"}}
"""


def test_a_worker_that_is_told_to_stop_while_redis_is_away_finishes_its_action(
    cluster, redis_server, tmp_path
):
    book, gate = tmp_path / "book", tmp_path / "gate"
    workflows.import_file(Actor.system(), WAIT)
    _, supervisor = cluster.start()
    process = sluiceway.start("wait", {"book": str(book), "gate": str(gate)})
    pid = json.loads(wait_until(lambda: book.exists() and book.read_text()))["pid"]
    (worker,) = [each for each in supervisor.descendants() if each.pid == pid]

    redis_server.stop()
    worker.terminate()
    gate.touch()
    redis_server.start()

    assert [each.state for each in sluiceway.wait([process], timeout=30)] == ["succeeded"]
