from collections.abc import Collection

from cryptography.fernet import InvalidToken
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from sluiceway.data import storable
from sluiceway.errors import did_you_mean
from sluiceway.queues.models import Client
from sluiceway.workflows.encryption import cipher


class SecretUnavailable(LookupError):
    """A secret does not exist, or the site no longer has the key to it."""


class Secret(models.Model):
    """A value that workers may read and nobody else."""

    # Anything shorter turns up in ordinary text, where masking it would spoil outputs and give it away.
    SHORTEST = 4
    LONGEST = 16_384

    client = models.ForeignKey(Client, models.PROTECT, default=Client.FIRST, related_name="secrets")
    name = models.CharField(
        max_length=100,
        validators=[
            RegexValidator(
                r"\A[A-Za-z_][A-Za-z0-9_-]*\Z",
                '"%(value)s" cannot name a secret. Use letters, digits, _ and -, and start with a letter.',
            )
        ],
        help_text="Workflows use it by this name, as in {{ secrets.carrier_token }}.",
    )
    ciphertext = models.TextField(editable=False)
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["client", "name"], name="sluiceway_secret_name")]

    def __str__(self) -> str:
        return self.name

    def set_value(self, value: str) -> None:
        """Encrypt the value; `save()` stores it. A refusal never quotes it."""
        if not isinstance(value, str) or storable(value) != value:
            raise ValidationError({"value": "A secret is Unicode text without NUL. Encode bytes as Base64."})
        if len(value) > self.LONGEST:
            raise ValidationError({"value": f"A secret has at most {self.LONGEST:,} characters."})
        if all(len(line.strip()) < self.SHORTEST for line in value.splitlines()):
            raise ValidationError(
                {"value": f"A secret needs at least {self.SHORTEST} characters, or it cannot be masked."}
            )
        self.ciphertext = cipher().encrypt(value.encode()).decode()

    @classmethod
    def reveal(cls, client_id: int, names: Collection[str]) -> dict[str, str]:
        """The values by name. This is for workers alone, who mask them in all that they store."""
        own = cls.objects.filter(client=client_id)
        found = dict(own.filter(name__in=names).values_list("name", "ciphertext"))
        keys, values = cipher(), {}
        for name in names:
            if name not in found:
                hint = did_you_mean(name, own.values_list("name", flat=True))
                raise SecretUnavailable(f'There is no secret "{name}".{hint or " Add it, then retry."}')
            try:
                values[name] = keys.decrypt(found[name]).decode()
            except InvalidToken:
                raise SecretUnavailable(
                    f'The secret "{name}" was encrypted under another SECRET_KEY. '
                    "Add that key to SECRET_KEY_FALLBACKS, or set the secret again."
                ) from None
        return values
