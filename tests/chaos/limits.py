"""What each queue type's limit may have been at any moment, going by the operator's own notes."""

from dataclasses import dataclass
from math import inf


@dataclass
class Setting:
    value: float
    asked_at: int = 0
    answered_at: float = inf


class Dial:
    """One bound on a queue type. A value may apply from when it is asked for until the next is answered."""

    def __init__(self, value):
        self.settings = [Setting(value)]

    def ask(self, value, now):
        self.settings.append(Setting(value, now))
        return self.settings[-1]

    def highest(self, since, until):
        highest = 0
        for setting in self.settings:
            if setting.asked_at > until:
                break
            highest = setting.value if setting.answered_at < since else max(highest, setting.value)
        return highest


class Limit:
    def __init__(self, workers, max_slots=inf, **_):
        self.workers, self.slots, self.stop = Dial(workers), Dial(max_slots), Dial(inf)

    def highest(self, since, until):
        return min(dial.highest(since, until) for dial in (self.workers, self.slots, self.stop))
