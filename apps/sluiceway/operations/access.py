"""Who is acting, in which client, and what they may see and do there."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

from django.apps import apps
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model, Q, QuerySet
from knox.models import AuthToken

from sluiceway.errors import did_you_mean
from sluiceway.operations.hints import likely
from sluiceway.processes.models import Event, Order, Process
from sluiceway.queues.models import Client, Engine, Host, QueueType
from sluiceway.sql import chunks

M = TypeVar("M", bound=Model)
# What a bulk verb acts on: a queryset, one row or id, or any number of them.
Targets: TypeAlias = QuerySet[M] | M | int | Iterable[M | int]
# A client, its number or its name.
ClientChoice = Client | int | str | None

ENGINE_WIDE = (Engine, Host, Client)
# All that client 0 may do, besides what is engine-wide.
OVERSEER_MAY = {"view_queuetype", "export_queuetype", "start_queuetype", "stop_queuetype", "view_order"}
LARGEST_ID = 2**63 - 1


class Right(NamedTuple):
    model: type[Model]
    codename: str
    label: str

    @property
    def name(self) -> str:
        return f"{self.model._meta.app_label}.{self.codename}"


@cache
def rights() -> dict[str, Right]:
    """Every permission of Sluiceway's, by its codename."""
    found: dict[str, Right] = {}
    for model in apps.get_models():
        meta = model._meta
        if (meta.app_config.name.startswith("sluiceway.") and not meta.proxy) or model is AuthToken:
            standard = [
                (f"{verb}_{meta.model_name}", f"Can {verb} {meta.verbose_name}")
                for verb in meta.default_permissions
            ]
            found |= {code: Right(model, code, label) for code, label in [*standard, *meta.permissions]}
    return found


def several_clients() -> bool:
    """Whether there is a second client. Until there is, no page shows a sign of them."""
    return Client.objects.filter(number__gt=Client.FIRST).exists()


def clients_of(user: Any) -> QuerySet[Client]:
    """The clients that a user may work in. None stands for the system."""
    if user is None or (user.is_active and user.is_superuser):
        return Client.objects.all()
    if not user.is_active:
        return Client.objects.none()
    own = Client.objects.filter(members=user)
    return own if own.exists() or several_clients() else Client.objects.filter(number=Client.FIRST)


@dataclass(frozen=True, slots=True)
class Actor:
    """A user, or the system on behalf of a command or a program, working in one client."""

    client_id: int
    name: str  # For the audit trail.
    user: Any = None

    @classmethod
    def system(cls, client: ClientChoice = None, name: str = "system") -> "Actor":
        """Has every permission, since whoever runs code in the site has the database too."""
        if client is None or isinstance(client, Client):
            return cls(client.pk if client else Client.FIRST, name)
        clients = list(clients_of(None))
        if chosen := _choose(clients, client):
            return cls(chosen.pk, name)
        hint = did_you_mean(str(client), (known.name for known in clients))
        raise ValidationError({"client": f'There is no client "{client}".{hint or " Give its number."}'})

    @classmethod
    def for_user(cls, user: Any, client: ClientChoice = None) -> "Actor":
        """The user in the given client, or else in the first of theirs that owns anything."""
        clients = sorted(clients_of(user), key=lambda each: each.pk == Client.OVERSEER)
        if not clients:
            raise PermissionDenied("You are not a member of any client. Ask an administrator to add you.")
        if chosen := clients[0] if client is None else _choose(clients, client):
            return cls(chosen.pk, user.get_username(), user)
        yours = ", ".join(map(str, clients))
        raise PermissionDenied(f'You are not a member of a client "{client}". Yours are: {yours}.')

    @property
    def oversees(self) -> bool:
        return self.client_id == Client.OVERSEER

    @property
    def unrestricted(self) -> bool:
        return self.user is None or bool(self.user.is_active and self.user.is_superuser)

    def clients(self) -> QuerySet[Client]:
        return clients_of(self.user)

    def may(self, permission: str) -> bool:
        """`permission` is a codename such as "stop_queuetype", with or without its app's label."""
        return self._obstacle(permission) is None

    def require(self, permission: str) -> None:
        if obstacle := self._obstacle(permission):
            raise PermissionDenied(obstacle)

    def _obstacle(self, permission: str) -> str | None:
        right = rights()[permission.rpartition(".")[2]]
        if (
            self.oversees
            and right.codename not in OVERSEER_MAY
            and right.model not in (*ENGINE_WIDE, AuthToken)
        ):
            return "Client 0 only sees, starts and stops queues. Switch to the client that this belongs to."
        if self.user is not None and not self.user.has_perm(right.name):
            return f'You need the permission "{right.label}" ({right.name}). Ask an administrator for it.'
        return None

    def visible(self, rows: type[M] | QuerySet[M]) -> QuerySet[M]:
        """The rows that belong to the actor's client. Permissions are a separate matter: see `require`."""
        queryset = rows if isinstance(rows, QuerySet) else rows._default_manager.all()
        return queryset.filter(self._scope(queryset.model._meta.concrete_model or queryset.model))

    def _scope(self, model: type[Model]) -> Q:
        if model is Client:
            return Q(pk__in=self.clients())
        if model in ENGINE_WIDE:
            return Q()
        path = _path_to_client(model)
        if self.oversees and (model is QueueType or path == "queue_type__client"):
            return Q()
        if model in (Order, Event) and self.may("view_engine"):
            return Q(client=self.client_id) | Q(client=None)
        return likely(client=self.client_id) if model is Process else Q(**{path: self.client_id})

    def get(self, rows: type[M] | QuerySet[M], target: M | int) -> M:
        """One row, read afresh. Another client's does not exist, exactly as a missing one does not."""
        queryset = self.visible(rows)
        if row := queryset.filter(pk=id_of(target)).first():
            return row
        raise _missing(queryset.model, id_of(target))

    def ids(self, model: type[M], targets: Targets[M]) -> list[int]:
        """The targets' ids, in order. A queryset is narrowed to the client; a named stranger is an error."""
        if isinstance(targets, QuerySet):
            rows = self.visible(model).filter(pk__in=targets.values("pk"))
            return list(rows.order_by("pk").values_list("pk", flat=True))
        wanted = sorted({*map(id_of, [targets] if isinstance(targets, Model | int) else targets)})
        for chunk in chunks(wanted):
            rows = self.visible(model).filter(pk__in=[pk for pk in chunk if 0 <= pk <= LARGEST_ID])
            if strangers := set(chunk).difference(rows.values_list("pk", flat=True)):
                raise _missing(model, min(strangers))
        return wanted


def id_of(target: Model | int) -> int:
    return int(target.pk if isinstance(target, Model) else target)


def _missing(model: Any, pk: int) -> Exception:
    error: Exception = model.DoesNotExist(f"There is no {model._meta.verbose_name} {pk}.")
    return error


def _choose(clients: list[Client], choice: Client | int | str) -> Client | None:
    word = str(choice.pk if isinstance(choice, Client) else choice).strip()
    by_word = {client.name: client for client in clients} | {str(client.pk): client for client in clients}
    return by_word.get(word)


@cache
def _path_to_client(model: type[Model]) -> str:
    fields = {field.name for field in model._meta.concrete_fields}
    if "client" in fields:
        return "client"
    for owner in ("workflow", "process", "action", "queue_type"):
        if owner in fields:
            return f"{owner}__client"
    raise TypeError(f"{model.__name__} belongs to no client.")
