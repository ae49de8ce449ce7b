from sluiceway.queues.models.alert import Alert, Incident, Recipient
from sluiceway.queues.models.calendar import Calendar
from sluiceway.queues.models.client import Client
from sluiceway.queues.models.engine import Engine, Leadership, Setting, settings_changed
from sluiceway.queues.models.queue_type import QueueType, TimeWindow
from sluiceway.queues.models.worker import Host, Worker

__all__ = [
    "Alert",
    "Calendar",
    "Client",
    "Engine",
    "Host",
    "Incident",
    "Leadership",
    "QueueType",
    "Recipient",
    "Setting",
    "TimeWindow",
    "Worker",
    "settings_changed",
]
