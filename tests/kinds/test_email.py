import smtplib

import pytest
from django.core.mail.backends.base import BaseEmailBackend

from sluiceway.broker.messages import Verdict
from tests.kinds.conftest import Attempt


@pytest.fixture
def email(db):
    def email(attempt=1, **fields):
        message = {"to": ["a@example.com"], "cc": [], "bcc": [], "from": None, "subject": "Hi", "body": "."}
        return Attempt("email", message | fields, action_id=12, attempt=attempt)

    return email


def test_a_message_is_sent_with_the_same_id_on_every_attempt(email, mailoutbox, settings):
    fields = {"to": ['"Müller, Z." <z@example.com>'], "bcc": ["b@example.com"], "subject": "Grüße\n"}
    outputs = [email(attempt, **fields).output for attempt in (1, 2)]
    sent = mailoutbox[0]
    assert (sent.subject, sent.from_email) == ("Grüße", settings.DEFAULT_FROM_EMAIL)
    assert sent.recipients() == ['"Müller, Z." <z@example.com>', "b@example.com"]
    assert outputs == [{"message_id": sent.message()["Message-ID"]}] * 2


@pytest.mark.parametrize(
    "fields",
    [
        {"subject": "Hi\nBcc: x@example.com"},
        {"subject": "Hi\u2028Bcc: x@example.com"},
        {"to": ["a@example.com\r\nBcc: x@example.com"]},
        {"bcc": ["a@example.com, x@example.com"]},
        {"from": "a@example.com\nReply-To: x@example.com"},
        {"to": ["nobody"]},
        {"to": []},
    ],
)
def test_bad_headers_and_addresses_send_nothing(email, mailoutbox, fields):
    assert email(**fields).verdict == Verdict.FAILED
    assert mailoutbox == []


class Refusing(BaseEmailBackend):
    error = None

    def send_messages(self, messages):
        raise self.error


@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        (ConnectionRefusedError(), Verdict.ERRORED),
        (smtplib.SMTPRecipientsRefused({"a@example.com": (450, b"later")}), Verdict.ERRORED),
        (smtplib.SMTPRecipientsRefused({"a@example.com": (550, b"unknown")}), Verdict.FAILED),
        (smtplib.SMTPDataError(554, b"refused"), Verdict.FAILED),
    ],
)
def test_only_a_passing_refusal_is_worth_a_retry(email, settings, monkeypatch, error, verdict):
    settings.EMAIL_BACKEND = f"{__name__}.Refusing"
    monkeypatch.setattr(Refusing, "error", error)
    assert email().verdict == verdict
