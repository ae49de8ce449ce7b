"""The words that the models, the policy and every interface share. No Django here."""

from enum import IntEnum, StrEnum


class Word(StrEnum):
    @classmethod
    def choices(cls) -> list[tuple[str, str]]:
        return [(word.value, word.value.replace("_", " ").capitalize()) for word in cls]


class ProcessState(Word):
    QUEUED = "queued"
    READY = "ready"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"
    REMOVED = "removed"


ADMITTED = (ProcessState.READY, ProcessState.RUNNING)
LIVE_PROCESS = (ProcessState.QUEUED, *ADMITTED)
RETRYABLE_PROCESS = (ProcessState.FAILED, ProcessState.INTERRUPTED)
ENDED_PROCESS = (ProcessState.SUCCEEDED, ProcessState.CANCELLED, ProcessState.REMOVED)


class ActionState(Word):
    WAITING = "waiting"
    HELD = "held"
    READY = "ready"
    RUNNING = "running"
    SLEEPING = "sleeping"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"


IN_FLIGHT = (ActionState.READY, ActionState.RUNNING)
LIVE_ACTION = (ActionState.WAITING, ActionState.HELD, *IN_FLIGHT, ActionState.SLEEPING)
RETRYABLE_ACTION = (ActionState.FAILED, ActionState.INTERRUPTED)


class StepState(Word):
    """How far one transition of one process has come. One that is not yet decided has no state."""

    ACTIVE = "active"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SKIPPED = "skipped"
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"
    BLOCKED = "blocked"  # It never ran, because a failure passed down to it.
    KEPT = "kept"  # It succeeded in an earlier version, and settles when what now comes before it has.


SETTLED = frozenset({StepState.SUCCEEDED, StepState.FAILED, StepState.SKIPPED, StepState.BLOCKED})


class Sleep(Word):
    """What a sleeping action waits for."""

    DELAY = "delay"
    RETRY = "retry"
    UNTIL = "until"
    SIGNAL = "signal"
    APPROVAL = "approval"
    CHILD = "child"
    PLACE = "place"  # Its process has to be admitted again, or get its place under the process limit back.
    TURN = "turn"  # It was retried, in a loop that runs only `max_parallel` items at once.


# While all of its actions sleep in one of these ways, a process does not count against the process limit.
IDLE_SLEEP = frozenset({Sleep.DELAY, Sleep.RETRY, Sleep.UNTIL, Sleep.SIGNAL, Sleep.APPROVAL})
TIMED_SLEEP = (Sleep.DELAY, Sleep.RETRY, Sleep.UNTIL)  # They end by the clock, or by Run now.


class Place(Word):
    """A process's standing under the process limit."""

    NONE = "none"
    TAKEN = "taken"
    WANTED = "wanted"


class Entry(Word):
    """How a process came in. All but the first skip the process limit."""

    NORMAL = "normal"
    SERVICE = "service"
    SEQUENCE = "sequence"
    CHILD = "child"


class ExecutionPriority(Word):
    OLDEST_ACTION = "oldest_action"
    OLDEST_PROCESS = "oldest_process"
    FAIR = "fair"


class Outcome(Word):
    """What a transition needs of those that it comes after."""

    SUCCESS = "success"
    NOT_FAILED = "not_failed"
    FAILURE = "failure"
    ANY = "any"


class Kind(Word):
    CALL = "call"
    COMMAND = "command"
    SCRIPT = "script"
    HTTP = "http"
    EMAIL = "email"
    COPY = "copy"
    WORKFLOW = "workflow"
    DELAY = "delay"
    SIGNAL = "signal"
    APPROVAL = "approval"


# The dispatcher carries these out itself: they take no worker and no slot.
SLEEPING_KINDS = frozenset({Kind.WORKFLOW, Kind.DELAY, Kind.SIGNAL, Kind.APPROVAL})


class Priority(IntEnum):
    """A process's priority. The lower number goes first."""

    REAL_TIME = 0
    HIGH = 1
    MEDIUM = 2
    LOW = 3

    @property
    def word(self) -> str:
        return self.name.lower()

    @classmethod
    def choices(cls) -> list[tuple[int, str]]:
        return [(level.value, level.word.replace("_", " ").title()) for level in cls]

    @classmethod
    def parse(cls, text: str) -> "Priority":
        """Read a priority, or one of its older names, whatever its case and spacing."""
        try:
            return _PRIORITY_NAMES["".join(filter(str.isalnum, str(text))).lower()]
        except KeyError:
            words = ", ".join(level.word for level in cls)
            raise ValueError(f'"{text}" is not a priority. Use one of: {words}.') from None


_PRIORITY_NAMES = {level.word.replace("_", ""): level for level in Priority} | {
    "realtimeprocessing": Priority.REAL_TIME,
    "immediate": Priority.REAL_TIME,
    "normal": Priority.LOW,
}
