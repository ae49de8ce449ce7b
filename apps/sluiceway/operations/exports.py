"""CSV of queue types, processes and actions. It streams, and a spreadsheet reads no cell as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from sluiceway.operations import live, report
from sluiceway.operations.access import Actor, several_clients
from sluiceway.processes.models import Action, Process
from sluiceway.queues.models import QueueType
from sluiceway.states import Priority

BATCH = 2000
LONGEST_CELL = 32_000  # Excel breaks a row whose cell passes 32,767 characters.
# With their full-width forms, which Excel reads alike in East Asian locales.
FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# LibreOffice, and Excel in much of Europe, also begin a new cell after a semicolon or a tab.
_INNER_FORMULA = re.compile(
    f"""(?:(?<=;)|(?<=.\t))(?=[ "]*+[{re.escape("".join(FORMULA_STARTS))}])""", re.DOTALL
)

PROCESS_COLUMNS = {
    "ID": "pk",
    "Workflow": "workflow__name",
    "Version": "version__number",
    "Key": "key",
    "State": "state",
    "Priority": "priority",
    "Started by": "started_by",
    "Created (UTC)": "created_at",
    "Started (UTC)": "started_at",
    "Finished (UTC)": "finished_at",
    "Error": "error",
}
ACTION_COLUMNS = {
    "ID": "pk",
    "Process": "process",
    "Workflow": "version__workflow__name",
    "Transition": "transition",
    "Index": "index",
    "Queue type": "queue_type__name",
    "Key": "key",
    "State": "state",
    "Priority": "priority",
    "Attempt": "attempt",
    "Worker": "worker",
    "Executable (UTC)": "executable_at",
    "Started (UTC)": "started_at",
    "Finished (UTC)": "finished_at",
    "Error": "error",
}


def queue_types(actor: Actor, rows: QuerySet[QueueType] | None = None) -> Iterator[str]:
    """The queue list's columns, for these rows in their order."""
    actor.require("export_queuetype")
    listed = list(actor.visible(QueueType if rows is None else rows))
    states = live.states(listed)
    header = ["Name", "Status", "Workers", "Priority", "Max. slots", "Used slots", "Hold", "Waiting"]
    header += ["Consider ERT", "ID", "Client"]
    table = [
        (
            *(row.name, state.status.label, row.workers, state.priority, state.max_slots),
            *(state.used_slots, state.hold, state.waiting, row.consider_ert, row.pk, row.client_id),
        )
        for row, state in zip(listed, states.values(), strict=True)
    ]
    width = len(header) if actor.oversees and several_clients() else -1
    report.record(actor, "export", f"Exported {report.count(len(table), 'queue type')}.")
    return _csv(header[:width], (row[:width] for row in table))


def processes(actor: Actor, rows: QuerySet[Process] | None = None) -> Iterator[str]:
    return _export(actor, Process.objects.all() if rows is None else rows, PROCESS_COLUMNS)


def actions(actor: Actor, rows: QuerySet[Action] | None = None) -> Iterator[str]:
    return _export(actor, Action.objects.filter(superseded=0) if rows is None else rows, ACTION_COLUMNS)


def response(text: Iterable[str], name: str) -> StreamingHttpResponse:
    """A download, named as in "processes-2027-01-31.csv"."""
    disposition = content_disposition_header(True, f"{name}-{timezone.localdate()}.csv")
    return StreamingHttpResponse(
        text, content_type="text/csv; charset=utf-8", headers={"Content-Disposition": disposition}
    )


def _export(actor: Actor, rows: QuerySet[Any], columns: dict[str, str]) -> Iterator[str]:
    actor.require("export_process")
    report.record(actor, "export", f"Exported {rows.model._meta.verbose_name_plural}.")
    rows = actor.visible(rows if rows.ordered else rows.order_by("pk")).prefetch_related(None)
    at, words = list(columns).index("Priority"), dict(Priority.choices())
    values = rows.values_list(*columns.values()).iterator(BATCH)
    return _csv(list(columns), ((*row[:at], words[row[at]], *row[at + 1 :]) for row in values))


def _csv(header: Sequence[str], rows: Iterator[Sequence[Any]]) -> Iterator[str]:
    # Without the byte-order mark, Excel reads UTF-8 as the system's code page.
    yield "\ufeff" + _lines([header])
    while text := _lines(islice(rows, BATCH)):
        yield text


def _lines(rows: Iterable[Sequence[Any]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_cell, row) for row in rows)
    return buffer.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        risky = value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r", "\n"))
        return ("'" if risky else "") + _INNER_FORMULA.sub("'", value[:LONGEST_CELL])[:LONGEST_CELL]
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None).isoformat(" ", "seconds")
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return value
