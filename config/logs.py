"""Log lines for people, or JSON for machines. Both carry whatever was passed as `extra`."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "asctime", "message", "request"}


def _extras(record: logging.LogRecord) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name not in _NOT_EXTRA}


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")

    def formatMessage(self, record: logging.LogRecord) -> str:
        extras = (f"{name}={value}" for name, value in _extras(record).items())
        return " ".join([super().formatMessage(record), *extras])


class Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **_extras(record),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


FORMATS = {"plain": Plain, "json": Json}
LEVELS = ["debug", "info", "warning", "error"]


def configuration(style: str, level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {style: {"()": FORMATS[style]}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": style}},
        "root": {"handlers": ["stderr"], "level": level.upper()},
        "loggers": {
            # Naming Django's logger takes its own handlers away, which would mail errors or print them twice.
            "django": {"level": "WARNING"},
            "django.request": {"level": "ERROR"},
            **{chatty: {"level": "WARNING"} for chatty in ("axes", "httpcore", "httpx", "rq")},
        },
    }
