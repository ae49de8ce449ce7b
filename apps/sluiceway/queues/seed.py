"""The rows that every installation has from its first migration on."""

from typing import Any

from django.db import connection

from sluiceway.queues.models import Client, Engine, Leadership


def seed(using: str = "default", **_: Any) -> None:
    if using != connection.alias or Engine._meta.db_table not in connection.introspection.table_names():
        return
    Leadership.objects.get_or_create(pk=1)
    _engine, new = Engine.objects.get_or_create(pk=1)
    if new:
        Client.objects.create(number=Client.OVERSEER, name="All clients")
        Client.objects.create(number=Client.FIRST, name="Main")
