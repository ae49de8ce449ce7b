"""The vCore budget, as the pages show it."""

from dataclasses import dataclass

from sluiceway.queues import budget
from sluiceway.queues.models import Engine


@dataclass(frozen=True)
class Budget:
    booked: int
    assigned: int

    @classmethod
    def now(cls) -> "Budget":
        engine = Engine.get()
        return cls(engine.booked_vcores, engine.assigned_workers)

    @property
    def most(self) -> int:
        return budget.max_workers(self.booked)

    @property
    def reserved(self) -> int:
        return budget.reserve(self.booked)

    @property
    def for_workers(self) -> int:
        return self.assigned * budget.VCORES_PER_WORKER

    @property
    def free(self) -> int:
        return max(0, self.booked - self.reserved - self.for_workers)

    def __str__(self) -> str:
        return (
            f"{self.booked} booked vCores allow {self.most} workers in all, and {self.assigned} are assigned."
        )
