"""The serializers and fields that the resources are built from."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import models
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from sluiceway.data import JSONText
from sluiceway.errors import did_you_mean
from sluiceway.operations.access import LARGEST_ID
from sluiceway.queues.validators import SECONDS
from sluiceway.states import Priority
from sluiceway.workflows import durations

AnyField = serializers.Field[Any, Any, Any, Any]


def refuse_unknown(given: Collection[str], known: Collection[str], what: str = "field") -> None:
    """A misspelt name must not pass for an absent one."""
    for name in given:
        if name not in known:
            hint = did_you_mean(name[:100], known) or f" Use: {', '.join(known) or 'none'}."
            raise serializers.ValidationError({name[:100]: [f"There is no such {what}.{hint}"]})


class Id(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=0, max_value=LARGEST_ID, **kwargs)


class Moment(serializers.DateTimeField):
    def to_representation(self, value: datetime) -> str:
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


@extend_schema_field({"type": "string", "pattern": "^[0-9]{2}:[0-9]{2}(:[0-9]{2})?$"})
class TimeOfDay(serializers.TimeField):
    """On the clock of its queue type's time zone, so it has no offset."""

    format = "%H:%M:%S"
    input_formats = ["%H:%M", "%H:%M:%S"]


@extend_schema_field({"type": "string", "example": "1h30m"})
class Duration(AnyField):
    """Written as in a workflow file."""

    def to_internal_value(self, data: Any) -> timedelta:
        try:
            return timedelta(seconds=durations.seconds(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None

    def to_representation(self, value: timedelta) -> str:
        seconds = value.total_seconds()
        unit = next((unit for unit in "dhms" if seconds % SECONDS[unit] == 0), "ms")
        return f"{seconds / SECONDS[unit]:.0f}{unit}"


@extend_schema_field({"type": "string", "enum": [level.word for level in Priority]})
class PriorityWord(AnyField):
    """The operations read the word, and the older names that they also know."""

    def to_internal_value(self, data: Any) -> Any:
        return data

    def to_representation(self, value: int) -> str:
        return Priority(value).word


@extend_schema_field({})
class Data(AnyField):
    """Any JSON value. The operations check that it can be stored."""

    def to_internal_value(self, data: Any) -> Any:
        return data

    def to_representation(self, value: Any) -> Any:
        return value


@extend_schema_field(str)
class TextOrNull(serializers.CharField):
    """Null where the model has empty text."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_null=True, allow_blank=True, required=False, **kwargs)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or ""

    def to_representation(self, value: str) -> Any:
        return value or None


class Shape(serializers.Serializer[Any]):
    """Refuses unknown fields. Read-only ones are ignored, so that what was read can be sent back."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            refuse_unknown(data, self.fields)
        return super().to_internal_value(data)


class ModelShape(Shape, serializers.ModelSerializer[Any]):
    """Gives a model's fields their types. The rules that span fields or rows are the operations' own."""

    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.BigAutoField: serializers.IntegerField,
        models.BigIntegerField: serializers.IntegerField,
        models.DateTimeField: Moment,
        models.DurationField: Duration,
        models.TimeField: TimeOfDay,
        JSONText: Data,
    }

    def get_validators(self) -> list[Any]:
        return []
