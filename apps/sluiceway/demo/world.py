"""The world outside the examples: customers, a carrier, a warehouse scanner and a usage meter."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from threading import Thread
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.db import DatabaseError, connections

import sluiceway
from sluiceway.demo import billing, files, images, setup, shop
from sluiceway.demo.carrier import Carrier
from sluiceway.processes.models import Action
from sluiceway.queues.models import Client, QueueType
from sluiceway.states import ActionState
from sluiceway.stopping import stop_on_signals

PACE = 2  # Seconds between the scanner's rounds.

logger = logging.getLogger(__name__)


def run() -> None:
    stopping = stop_on_signals(lambda: None)
    with Carrier(**setup.carrier_account()) as carrier:
        Thread(target=carrier.serve_forever, daemon=True).start()
        own = setup.own_workflows()
        for name in filter(own.__contains__, _OPENINGS):
            try:
                _OPENINGS[name]()
            except ValidationError as error:  # Somebody has edited the example.
                logger.warning('The demo cannot start "%s": %s', name, " ".join(error.messages))
        while not stopping.wait(PACE):
            try:
                if "shop-orders" in own:
                    _scan_parcels()
            except DatabaseError as error:
                logger.warning("The demo's scanner waits for the database: %s", error)
                connections.close_all()
            if not billing.usage_file(_today()).exists():
                billing.deliver_usage(_today())
        carrier.shutdown()


def _today() -> str:
    return datetime.now(ZoneInfo(setup.TIME_ZONE)).date().isoformat()


def _place_orders() -> None:
    batch = f"{datetime.now():%y%m%d%H%M%S}"
    orders = [shop.make_order(batch, position) for position in range(1, 21)]
    sluiceway.start_many("shop-orders", orders, keys=[order["number"] for order in orders])


def _bring_images() -> None:
    for customer, count, unreadable in [("studio", 300, (7, 150)), ("walk-in", 1, ())]:
        folder = files.folder() / "images" / customer
        images.make_images(folder, count, unreadable)
        sluiceway.start("image-conversion", {"customer": customer, "folder": str(folder)})


def _bill_by_day() -> None:
    """Its own queue type opens only at night, so this one run is moved. No schedule bills that day."""
    day = "2000-01-03"
    billing.deliver_usage(day)
    default = QueueType.objects.get(client=Client.FIRST, is_default=True).name
    sluiceway.start("nightly-billing", {"day": day}, queues=dict.fromkeys(("usage", "bill", "post"), default))


_OPENINGS: dict[str, Callable[[], object]] = {
    "loopsleep": lambda: sluiceway.start("loopsleep"),
    "shop-orders": _place_orders,
    "image-conversion": _bring_images,
    "nightly-billing": _bill_by_day,
}


def _scan_parcels() -> None:
    waiting = Action.objects.filter(
        client=Client.FIRST,
        state=ActionState.SLEEPING,
        awaited="scanned",
        process__workflow__name="shop-orders",
    )
    for process_id in waiting.order_by("pk").values_list("process", flat=True)[:5]:
        with suppress(ValidationError):  # It has been cancelled meanwhile.
            sluiceway.signal(process_id, "scanned", {"dock": process_id % 4 + 1}, id="scanner")
