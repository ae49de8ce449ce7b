import pytest
from django.db import connection

import sluiceway
from sluiceway import sql
from sluiceway.dispatcher.lease import Lease
from sluiceway.operations import workflows
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Process


@pytest.mark.postgres_only
def test_a_tick_finds_the_rows_that_it_updates_by_key_while_the_table_is_small(db):
    workflows.import_file(Actor.system(), b"{name: one, transitions: [{name: a, call: tests.tasks.nothing}]}")
    sluiceway.start_many("one", [{}] * 500)
    assert Lease().acquire()
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {Process._meta.db_table}")

    plan = sql.fetch(f"EXPLAIN {sql.Update(Process, 'id state').statement}", ['[[1, "ready"]]'])

    assert any("Index Cond: (id =" in line for (line,) in plan), plan
