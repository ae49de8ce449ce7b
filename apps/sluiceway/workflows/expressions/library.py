"""The registers of filters and tests, and the one way in which they are applied."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from sluiceway.errors import did_you_mean
from sluiceway.workflows.expressions.values import Fault, Run, noun
from sluiceway.workflows.files.problems import quoted

Body = TypeVar("Body", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Function:
    label: str
    body: Callable[..., Any]
    signature: inspect.Signature
    takes: tuple[type, ...]  # Empty takes anything.
    instant: bool  # Its cost does not depend on the size of its subject, or it pays for itself.
    metered: bool  # Its first parameter is the run, since it can do more work than its subject's size.

    def check(self, count: int, keywords: list[str]) -> None:
        try:
            self.signature.bind(*[None] * (count + 1 + self.metered), **dict.fromkeys(keywords))
        except TypeError as error:
            raise Fault(f"The {self.label} is given wrong arguments: {error}.") from None

    def apply(self, run: Run, subject: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if self.takes and type(subject) not in self.takes:
            wanted = " or ".join(dict.fromkeys(noun(kind()) for kind in self.takes))
            raise Fault(f"The {self.label} takes {wanted}, not {noun(subject)}.")
        run.step()
        if not self.instant:
            run.step(len(subject) if type(subject) in (list, dict) else 0)
            for value in (subject, *args, *kwargs.values()):
                run.weigh(value)
        try:
            result = (
                self.body(run, subject, *args, **kwargs)
                if self.metered
                else self.body(subject, *args, **kwargs)
            )
        except Fault:
            raise
        except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
            raise Fault(f"The {self.label} failed: {str(error)[:200].rstrip('.')}.") from None
        return result if self.instant else run.weigh(result)


class Register(dict[str, Function]):
    def __init__(self, word: str) -> None:
        self.word = word

    def add(self, names: str, *takes: type, instant: bool = False) -> Callable[[Body], Body]:
        def register(body: Body) -> Body:
            signature = inspect.signature(body)
            metered = "run" in signature.parameters
            for name in names.split():
                self[name] = Function(f'{self.word} "{name}"', body, signature, takes, instant, metered)
            return body

        return register

    def find(self, name: Any) -> Function:
        if isinstance(name, str) and name in self:
            return self[name]
        hint = did_you_mean(str(name)[:80], self) or f" There are: {', '.join(sorted(self))}."
        raise Fault(f"There is no {self.word} {quoted(name)}.{hint}")


FILTERS = Register("filter")
TESTS = Register("test")
