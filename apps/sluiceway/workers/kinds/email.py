"""`email`: one message, through the site's mail backend."""

import smtplib
from email.utils import getaddresses
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.validators import validate_email

from sluiceway.errors import Fail
from sluiceway.workers import databases
from sluiceway.workers.context import Context
from sluiceway.workers.failures import Errored
from sluiceway.workers.logs.capture import Capture

PERMANENT = range(500, 600)


def run(context: Context, arguments: dict[str, Any]) -> dict[str, Any]:
    sender = arguments["from"] or settings.DEFAULT_FROM_EMAIL
    # The same on every attempt, so that a mailbox can drop a repeat.
    message_id = f"<{context.idempotency_key}@{_domain(sender)}>"
    message = EmailMessage(
        subject=_one_line("subject", arguments["subject"].strip()),
        body=arguments["body"],
        from_email=sender,
        headers={"Message-ID": message_id},
        **{field: arguments[field] for field in ("to", "cc", "bcc")},
    )
    if not message.recipients():
        raise Fail("The email has no recipient.")
    for recipient in message.recipients():
        _domain(recipient)
    try:
        # A backend is the site's code: it may log, print, or queue the message in the database.
        with Capture(context), databases.Guard():
            message.send()
    except OSError as error:
        failure = Fail if _is_permanent(error) else Errored
        raise failure(f"The email was not sent: {error}") from None
    return {"message_id": message_id}


def _one_line(subject: str, text: str) -> str:
    if "".join(text.splitlines()) != text:
        raise Fail(f"The {subject} {text!r} holds a line break, which would start another header.")
    return text


def _domain(mailbox: str) -> str:
    """The domain of exactly one address, with or without a name. Data must not add recipients."""
    try:
        ((_, address),) = getaddresses([_one_line("address", mailbox)])
        validate_email(address)
        return address.rpartition("@")[2].encode("idna").decode()
    except (ValueError, ValidationError):
        raise Fail(f'"{mailbox}" is not one email address. Give several as a list.') from None


def _is_permanent(error: OSError) -> bool:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(code in PERMANENT for code, _ in error.recipients.values())
    return isinstance(error, smtplib.SMTPResponseException) and error.smtp_code in PERMANENT
