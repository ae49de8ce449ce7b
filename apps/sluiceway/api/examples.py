"""Example answers for the OpenAPI schema."""

from typing import Any

from sluiceway.api.resources.actions import ActionShape
from sluiceway.api.resources.engine import EngineShape
from sluiceway.api.resources.processes import ProcessShape
from sluiceway.api.resources.queue_types import QueueTypeShape
from sluiceway.api.verbs import OrderShape

BEGAN, ENDED = "2027-01-31T09:00:00.000000Z", "2027-01-31T09:00:02.500000Z"

PENDING_ORDER = {
    "id": 12,
    "verb": "stop_queue",
    "state": "pending",
    "outcome": "Stop Queue (order 12) is pending: the dispatcher has not come to it yet.",
    "done": 0,
    "refused": 0,
    "ordered_by": "admin",
    "ordered_at": BEGAN,
    "finished_at": None,
}
VALUES: dict[type, dict[str, Any]] = {
    OrderShape: PENDING_ORDER
    | {"state": "done", "outcome": 'Stopped queue type "labels".', "done": 1, "finished_at": ENDED},
    EngineShape: {
        "booked_vcores": 28,
        "process_limit": None,
        "workflows_disabled": False,
        "promote_after": "15m",
        "keep_finished": "30d",
        "max_workers": 6,
        "assigned_workers": 4,
        "queued": 0,
        "ready": 8,
        "running": 2,
    },
    QueueTypeShape: {
        "id": 2,
        "client": 1,
        "name": "labels",
        "is_default": False,
        "workers": 2,
        "execution_priority": "oldest_action",
        "max_slots": -1,
        "priority": 200,
        "consider_ert": False,
        "exclusive": False,
        "rate_limit": "10/5s",
        "max_per_key": None,
        "timezone": "UTC",
        "wait_alert_after": None,
        "status": "start",
        "limit": 2,
        "live_workers": 2,
        "used_slots": 2,
        "hold": 0,
        "waiting": 8,
        "in_force": {"max_slots": -1, "priority": 200, "modified": False, "until": None},
    },
    ProcessShape: {
        "id": 7,
        "workflow": "orders",
        "version": 3,
        "state": "running",
        "priority": "high",
        "key": "order-7",
        "outputs": {"book": {"document": 4711}},
        "error": "",
        "stopped": False,
        "needs_attention": False,
        "waits_for_slot": True,
        "parent": None,
        "started_by": "shop",
        "scheduled_for": None,
        "created_at": BEGAN,
        "admitted_at": BEGAN,
        "started_at": BEGAN,
        "finished_at": None,
        "waiting_reason": {
            "code": "slots_full",
            "message": 'label: The one slot of queue type "labels" is in use. 3 are ahead of it.',
            "action": 22,
            "place": {"ahead": 3, "exact": True},
            "holders": [{"process": 4, "action": 15, "name": "label of orders 4"}],
            "until": None,
            "release": {"verb": "ignore_queue", "target": 22},
        },
        "forecast": {"starts_at": BEGAN, "finishes_at": ENDED, "basis": "whole"},
        "forecast_unknown": None,
        "input": {"id": 7},
    },
    ActionShape: {
        "id": 21,
        "process": 7,
        "transition": "book",
        "index": None,
        "kind": "call",
        "queue_type": 1,
        "queue_type_name": "Default",
        "key": "",
        "priority": "high",
        "attempt": 1,
        "state": "succeeded",
        "worker": "host-1:4242",
        "error": "",
        "executable_at": BEGAN,
        "started_at": BEGAN,
        "finished_at": ENDED,
        "output": {"document": 4711},
        "progress": None,
        "sleep": "",
        "awaited": "",
        "wake_at": None,
        "waiting_reason": None,
        "input": {"with": {"id": 7}},
        "traceback": "",
        "earlier_attempts": [],
    },
}


def of(shape: Any, status: Any) -> dict[str, Any] | None:
    for kind, values in VALUES.items():
        if kind in shape.__mro__:
            chosen = PENDING_ORDER if kind is OrderShape and status == 202 else values
            return {name: chosen[name] for name in shape().fields}
    return None
