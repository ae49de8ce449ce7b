import smtplib
import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from django.core.mail.backends.base import BaseEmailBackend

from config import services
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


class Mailbox:
    """An SMTP server's handler, which knows two addresses that take no mail."""

    def __init__(self):
        self.envelopes = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if refusal := {"gone@example.com": "550 No such user", "full@example.com": "452 Later"}.get(address):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        return "250 OK"


@pytest.fixture
def mailbox(settings, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(Mailbox(), hostname="127.0.0.1", port=port, ready_timeout=60)
    server.start()
    for name, value in services.mail(f"smtp://127.0.0.1:{port}", tmp_path).items():
        setattr(settings, name, value)
    yield server.handler
    server.stop()


@pytest.mark.parametrize(
    "body", ["Grüße 東京\n.\nEnde\n", f"{'ä' * 2000}\n"], ids=["a lone dot", "a long line"]
)
def test_a_real_server_gets_the_message_as_it_was_written(email, mailbox, body):
    fields = {"to": ['"Müller, Z." <z@bücher.example>'], "bcc": ["b@example.com"], "subject": "Grüße"}
    output = email(body=body, **fields).output

    (envelope,) = mailbox.envelopes
    message = message_from_bytes(envelope.content, policy=policy.default)
    assert envelope.rcpt_tos == ["z@xn--bcher-kva.example", "b@example.com"]
    assert (message["Subject"], message["To"].addresses[0].display_name) == ("Grüße", "Müller, Z.")
    assert (message["Message-ID"].strip(), message["Bcc"]) == (output["message_id"], None)
    assert message.get_content().replace("\r\n", "\n") == body


def test_a_real_servers_refusals_fail_for_good_or_for_now(email, mailbox):
    gone, full = email(to=["gone@example.com"]), email(to=["full@example.com"])

    assert (gone.verdict, full.verdict) == (Verdict.FAILED, Verdict.ERRORED)
    assert "No such user" in gone.error
    assert mailbox.envelopes == []
