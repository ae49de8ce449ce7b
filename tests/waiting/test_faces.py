"""The reason and the forecast, as each interface gives them."""

from datetime import time

import pytest
from django.contrib.admin import site

from sluiceway.admin.waits import RELEASES
from sluiceway.management.waits import COMMANDS
from sluiceway.operations import processes, queue_types, queues
from sluiceway.operations.why.wait import Verb
from sluiceway.processes.models import Action, Monitor, NeedsAttention, Process, QueueProcessor
from sluiceway.queues.models import QueueType, TimeWindow
from tests.waiting.conftest import SYSTEM, WORK, deploy, start


@pytest.fixture
def stuck(engine):
    deploy(f"name: book, {WORK}, estimate: 10m")
    queues.stop(SYSTEM, 1)
    process = start()
    engine.tick()
    return process


def test_the_api_and_the_commands_give_the_same_answers(engine, stuck, api, run):
    shown, printed = api.get(f"processes/{stuck.pk}/"), run(f"process show {stuck.pk} --json").json
    assert shown["waiting_reason"]["release"] == {"verb": "start_queue", "target": 1}
    assert (shown["forecast"], shown["forecast_unknown"]["code"]) == (None, "queue_stopped")
    assert all(shown[name] == printed[name] for name in ("waiting_reason", "forecast", "forecast_unknown"))
    assert api.all("actions/", "waiting_reason")[0]["code"] == "queue_stopped"

    (line,) = (line for line in run(f"process show {stuck.pk}").out.splitlines() if "Release with" in line)
    run(line.removeprefix("Release with"))
    engine.start()
    (listed,) = api.get("processes/")["results"]
    assert listed["waiting_reason"] is None
    assert listed["forecast"]["finishes_at"].startswith("2027-03-01T12:10:00")
    engine.run()
    assert api.all("processes/", "forecast") == api.all("processes/", "forecast_unknown") == [None]


@pytest.mark.parametrize("model", [Process, QueueProcessor, Action, Monitor, "process", "action"])
def test_each_page_has_the_reason_and_for_those_who_may_its_verb(stuck, admin, staff, model):
    where = {"process": stuck, "action": Action.objects.get()}.get(model, model)
    page = staff("view_process", "view_action", "view_queuetype").open(where)
    assert 'Queue type "Default" is stopped.' in page.text
    assert "Start queue" not in page.buttons
    page = admin.open(where)
    assert page.press("Start queue").address == page.address
    assert not QueueType.objects.get().stopped


def test_only_an_approvals_own_group_is_offered_it(engine, staff):
    deploy("name: ask, approval: {message: Sure, group: Finance}")
    process = start()
    engine.tick()
    assert "Approve" in staff("view_process", "view_action", groups=["Finance"]).open(process).buttons
    assert "Approve" not in staff("view_process", "view_action", groups=["Sales"]).open(process).buttons


def test_every_releasing_verb_has_a_page_and_a_command():
    assert RELEASES.keys() == COMMANDS.keys() == set(Verb)
    assert all(name in site.get_model_admin(model).pages() for model, name, _ in RELEASES.values())


def test_the_pages_show_retried_items_that_wait_for_their_turn(engine, admin):
    deploy("name: each, call: tests.tasks.fail, for_each: '{{ [1, 2, 3] }}', max_parallel: 1")
    process = start()
    engine.run()
    processes.retry(SYSTEM, process)
    engine.start()
    for where in (process, Action, Monitor, process.actions.get(index=2)):
        assert "Awaits its turn" in admin.open(where).text


def test_needs_attention_says_that_an_action_fits_no_window(engine, admin):
    queue_types.edit(SYSTEM, 1, consider_ert=True)
    TimeWindow.objects.create(queue_type_id=1, opens=time(13), closes=time(11, 30), max_slots=0)
    deploy(f"name: book, {WORK}, estimate: 2h")
    start()
    assert not engine.start()
    assert "fits none of the time windows" in admin.open(NeedsAttention).text
