from itertools import product

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from sluiceway.operations import clients, queue_types, queues, what_if
from sluiceway.operations import engine as settings
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Event, WhatIf
from sluiceway.queues.models import QueueType
from tests.waiting.conftest import SYSTEM, WORK, deploy, start


def load(name, items, minutes, actor=SYSTEM):
    deploy(
        f"name: each, {WORK}, estimate: {minutes}m, for_each: '{{{{ input.items }}}}'",
        name=f"{name}-job",
        queue=name,
        actor=actor,
    )
    return start(f"{name}-job", actor, input={"items": [0] * items})


@pytest.fixture
def backlog(engine):
    """The budget of 8 workers is spent, and most of them are where there is little to do."""
    settings.edit(SYSTEM, booked_vcores=36)
    images, mail = (queue_types.create(SYSTEM, name=n, workers=w) for n, w in [("images", 2), ("mail", 4)])
    load("images", 60, 2)
    load("mail", 20, 2)
    engine.tick()
    return images.pk, mail.pk


def workers():
    return dict(QueueType.objects.filter(client=1).values_list("name", "workers"))


def minutes(engine, trial):
    ends = [row.after.clears_at for row in trial.queue_types if row.after]
    return round((max(ends) - engine.now).total_seconds() / 60)


def test_a_trial_gives_the_new_times_and_the_vcores_and_changes_nothing(engine, backlog):
    images, _ = backlog
    assert minutes(engine, what_if.try_out(SYSTEM, {})) == 60
    trial = what_if.try_out(SYSTEM, {images: {"workers": 6}})
    assert (minutes(engine, trial), trial.vcores_needed) == (20, 54)
    assert "Book 54 vCores" in trial.shortfall
    assert minutes(engine, what_if.try_out(SYSTEM, {images: {"workers": 6, "max_slots": 3}})) == 40
    assert workers() == {"Default": 2, "images": 2, "mail": 4}


def test_no_split_of_the_budget_is_quicker_than_the_suggestion(engine, backlog):
    suggestion = what_if.suggest(SYSTEM)
    splits = [split for split in product(range(1, 7), repeat=2) if sum(split) == 7]
    trials = [dict(zip(backlog, ({"workers": n} for n in split), strict=True)) for split in splits]
    assert minutes(engine, suggestion) == min(minutes(engine, what_if.try_out(SYSTEM, t)) for t in trials)
    what_if.apply(SYSTEM, suggestion.changes)
    assert workers() == {"Default": 1, "images": 5, "mail": 2}
    assert Event.objects.filter(message__contains="workers from 2 to 5").exists()
    assert what_if.suggest(SYSTEM).changes == {}


def test_the_suggestion_respects_locks_stops_and_other_clients(engine):
    other = Actor.system(clients.create(SYSTEM, "Other"))
    queue_types.create(other, name="theirs", workers=3)
    load("theirs", 50, 5, other)
    for name, values in [("erp", {"exclusive": True}), ("shut", {}), ("plain", {})]:
        queue_types.create(SYSTEM, name=name, workers=1, **values)
        load(name, 30 if name == "plain" else 3, 1)
    queues.stop(SYSTEM, queue_types.named(SYSTEM, "shut"))
    trial = what_if.suggest(SYSTEM)
    split = {row.on_paper.name: row.on_paper.workers for row in trial.queue_types}
    assert (split.keys(), split["erp"], split["shut"]) == (workers().keys(), 1, 1)
    assert split["plain"] > 1
    assert (trial.shortfall, [row.name for row in trial.workflows]) == (
        None,
        ["erp-job", "plain-job", "shut-job"],
    )
    assert 'limit of 1 on "plain"' in trial.warning
    with pytest.raises(QueueType.DoesNotExist):
        what_if.try_out(other, {1: {"workers": 1}})


def test_changes_are_applied_all_or_none_and_need_their_permissions(backlog, staff):
    images, mail = backlog
    with pytest.raises(ValidationError, match="vCores"):
        what_if.apply(SYSTEM, {mail: {"workers": 3}, images: {"workers": 9}})
    resizer = Actor.for_user(staff("view_queuetype", "resize_queuetype").user)
    with pytest.raises(PermissionDenied):
        what_if.apply(resizer, {mail: {"workers": 3}, images: {"max_slots": 1}})
    assert workers() == {"Default": 2, "images": 2, "mail": 4}


def test_the_api(api, backlog):
    images, _ = backlog
    assert {row["queue_type"]: row["actions"] for row in api.get("forecast/")["queue_types"]}[images] == 60
    trial = api.post("what-if/", {"changes": [{"queue_type": images, "workers": 6}]})
    (row,) = (row for row in trial["queue_types"] if row["name"] == "images")
    assert row["after"]["clears_at"] < row["before"]["clears_at"]
    assert (
        "images"
        in api.post("what-if/", {"changes": [{"queue_type": images, "workers": -1}]}, 400)["workers"][0]
    )
    api.post("what-if/", {"changes": [{"queue_type": images, "workers": 10**30}]}, 400)
    api.post("what-if/apply/", {"changes": api.get("what-if/suggestion/")["changes"]})
    assert workers()["images"] == 5


def test_the_commands(run, backlog):
    assert "images" in run("forecast queues").out
    assert run("forecast what-if --workers images=6 --max-slots mail=-1 --json").json["vcores_needed"] == 54
    assert "NAME=N" in run("forecast what-if --workers images", status=2).err
    assert "Changed 3 queue types" in run("forecast suggest --apply").out
    assert workers()["images"] == 5


def test_the_page_offers_apply_only_where_it_can_succeed(backlog, admin, staff):
    field = f"workers-{backlog[0]}"
    assert "Apply" not in staff("view_queuetype").open(WhatIf).press("Suggest a split").buttons
    beyond = admin.open(WhatIf, **{field: 6})
    assert "Book 54 vCores" in beyond.text
    assert "Apply" not in beyond.buttons
    assert "Workers of images must be a whole number" in admin.open(WhatIf, **{field: "many"}).text
    assert "Changed 1 queue type: images" in admin.open(WhatIf, **{field: 1}).press("Apply").messages
