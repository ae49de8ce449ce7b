from django.db import models

from sluiceway.queues.models import Client


class Secret(models.Model):
    """A value that workers may read and nobody else."""

    client = models.ForeignKey(Client, models.PROTECT, default=Client.FIRST, related_name="secrets")
    name = models.CharField(max_length=100)
    ciphertext = models.TextField(editable=False)
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["client", "name"], name="sluiceway_secret_name")]

    def __str__(self) -> str:
        return self.name
