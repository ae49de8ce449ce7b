from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models


class DraftRow(models.Model):
    """A part of a workflow's draft. It is validated as its section of a workflow file would be."""

    class Meta:
        abstract = True

    def clean(self) -> None:
        from sluiceway.workflows.draft_checks import check_row  # It imports the models.

        super().clean()
        check_row(self)

    def full_clean(self, exclude: Iterable[str] | None = None, *args: Any, **kwargs: Any) -> None:
        """Say nothing of excluded fields: a form has no place for the error, or has one of its own."""
        excluded = set(exclude or ())
        try:
            super().full_clean(excluded, *args, **kwargs)
        except ValidationError as refusal:
            if errors := {name: each for name, each in refusal.error_dict.items() if name not in excluded}:
                raise ValidationError(errors) from None
