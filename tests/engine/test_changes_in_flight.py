import pytest

import sluiceway
from sluiceway.operations import queue_types, queues, workflows
from sluiceway.operations.access import Actor
from sluiceway.testing import Rehearsal

LOOP = b"""
name: loop
transitions:
  - {name: each, for_each: "{{ input.items }}", call: tests.tasks.nothing, queue: wide, estimate: 1ms}
"""


class Died(Exception):
    pass


@pytest.mark.both_databases
def test_a_lowered_limit_holds_though_the_dispatcher_dies_between_commit_and_publish(db, monkeypatch):
    actor = Actor.system()
    wide = queue_types.create(actor, name="wide", workers=3)
    workflows.import_file(actor, LOOP)

    def die(_gates):
        raise Died

    with Rehearsal() as rehearsal:
        rehearsal.look_ahead = 32
        sluiceway.start("loop", {"items": list(range(50))})
        rehearsal.tick()
        monkeypatch.setattr(rehearsal, "publish", die)
        with pytest.raises(Died):
            queues.modify(actor, wide, max_slots=1)
        monkeypatch.setattr(rehearsal, "tick", lambda: None)

        wide.refresh_from_db()
        assert wide.modified_max_slots == 1
        assert len(rehearsal.start()) <= 1

        monkeypatch.undo()
        rehearsal.restart()
        rehearsal.start()
        assert len(rehearsal.running) == 1


@pytest.mark.parametrize("change", [{"max_slots": 1}, {"execution_priority": "oldest_process"}], ids=str)
def test_an_action_whose_result_arrives_together_with_a_change_of_settings_runs_once(db, monkeypatch, change):
    actor = Actor.system()
    wide = queue_types.create(actor, name="wide", workers=3)
    workflows.import_file(actor, LOOP)

    with Rehearsal() as rehearsal:
        process = sluiceway.start("loop", {"items": [1, 2, 3]})
        rehearsal.tick()
        with monkeypatch.context() as unseen:
            unseen.setattr(rehearsal, "tick", lambda: None)
            rehearsal.run()
        queue_types.edit(actor, wide, **change)

        assert rehearsal.run_to_end(process).state == "succeeded"
        assert len(rehearsal.started) == 3
