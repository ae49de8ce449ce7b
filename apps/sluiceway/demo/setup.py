"""Installing the examples. Whatever exists already is left as its owner has made it."""

import json
import socket
from datetime import time
from importlib import import_module
from pathlib import Path
from secrets import token_urlsafe
from typing import Any

from django.contrib.auth.models import Group
from django.db import transaction

from sluiceway.demo import files
from sluiceway.operations import calendars, queue_types, secrets, windows, workflows
from sluiceway.operations.access import Actor
from sluiceway.queues.models import Calendar, Client, QueueType
from sluiceway.workflows.models import Secret, Workflow

TIME_ZONE = "Europe/Berlin"
AUTHOR = "demo"
# As `shop-orders.yaml` has them.
CARRIER_PORT = 8471
TOKEN = "demo_carrier_token"

QUEUE_TYPES: dict[str, dict[str, Any]] = {
    "sleep": {"workers": 2},
    "erp": {"workers": 1, "exclusive": True},
    # Under the carrier's own 100, since requests that start evenly may arrive in a bunch.
    "carrier": {"workers": 2, "rate_limit": "90/1s"},
    "billing": {"workers": 2, "max_slots": 0, "timezone": TIME_ZONE},
    "images": {"workers": 2, "execution_priority": "fair"},
}

# Inside the package once installed, and at the top of a checkout.
_PACKAGE = Path(__file__).parents[1]
EXAMPLES = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parents[1] / "examples"


def install(port: int = CARRIER_PORT) -> None:
    """The carrier gets another port if this one is taken."""
    actor = Actor.system(name=AUTHOR)
    files.folder().mkdir(mode=0o700, exist_ok=True)
    import_module("sluiceway.demo.tasks")
    before = carrier_account() if _account_file().exists() else {}
    token = before.get("token") or token_urlsafe()
    account = {"port": _free(before.get("port", port)), "token": token}
    with transaction.atomic():
        _add_queue_types(actor)
        Group.objects.get_or_create(name="Order approvers")
        if not (before and actor.visible(Secret).filter(name=TOKEN).exists()):
            secrets.put(actor, TOKEN, token)
        present = set(actor.visible(Workflow).values_list("name", flat=True))
        if account != before and "shop-orders" in own_workflows():
            present.discard("shop-orders")
        for path in sorted(EXAMPLES.glob("*.yaml")):
            if path.stem not in present:
                text = path.read_text("utf-8").replace(f":{CARRIER_PORT}/", f":{account['port']}/")
                workflows.import_file(actor, text)
    _account_file().write_text(json.dumps(account))


def own_workflows() -> set[str]:
    """Those that the demo created. It neither replaces nor starts somebody else's of the same name."""
    own = Workflow.objects.filter(client=Client.FIRST, versions__number=1, versions__deployed_by=AUTHOR)
    return set(own.values_list("name", flat=True))


def carrier_account() -> dict[str, Any]:
    """The carrier's `port`, and the `token` that it accepts."""
    return dict(json.loads(_account_file().read_text()))


def _account_file() -> Path:
    return files.folder() / "carrier.json"


def _free(port: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", port)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        if not port:
            raise
        return _free(0)


def _add_queue_types(actor: Actor) -> None:
    # Monday to Saturday, as German law counts them.
    days = actor.visible(Calendar).filter(name="Business days").first() or calendars.create(
        actor, name="Business days", weekdays="123456", country="DE"
    )
    for name, values in QUEUE_TYPES.items():
        if not actor.visible(QueueType).filter(name__iexact=name).exists():
            queue_type = queue_types.create(actor, name=name, **values)
            if name == "billing":
                windows.replace(actor, queue_type, [{"opens": time(22), "closes": time(4), "calendar": days}])
