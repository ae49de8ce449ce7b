"""What is wrong with a definition, and where."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError

# Keys and list positions from the top of a definition down to one value.
Path = tuple[str | int, ...]

MAX_SHOWN = 50


@dataclass(frozen=True)
class Problem:
    path: Path
    message: str
    line: int | None = None
    subject: str = ""  # Such as: transition "nap", queue.

    def __str__(self) -> str:
        place = ", ".join(filter(None, [f"line {self.line}" if self.line else "", self.subject]))
        return f"{place[0].upper()}{place[1:]}: {self.message}" if place else self.message


class Refused(ValidationError):
    """A definition that cannot be deployed. It has one message for each problem."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(dict.fromkeys(problems), key=lambda problem: problem.line or 0)
        messages = [str(problem) for problem in self.problems[:MAX_SHOWN]]
        if len(self.problems) > MAX_SHOWN:
            messages.append("There are more problems. Correct these first.")
        super().__init__(messages)


def quoted(text: object, limit: int = 80) -> str:
    """A user's text for a message: on one line, and short."""
    line = " ".join(str(text)[: limit * 4].split())
    return f'"{line[:limit]}…"' if len(line) > limit else f'"{line}"'
