import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from axes.backends import AxesStandaloneBackend
from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends import filebased
from django.http import HttpRequest

logger = logging.getLogger("sluiceway.mail")


class KeptMail(filebased.EmailBackend):
    """With no mail server configured, a message is kept in the data folder, and the log says so."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.folder = Path(settings.EMAIL_FILE_PATH)  # type: ignore[misc]
        self.folder.mkdir(mode=0o700, exist_ok=True)
        super().__init__(*args, **kwargs)

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        kept = super().send_messages(email_messages)
        for message in email_messages:
            recipients = ", ".join(message.recipients())
            logger.warning(
                "EMAIL_URL is not set. Mail to %s is kept in %s, not sent.", recipients, self.folder
            )
        return kept


class ThrottledLogins(AxesStandaloneBackend):
    """Throttles logins that come by a request, and lets code call `authenticate()` without one."""

    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> None:
        if request is not None:
            super().authenticate(request, **credentials)
