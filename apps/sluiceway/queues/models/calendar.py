from datetime import date
from functools import cached_property

import holidays
from django.core.exceptions import ValidationError
from django.db import models

from sluiceway.queues.models.client import Client
from sluiceway.queues.models.engine import Setting
from sluiceway.queues.validators import parse_dates, validate_dates, validate_weekdays


class Calendar(Setting):
    """A set of days, such as a country's business days, for time windows and schedules."""

    client = models.ForeignKey(Client, models.PROTECT, default=Client.FIRST, related_name="calendars")
    name = models.CharField(max_length=100)
    weekdays = models.CharField(max_length=7, default="12345", blank=True, validators=[validate_weekdays])
    country = models.CharField(
        "without the holidays of",
        max_length=10,
        blank=True,
        help_text="A country's code, with a region's if you like: DE, or DE-BY.",
    )
    included = models.TextField(
        "also these days", blank=True, validators=[validate_dates], help_text="As 2027-12-24, one per line."
    )
    excluded = models.TextField(
        "never these days", blank=True, validators=[validate_dates], help_text="As 2027-12-24, one per line."
    )

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["client", "name"], name="sluiceway_calendar_name")]

    def __str__(self) -> str:
        return self.name

    def __contains__(self, day: object) -> bool:
        assert isinstance(day, date)
        included, excluded, public_holidays = self._exceptions
        if day in excluded:
            return False
        return day in included or (str(day.isoweekday()) in self.weekdays and day not in public_holidays)

    def guard(self) -> None:
        try:
            self._holidays()
        except NotImplementedError as error:
            raise ValidationError({"country": f"{error}. Use a code such as DE, or DE-BY."}) from None
        except TypeError:  # The library takes a code such as MON for one of its constants.
            raise ValidationError(
                {"country": f'"{self.country}" is not a country. Use a code such as DE.'}
            ) from None

    @cached_property
    def _exceptions(self) -> tuple[set[date], set[date], holidays.HolidayBase]:
        return parse_dates(self.included), parse_dates(self.excluded), self._holidays()

    def _holidays(self) -> holidays.HolidayBase:
        country, _, region = self.country.upper().partition("-")
        return holidays.country_holidays(country, region or None) if country else holidays.HolidayBase()
