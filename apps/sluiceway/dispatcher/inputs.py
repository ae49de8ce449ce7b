"""Checks an input against its workflow's schema inside a tick, where that must not take long."""

import signal
import threading
from typing import Any, NoReturn

from django.core.exceptions import ValidationError

from sluiceway.workflows.plan import Plan

MOST_SECONDS = 1.0


def check(plan: Plan, value: Any) -> None:
    """The cost of a schema cannot be known beforehand, so a timer on processor time cuts it short."""

    def give_up(*_: object) -> NoReturn:
        raise ValidationError(
            f'Checking the input against the schema of "{plan.name}" took more than {MOST_SECONDS:g} s. '
            "Pass less data, or simplify the schema."
        )

    # Signals reach only the main thread. Every dispatcher ticks in that; a rehearsal need not.
    if not plan.input_schema or threading.current_thread() is not threading.main_thread():
        plan.check_input(value)
        return
    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS)
    try:
        plan.check_input(value)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
