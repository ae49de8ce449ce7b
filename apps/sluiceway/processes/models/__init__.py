from sluiceway.processes.models.action import Action, Attempt, LogChunk
from sluiceway.processes.models.lists import (
    Approval,
    Monitor,
    NeedsAttention,
    Overview,
    QueueProcessor,
    Report,
    WhatIf,
)
from sluiceway.processes.models.measurements import RecentStart, Runtime, Traffic
from sluiceway.processes.models.order import Event, Order
from sluiceway.processes.models.process import Process
from sluiceway.processes.models.signal import Signal

__all__ = [
    "Action",
    "Approval",
    "Attempt",
    "Event",
    "LogChunk",
    "Monitor",
    "NeedsAttention",
    "Order",
    "Overview",
    "Process",
    "QueueProcessor",
    "RecentStart",
    "Report",
    "Runtime",
    "Signal",
    "Traffic",
    "WhatIf",
]
