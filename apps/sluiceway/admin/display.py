"""How states, times, amounts and links are written on every page."""

import json
from datetime import datetime, timedelta
from typing import Any

from django.db.models import CharField, Model
from django.db.models.functions import Left
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString

from sluiceway.processes.models import Action
from sluiceway.states import ActionState, Sleep

NOTHING = "\N{EN DASH}"

# Each state's sign and tone. The sign and the word carry the meaning; the tone's colour only helps.
LOOKS = {
    state: (sign, tone)
    for states, sign, tone in [
        ("start", "\N{BLACK RIGHT-POINTING POINTER}", "good"),
        ("stop", "\N{BLACK SQUARE}", "bad"),
        ("stopped held draining disabled", "\N{BLACK SQUARE}", "wait"),
        ("succeeded done deployed serving valid delivered current", "\N{CHECK MARK}", "good"),
        ("running active", "\N{BLACK CIRCLE}", "busy"),
        ("ready starting", "\N{BULLSEYE}", "busy"),
        ("queued waiting pending retiring wanted new kept", "\N{WHITE CIRCLE}", "wait"),
        ("sleeping", "\N{CIRCLE WITH LEFT HALF BLACK}", "rest"),
        ("failed refused killed down expired", "\N{MULTIPLICATION X}", "bad"),
        ("interrupted attention", "\N{BLACK UP-POINTING TRIANGLE}", "bad"),
        ("no_slots", "\N{CIRCLED DIVISION SLASH}", "wait"),
        ("edited", "\N{BLACK DIAMOND}", "wait"),
        ("skipped", "\N{RIGHT-POINTING DOUBLE ANGLE QUOTATION MARK}", "none"),
        ("cancelled removed blocked", "\N{CIRCLED DIVISION SLASH}", "none"),
    ]
    for state in states.split()
}


SLEEPS = {
    Sleep.DELAY: "Delayed",
    Sleep.RETRY: "Will retry",
    Sleep.UNTIL: "Will repeat",
    Sleep.SIGNAL: "Awaits a signal",
    Sleep.APPROVAL: "Awaits approval",
    Sleep.CHILD: "Awaits its child",
    Sleep.PLACE: "Awaits admission",
    Sleep.TURN: "Awaits its turn",
}


def look(state: str) -> tuple[str, str]:
    return LOOKS.get(state, ("\N{WHITE DIAMOND}", "none"))


def badge(state: str, word: str = "") -> SafeString:
    sign, tone = look(state)
    return format_html(
        '<span class="sw-badge" data-tone="{}"><span aria-hidden="true">{}</span> {}</span>',
        tone,
        sign,
        word or state.replace("_", " ").capitalize(),
    )


def action_word(action: Action) -> str:
    """Its state or, while it sleeps, what it waits for."""
    sleeps = action.state == ActionState.SLEEPING and action.sleep
    return SLEEPS[Sleep(action.sleep)] if sleeps else action.state.capitalize()


def action_status(action: Action) -> str:
    state = badge(action.state, action_word(action))
    return (
        format_html('{} <span class="sw-quiet">replaced by a retry</span>', state)
        if action.superseded
        else state
    )


def meter(used: int, limit: int, tone: str = "busy") -> SafeString:
    share = min(100, 100 * used // limit) if limit else 100 * bool(used)
    return format_html(
        '<span class="sw-meter" data-tone="{}" aria-hidden="true"><span style="width:{}%"></span></span>',
        tone,
        share,
    )


def moment(when: datetime | None) -> str:
    """The time of day, with the date unless it is today's."""
    if when is None:
        return NOTHING
    when = when.astimezone(timezone.get_current_timezone())
    text = (
        f"{when:%H:%M:%S}" if when.date() == datetime.now(when.tzinfo).date() else f"{when:%Y-%m-%d %H:%M:%S}"
    )
    return format_html(
        '<time datetime="{0}" title="{0}">{1}</time>', when.isoformat(" ", "milliseconds"), text
    )


def span(length: timedelta | None) -> str:
    if length is None:
        return NOTHING
    seconds = max(length.total_seconds(), 0)
    minutes, hours = int(seconds // 60), int(seconds // 3600)
    if seconds < 1:
        text = f"{seconds * 1000:.0f} ms"
    elif seconds < 60:
        text = f"{seconds:.1f} s"
    elif not hours:
        text = f"{minutes} min {int(seconds % 60)} s"
    else:
        text = f"{hours} h {minutes % 60} min" if hours < 48 else f"{hours // 24} d {hours % 24} h"
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def since(start: datetime | None, end: datetime | None) -> str:
    """From start to end, or to now while there is no end."""
    return span((end or timezone.now()) - start if start else None)


def excerpt(field: str, length: int) -> Left:
    """The start of a JSON column, for `as_text`. The whole may be ten megabytes."""
    return Left(field, length, output_field=CharField())


def as_text(stored: str | None) -> str:
    """JSON text for reading: indented, and a lone string as it is. An excerpt that was cut stays as cut."""
    try:
        value = json.loads(stored or "null")
    except ValueError:
        return f"{stored} …"
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


def url(model: type[Model], page: str = "changelist", *args: Any, **query: Any) -> str:
    path = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=args)
    return f"{path}?{urlencode(query)}" if query else path


def anchor(href: str, text: Any) -> SafeString:
    return format_html('<a href="{}">{}</a>', href, text)


def link(row: Model | None, text: Any = None) -> str:
    if row is None:
        return NOTHING
    return anchor(url(row._meta.concrete_model or type(row), "change", row.pk), row if text is None else text)
