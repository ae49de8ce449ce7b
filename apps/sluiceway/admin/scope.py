"""What a request may reach: the client that its user is working in, and their permissions there."""

from contextlib import suppress

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from sluiceway.operations.access import Actor, rights

SESSION_KEY = "sluiceway_client"


def is_id(text: str) -> bool:
    """Whether text from an address is a number that both databases can look up."""
    return text.isdecimal() and len(text) < 19


def actor_of(request: HttpRequest) -> Actor:
    """Raises `PermissionDenied` for a user who belongs to no client."""
    known = vars(request)
    if "sluiceway_actor" not in known:
        try:
            known["sluiceway_actor"] = _choose(request)
        except PermissionDenied as refusal:
            known["sluiceway_actor"] = refusal
    actor: Actor | PermissionDenied = known["sluiceway_actor"]
    if isinstance(actor, PermissionDenied):
        raise actor
    return actor


def _choose(request: HttpRequest) -> Actor:
    if (chosen := request.session.get(SESSION_KEY)) is not None:
        with suppress(PermissionDenied):  # They may have been taken out of that client since.
            return Actor.for_user(request.user, chosen)
    return Actor.for_user(request.user)


def actor_or_none(request: HttpRequest) -> Actor | None:
    """For what the admin also asks while it draws the host's own pages, where nothing may be raised."""
    try:
        return actor_of(request)
    except PermissionDenied:
        return None


def groups_of(request: HttpRequest) -> set[str]:
    known = vars(request)
    if "sluiceway_groups" not in known:
        known["sluiceway_groups"] = set(actor_of(request).user.groups.values_list("name", flat=True))
    return set(known["sluiceway_groups"])


def may(request: HttpRequest, permission: str) -> bool:
    actor = actor_or_none(request)
    return bool(actor and permission in rights() and actor.may(permission))
