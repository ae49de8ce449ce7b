"""The tasks of `nightly-billing`, and usage files to feed it."""

import csv
from datetime import date
from pathlib import Path
from random import Random
from typing import Any

from django.utils import timezone

import sluiceway
from sluiceway.demo import files

CENTS_PER_MINUTE = 3


def usage_file(day: str) -> Path:
    return files.folder() / f"usage-{date.fromisoformat(day)}.csv"


def _read_usage(day: str) -> list[dict[str, str]]:
    with usage_file(day).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, restval=""))


@sluiceway.task
def look_for_usage(day: str, chunk_size: int) -> dict[str, Any]:
    """Whether the day's file has come, and if so the rows of each chunk."""
    if not usage_file(day).exists():
        return {"day": day, "arrived": False}
    chunks = [[start, start + chunk_size] for start in range(0, len(_read_usage(day)), chunk_size)]
    return {"day": day, "arrived": True, "chunks": chunks}


@sluiceway.task
def bill(day: str, rows: list[int]) -> dict[str, int]:
    """Price one chunk. It changes nothing, so it is safe to repeat."""
    attempt = sluiceway.current()
    files.note("billed", day=day, chunk=attempt.index, at=timezone.now().isoformat())
    usage, cents = _read_usage(day)[rows[0] : rows[1]], 0
    for done, row in enumerate(usage, 1):
        if not row["minutes"].isdecimal():
            raise sluiceway.Fail(
                f'Account {row["account"]} has "{row["minutes"]}" for its minutes. '
                f"Correct {usage_file(day)}, then retry."
            )
        cents += int(row["minutes"]) * CENTS_PER_MINUTE
        attempt.progress(done, len(usage), "accounts")
    return {"accounts": len(usage), "cents": cents}


@sluiceway.task
def post(day: str, accounts: int, cents: int) -> str:
    """Write the night's total into the ledger. Doing that twice would charge twice."""
    files.note("ledger", day=day, accounts=accounts, cents=cents, at=timezone.now().isoformat())
    return f"Posted {cents / 100:,.2f} for {accounts:,} accounts."


def deliver_usage(day: str, accounts: int = 2000, unreadable: tuple[int, ...] = ()) -> None:
    """Write the day's file under another name first, so that half of it is never billed."""
    random, draft = Random(day), usage_file(day).with_suffix(".part")
    with draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["account", "minutes"])
        for row in range(accounts):
            minutes = random.randrange(600)
            writer.writerow([f"A{row:05}", "n/a" if row in unreadable else minutes])
    draft.replace(usage_file(day))
