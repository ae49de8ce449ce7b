"""API tokens. Only their hashes are stored. A user manages their own, and a superuser everybody's."""

from datetime import timedelta
from typing import Any

from django.apps import apps
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from knox.models import AuthToken

from sluiceway.embedding import TokensConfig
from sluiceway.operations import checks, report
from sluiceway.operations.access import Actor

LIFETIME = timedelta(days=90)


def are_ours() -> bool:
    """False in a project that has installed Knox for itself."""
    return isinstance(apps.get_app_config("knox"), TokensConfig)


def create(actor: Actor, user: Any, lifetime: timedelta = LIFETIME) -> tuple[AuthToken, str]:
    """The token's row, and the token itself, which can never be read again."""
    actor.require("add_authtoken")
    if user != actor.user and not actor.unrestricted:
        raise PermissionDenied("Only a superuser may create a token for somebody else. Create your own.")
    if not user.is_active:
        raise ValidationError({"user": f'The user "{user.get_username()}" is inactive. Activate them first.'})
    checks.period(lifetime, "lifetime")
    with transaction.atomic():
        row, token = AuthToken.objects.create(user, lifetime)
        report.record(actor, "token", f"Created {_subject(row)}, valid until {row.expiry:%Y-%m-%d}.")
    return row, token


def visible(actor: Actor) -> QuerySet[AuthToken]:
    tokens: QuerySet[AuthToken] = AuthToken.objects.select_related("user")
    return tokens if actor.unrestricted else tokens.filter(user=actor.user)


def revoke(actor: Actor, token_key: str) -> None:
    """Revoke the token that begins with these characters, as `AuthToken.token_key` has them."""
    actor.require("delete_authtoken")
    with transaction.atomic():
        row = visible(actor).filter(token_key=checks.text(token_key, "token", 100)).first()
        if row is None:
            raise AuthToken.DoesNotExist(f"There is no token {token_key}.")
        report.record(actor, "token", f"Revoked {_subject(row)}.")
        row.delete()


def _subject(row: AuthToken) -> str:
    return f'the API token {row.token_key[:6]}... of "{row.user.get_username()}"'
