"""Further lists of the same rows. The admin gives a place in its menu only to a model."""

from sluiceway.processes.models.action import Action
from sluiceway.processes.models.order import Event
from sluiceway.processes.models.process import Process
from sluiceway.queues.models import QueueType


class Overview(Process):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "overview"
        # The stock menu is sorted by this name. The space, which no browser shows, puts it first.
        verbose_name_plural = " Overview"


class QueueProcessor(Process):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "process"
        verbose_name_plural = "Queue Processor"


class NeedsAttention(Process):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "process"
        verbose_name_plural = "needs attention"


class Monitor(Action):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "action"
        verbose_name_plural = "monitor"


class Approval(Action):
    class Meta:
        proxy = True
        default_permissions = ()


class WhatIf(QueueType):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = "what if"


class Report(Event):
    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "line"
        verbose_name_plural = "report"
