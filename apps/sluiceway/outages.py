"""Tells the operator once that the database or Redis is away, and once that it is back."""

from logging import Logger

from django.db import InterfaceError, InternalError, OperationalError
from redis import RedisError

# PostgreSQL reports a session that it has timed out as an internal error.
DATABASE_OUTAGE = (OperationalError, InterfaceError, InternalError)


class Outage:
    def __init__(self, logger: Logger, who: str) -> None:
        self.logger, self.who = logger, who
        self.cause = ""

    def began(self, error: Exception) -> None:
        what = "Redis" if isinstance(error, RedisError) else "the database"
        cause = f"{what}: {' '.join(str(error).split()).rstrip('.')}"
        if cause != self.cause:
            self.logger.warning("%s cannot use %s. It keeps trying, and nothing is lost.", self.who, cause)
        self.cause = cause

    def ended(self) -> None:
        if self.cause:
            self.logger.info("%s goes on.", self.who)
        self.cause = ""
