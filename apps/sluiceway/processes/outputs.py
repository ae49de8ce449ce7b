"""What a process's transitions gave, as expressions and callers see it."""

from collections.abc import Iterable
from typing import Any

from sluiceway.processes.models import Action, Process
from sluiceway.processes.tally import Tally, unpack
from sluiceway.states import SETTLED, ActionState


def outputs_of(processes: Iterable[Process]) -> dict[int, dict[str, Any]]:
    """Each process's outputs by transition, in one query."""
    return read_outputs({process.pk: unpack(process.steps) for process in processes})


def read_outputs(tallies: dict[int, dict[str, Tally]], only: str | None = None) -> dict[int, dict[str, Any]]:
    """A loop gives a list in item order. What was skipped or failed is None; the unsettled are absent."""
    outputs: dict[int, dict[str, Any]] = {
        process_id: {
            name: [None] * tally.total if tally.loop else None
            for name, tally in steps.items()
            if tally.state in SETTLED and only in (None, name)
        }
        for process_id, steps in tallies.items()
    }
    actions = Action.objects.filter(process__in=outputs, superseded=0, output__isnull=False)
    if only is not None:
        actions = actions.filter(transition=only)
    for process_id, name, index, state, output in actions.values_list(
        "process", "transition", "index", "state", "output"
    ):
        if state != ActionState.SUCCEEDED or name not in outputs[process_id]:
            continue
        if index is None:
            outputs[process_id][name] = output
        else:
            outputs[process_id][name][index] = output
    return outputs


def read_errors(process_id: int, name: str, tally: Tally) -> Any:
    """A plain transition's error message or None; for a loop, {"index", "error"} for each failed item."""
    rows = Action.objects.filter(process=process_id, superseded=0, transition=name)
    failed = [
        {"index": index, "error": error}
        for index, state, error in (
            rows.order_by("index").values_list("index", "state", "error") if tally.failed else ()
        )
        if state == ActionState.FAILED
    ]
    if tally.loop:
        return failed
    return failed[0]["error"] if failed else None
