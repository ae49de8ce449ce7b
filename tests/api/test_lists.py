import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

import sluiceway
from sluiceway.operations import exports
from sluiceway.processes.models import LogChunk, Order, Process, Runtime, Traffic
from sluiceway.queues.models import QueueType
from tests.api.conftest import PAUSE, SYSTEM, Caller, add_action, deploy, put_in_state

pytestmark = pytest.mark.usefixtures("pause")


@pytest.mark.both_databases
def test_pages_follow_one_another_and_filters_narrow_them(api):
    deploy(PAUSE.replace("pause", "other"))
    ids = [process.pk for process in sluiceway.start_many("pause", [{}] * 5, keys="abcde")]
    put_in_state(sluiceway.start("other"), "failed")

    seen, link = [], "processes/?workflow=pause&page_size=2"
    while link:
        page = api.get(link)
        assert list(page) == ["next", "previous", "results"]
        seen, link = seen + [row["id"] for row in page["results"]], page["next"]
    assert seen == ids[::-1]
    assert api.all("processes/?key=c") == api.all("processes/?key=c&workflow=pause") == [ids[2]]
    assert api.all("processes/?state=failed&workflow=pause") == []
    assert api.all("processes/?state=failed&state=removed", "workflow") == ["other"]
    assert api.all("processes/?state=succeeded&state=failed", "workflow") == ["other"]
    assert api.all("processes/?workflow=unknown") == []
    assert "state" in api.get("processes/?state=busy", 400)


@pytest.mark.parametrize("path", ["queue-types", "workflows", "processes", "actions", "orders", "report"])
def test_a_longer_list_takes_no_more_queries_and_counts_no_pages(api, path):
    def queries(number):
        QueueType.objects.create(name=f"queue {number}", workers=0)
        deploy(PAUSE.replace("pause", f"pause{number}"))
        process = sluiceway.start(f"pause{number}")
        add_action(process, "waiting")
        sluiceway.stop(process)
        api.get(f"{path}/")  # Redis's namespace and the compiled versions are cached.
        with CaptureQueriesContext(connection) as captured:
            api.get(f"{path}/")
        assert not any("__count" in query["sql"] for query in captured)
        return len(captured)

    assert queries(1) == queries(2) == queries(3)


def test_a_bulk_verb_takes_ids_or_filters_and_never_widens_a_bad_filter(api):
    first, second, third = sluiceway.start_many("pause", [{}] * 3, keys="abc")

    def targets(path, body):
        return Order.objects.get(pk=api.post(path, body, 202)["id"]).targets

    assert targets("processes/cancel/", {"ids": [third.pk, first.pk]}) == [first.pk, third.pk]
    assert targets("processes/cancel/?key=b", {"all": True}) == [second.pk]
    assert api.post("processes/cancel/?key=z", {"all": True})["outcome"] == "Nothing was selected."
    assert 'Did you mean "key"?' in api.post("processes/cancel/?kye=b", {"all": True}, 400)["kye"][0]
    api.post("processes/cancel/?key=", {"all": True}, 400)
    api.post("processes/cancel/", {}, 400)
    api.post("processes/cancel/", {"ids": [first.pk, third.pk + 1]}, 404)
    assert Order.objects.count() == 3


@pytest.mark.both_databases
def test_a_verb_takes_more_ids_than_a_statement_takes_parameters():
    ids = [process.pk for process in sluiceway.start_many("pause", [{}] * 70_000)]
    assert sluiceway.cancel(ids).targets == sluiceway.cancel(Process.objects.all()).targets == ids


def test_the_queue_list_exports_as_it_is_filtered_and_sorted(api):
    for name in ("=cmd|' /C calc'!A0", 'Größe, "groß"'):
        QueueType.objects.create(name=name)
    response = api.send("GET", "queue-types/?format=csv&ordering=-name")

    assert response["Content-Disposition"].startswith('attachment; filename="queue-types-')
    lines = response.getvalue().decode().split("\r\n")
    assert lines[0] == "\ufeffName,Status,Workers,Priority,Max. slots,Used slots,Hold,Waiting,Consider ERT,ID"
    assert lines[1].startswith('"Größe, ""groß""",START,1,200,-1,0,0,0,No,')
    assert lines[3].startswith("'=cmd")
    assert [row["Name"] for row in api.csv("queue-types/?format=csv&name=default")] == ["Default"]
    assert api.all("report/?what=export", "who") == ["root", "root"]


@pytest.mark.both_databases
def test_no_exported_text_becomes_a_formula(api):
    texts = ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1"]
    for process in sluiceway.start_many("pause", [{}] * len(texts), keys=texts):
        add_action(process, "failed", error=process.key + "\n" + "x" * 40_000)

    assert [row["Key"] for row in api.csv("processes/?format=csv&ordering=id")] == [f"'{t}" for t in texts]
    errors = [row["Error"] for row in api.csv("actions/?format=csv")]
    assert [error.partition("\n")[0] for error in errors] == [f"'{text}" for text in texts]
    assert max(map(len, errors)) < 32_767


def test_no_formula_follows_a_separator_that_other_locales_use(api):
    sluiceway.start_many("pause", [{}] * 4, keys=["a;=1+1", "a\t@SUM(A1)", '; "+1', "a; b=1"])

    exported = [row["Key"] for row in api.csv("processes/?format=csv&ordering=id")]
    assert exported == ["a;'=1+1", "a\t'@SUM(A1)", ";' \"+1", "a; b=1"]


def test_an_export_comes_in_pieces_and_needs_its_own_permission():
    sluiceway.start_many("pause", [{}] * (exports.BATCH + 1))

    assert [piece.count("\n") for piece in exports.processes(SYSTEM)] == [1, exports.BATCH, 1]
    assert "export_process" in Caller("reader", "view_process").get("processes/?format=csv", 403)["detail"]


def test_a_log_is_text_that_can_be_followed(api):
    action = add_action(sluiceway.start("pause"), "running", attempt=1)
    LogChunk.objects.create(action=action, attempt=1, position=0, text="<b>één</b>\n")
    first = api.send("GET", f"actions/{action.pk}/log/")
    LogChunk.objects.create(action=action, attempt=1, position=13, text="two\n")

    assert (first.text, first["Content-Type"]) == ("<b>één</b>\n", "text/plain; charset=utf-8")
    rest = api.get(f"actions/{action.pk}/log/?after={first['Sluiceway-Position']}", Accept="application/json")
    assert rest["text"] == "two\n"


@pytest.mark.both_databases
def test_metrics_give_depth_waits_outcomes_and_durations(api, pause):
    process = sluiceway.start("pause")
    add_action(process, "waiting", executable_at=timezone.now() - timezone.timedelta(hours=1))
    Traffic.objects.create(queue_type_id=1, span=Traffic.EVER, began=0, started=1, failed=1)
    Runtime.objects.create(workflow=pause, transition="nap", seconds=[1, 2, 9])

    values = {
        (sample.name.removeprefix("sluiceway_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(api.send("GET", "/metrics").text)
        for sample in family.samples
    }
    assert values["queue_waiting", "1", "Default"] == 1
    assert values["queue_oldest_wait_seconds", "1", "Default"] >= 3600
    assert values["attempts_finished_total", "1", "failed", "Default"] == 1
    assert values["processes", "1", "queued"] == 1
    assert values["action_duration_seconds", "1", "0.5", "nap", "pause"] == 2
    assert (values["redis_up",], values["dispatcher_up",]) == (1, 0)
