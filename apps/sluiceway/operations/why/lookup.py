"""Finds, for each admitted process of a page, actions whose waits speak for it."""

from collections import Counter
from collections.abc import Mapping

from sluiceway import sql
from sluiceway.dispatcher.reads import ACTIONS
from sluiceway.operations.why.scene import Scene
from sluiceway.processes.tally import Tally

STEPS_ASKED = 5  # Of one process.


def first_waiting(scene: Scene, active: Mapping[int, dict[str, Tally]]) -> list[int]:
    """The id of one waiting action of each of these transitions that has one.

    A loop's items end roughly in their order, so the search begins behind as many as have ended, and
    does not read its way through them.
    """
    running = Counter((action.process.id, action.transition) for action in scene.running)
    wanted = [
        (pk, name, tallies[name].made - tallies[name].live if tallies[name].loop else -1)
        for pk, tallies in active.items()
        for name in [name for name in tallies if tallies[name].live > running[pk, name]][:STEPS_ASKED]
    ]
    if not wanted:
        return []
    first = (
        f"(SELECT id FROM {ACTIONS} {sql.using('sluiceway_action_once')} WHERE process_id = wanted.process "
        "AND superseded = 0 AND transition = wanted.name AND finished_at IS NULL AND state <> 'running' "
        'AND COALESCE("index", -1) {} wanted.ended ORDER BY COALESCE("index", -1) {} LIMIT 1)'
    )
    values = ", ".join(f"({pk:d}, ?, {ended:d})" for pk, _, ended in wanted)
    rows = sql.fetch(
        f"WITH wanted (process, name, ended) AS (VALUES {values}) "
        f"SELECT COALESCE({first.format('>=', 'ASC')}, {first.format('<', 'DESC')}) FROM wanted",
        [name for _, name, _ in wanted],
    )
    return [pk for (pk,) in rows if pk is not None]
