"""What commands print. Users' text is shown as text: never as markup, never as a terminal's escapes."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import OutputWrapper
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone
from rich.console import Console
from rich.table import Table
from rich.text import Text

Row = Mapping[str, Any]
ShowProgress = Callable[[int, int | None], None]

# Control characters but tab and newline, those that reverse the direction of text, and surrogates.
_UNPRINTABLE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_CELL = 300
_ROOMY_WIDTH, _UNBOUNDED_WIDTH = 100, 100_000
_HEADINGS = {"id": "ID", "pid": "PID", "consider_ert": "Consider ERT", "booked_vcores": "Booked vCores"}
_COLOURS = {
    **dict.fromkeys(["start", "succeeded"], "green"),
    **dict.fromkeys(["stop", "failed", "interrupted"], "red"),
    **dict.fromkeys(["no_slots", "held", "waiting", "queued"], "yellow"),
    "running": "cyan",
}


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


class Output:
    def __init__(self, stdout: OutputWrapper, stderr: OutputWrapper, options: Row) -> None:
        self.as_json = bool(options.get("json"))
        self._stdout, self._stderr, self._options = stdout, stderr, options

    def say(self, message: str) -> None:
        """A remark, which verbosity 0 and --json leave out."""
        if self._options["verbosity"] and not self.as_json:
            self._stdout.write(printable(message))

    def json(self, value: Any) -> None:
        self._stdout.write(json.dumps(value, cls=DjangoJSONEncoder, indent=2))

    def table(self, rows: Iterable[Row], columns: str = "", empty: str = "") -> None:
        """With --json every field of the rows is printed, whatever the columns."""
        rows = list(rows)
        if self.as_json:
            self.json(rows)
        elif rows:
            names = columns.split() or list(rows[0])
            table = Table(box=None, pad_edge=False)
            for name in names:
                numbers = all(type(row[name]) is int or row[name] is None for row in rows)
                heading = _heading(name)
                table.add_column(
                    heading,
                    justify="right" if numbers else "left",
                    overflow="fold",
                    min_width=max(map(len, heading.split())),
                )
            for row in rows:
                table.add_row(*(_cell(name, row[name]) for name in names))
            self._print(table)
        elif empty:
            self.say(empty)

    def fields(self, row: Row) -> None:
        """One subject, a line for each field that has a value."""
        if self.as_json:
            return self.json(row)
        table = Table(box=None, pad_edge=False, show_header=False)
        table.add_column(style="bold")
        table.add_column(overflow="fold")
        for name, value in row.items():
            if value not in (None, "", {}, []):
                table.add_row(_heading(name), _cell(name, value))
        return self._print(table)

    def export(self, pieces: Iterable[str], path: str | None) -> None:
        """A document, exactly as given, to a file or else to standard output."""
        if path is None:
            for piece in pieces:
                self._stdout.write(piece, ending="")
            return
        try:
            with open(path, "w", encoding="utf-8", newline="") as file, self.progress("Lines") as show:
                lines = 0
                for piece in pieces:
                    file.write(piece)
                    show(lines := lines + piece.count("\n"), None)
        except OSError as error:
            raise ValidationError(f"{path} cannot be written: {error.strerror}.") from None
        self.say(f"Wrote {path}.")

    @contextmanager
    def progress(self, label: str) -> Iterator[ShowProgress]:
        """A bar on a terminal, from the first report on. Elsewhere nothing is shown."""
        if not (self._stderr.isatty() and self._options["verbosity"]):
            yield lambda done, total: None
            return
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
        )
        bar = Progress(*columns, console=Console(stderr=True), transient=True)
        task = bar.add_task(printable(label), total=None)

        def show(done: int, total: int | None) -> None:
            bar.update(task, completed=done, total=total)
            bar.start()

        try:
            yield show
        finally:
            bar.stop()

    def _print(self, table: Table) -> None:
        terminal = self._stdout.isatty()
        console = Console(
            # In a pipe a row stays on one line, for grep.
            width=None if terminal else _UNBOUNDED_WIDTH,
            force_terminal=not self._options["no_color"] and (terminal or self._options["force_color"]),
        )
        table.collapse_padding = console.width < _ROOMY_WIDTH
        with console.capture() as captured:
            console.print(table, crop=False)
        self._stdout.write("\n".join(line.rstrip() for line in captured.get().splitlines()))


def _heading(name: str) -> str:
    return _HEADINGS.get(name) or name.removesuffix("_at").replace("_", " ").capitalize()


def _cell(name: str, value: Any) -> Text:
    text = " ".join(printable(_spell(value)[: _LONGEST_CELL + 1]).split("\n"))
    if len(text) > _LONGEST_CELL:
        text = f"{text[:_LONGEST_CELL]}..."
    return Text(text, _COLOURS.get(text, "") if name in ("state", "status") else "")


def _spell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False)
    return str(value)
