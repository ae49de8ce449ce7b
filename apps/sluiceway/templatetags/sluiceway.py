"""What the admin's templates need of `sluiceway.admin`."""

from typing import Any

from django import template
from django.template import RequestContext

from sluiceway.admin import display, paging
from sluiceway.admin.scope import actor_or_none, may
from sluiceway.broker import bell
from sluiceway.operations.access import several_clients
from sluiceway.queues.models import Engine

register = template.Library()

for function in (display.as_text, display.badge, display.link, display.look, display.moment, display.since):
    register.filter(function.__name__, function)
register.filter("spell_count", paging.spell_count)
register.filter("action_status", display.action_status)
register.simple_tag(display.meter)


@register.inclusion_tag("sluiceway/bar.html", takes_context=True)
def sluiceway_bar(context: RequestContext) -> dict[str, Any]:
    """The client switcher, and whatever holds up the whole engine or the whole client."""
    request = context.request
    if (actor := actor_or_none(request)) is None:
        return {}
    clients = list(actor.clients())
    informed = any(may(request, f"view_{name}") for name in ("queuetype", "workflow", "process", "engine"))
    return {
        "request": request,
        "csrf_token": context.get("csrf_token"),
        "clients": clients if several_clients() else [],
        "client": next(client for client in clients if client.pk == actor.client_id),
        "informed": informed,
        "disabled": Engine.get().workflows_disabled,
        "may_enable": may(request, "change_engine"),
        "no_dispatcher": informed and not bell.dispatcher_pulse(),
    }
