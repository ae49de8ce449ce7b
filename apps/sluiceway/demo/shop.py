"""The task of `shop-orders`, and orders to feed it."""

import fcntl
import time
from random import Random
from typing import Any

import sluiceway
from sluiceway.demo import files

WRITE_SECONDS = 0.003


@sluiceway.task
def write_to_erp(number: str, total: float) -> dict[str, str]:
    """The stand-in for an ERP that allows one writer. It turns a second one away."""
    with (files.folder() / "erp.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise sluiceway.Fail("The ERP has a writer already.") from None
        began = time.time()
        time.sleep(WRITE_SECONDS)
        files.note("erp", number=number, total=total, began=began, ended=time.time())
    return {"voucher": f"V-{number}"}


def make_order(prefix: str, position: int) -> dict[str, Any]:
    """One order in ten is large enough to need an approval."""
    random = Random(position)
    return {
        "number": f"{prefix}-{position:04}",
        "email": f"customer{position}@example.com",
        "total": round(random.uniform(1000, 5000) if position % 10 == 5 else random.uniform(10, 400), 2),
        "parcels": [{"grams": random.randrange(100, 9000)} for _ in range(random.choice([1, 1, 1, 2, 3]))],
    }
