from datetime import time

import pytest

from sluiceway.operations import calendars, clients, engine, queue_types, workflows
from sluiceway.operations.access import Actor
from sluiceway.processes.models import Report
from sluiceway.queues.models import Calendar, Client, Engine, QueueType, TimeWindow

pytestmark = pytest.mark.both_databases


def add(visitor, **values):
    return visitor.open(QueueType).press("Add queue type").press("Save", **values)


def window(**values):
    row = {
        "position": 0,
        "opens": "22:00",
        "closes": "04:00",
        "weekdays": ["1", "5"],
        "max_slots": 1,
    } | values
    return {"windows-TOTAL_FORMS": 1, **{f"windows-0-{name}": value for name, value in row.items()}}


def test_a_seventh_worker_on_28_vcores_is_refused_with_the_arithmetic(admin):
    admin.open(Engine).press("Save", booked_vcores=28)
    assert "added successfully" in add(admin, name="four", workers=4).messages

    refused = add(admin, name="seventh", workers=1)

    assert "7 workers in all need 32 vCores (7 x 4 = 28, plus 4 reserved)" in refused.errors
    assert admin.open(QueueType).column("Name") == ["Default", "four"]
    assert "6 of 6 that 28 booked vCores allow" in admin.open(QueueType).text
    assert "6 workers in all need 28 vCores" in admin.open(Engine).press("Save", booked_vcores=27).errors
    assert Engine.get().booked_vcores == 28


def test_a_name_that_is_taken_is_refused_in_the_form(admin):
    assert 'There is a queue type "default" already' in add(admin, name="default").errors


def test_the_list_has_the_columns_of_a_queue_list(admin):
    (row,) = admin.open(QueueType).rows

    assert row == {
        "Name": "Default",
        "Status": "► START",
        "Workers": "2 (0 live)",
        "Priority": "200",
        "Max. slots": "-1",
        "Used slots": "0 of 2",
        "Hold": "0",
        "Waiting": "0",
        "Consider ERT": "No",
        "ID": str(QueueType.objects.get().pk),
        "": "Stop Modify Resize",
    }


def test_export_writes_the_rows_in_view_as_they_are_filtered_and_sorted(admin, system):
    for name, slots in [("x one", 1), ("=x none", 0), ("x many", 5)]:
        queue_types.create(system, name=name, max_slots=slots)

    page = admin.open(QueueType, q="x").press("Max. slots").press("Max. slots")
    lines = page.press("Export").source.splitlines()

    assert page.column("Name") == ["x many", "x one", "=x none"]
    assert page.column("Status")[-1].endswith("0 slots")
    assert lines[0].lstrip("\ufeff").split(",") == [title for title in page.rows[0] if title]
    assert [line.split(",")[0] for line in lines[1:]] == ["x many", "x one", "'=x none"]


def test_every_column_sorts(admin, system):
    queue_types.create(system, name="other")
    page = admin.open(QueueType)

    for title in filter(None, page.rows[0]):
        assert len(page.press(title).rows) == 2


def test_workers_are_edited_only_with_workflows_disabled(admin):
    default = QueueType.objects.get()

    assert "Disable workflows first, or use Resize" in admin.open(default).press("Save", workers=3).errors
    assert QueueType.objects.get().workers == 2

    admin.open(Engine).press("Disable workflows")
    saved = admin.open(default).press("Save", workers=3)
    assert "Workflows are disabled." in saved.text
    assert QueueType.objects.get().workers == 3
    assert "Workflows are disabled." not in saved.press("Enable workflows").text


def test_resize_works_on_a_live_system_and_keeps_to_the_budget(admin):
    form = admin.open(QueueType).press("Resize", row="Default")

    assert "15 workers in all need 67 vCores" in form.press("Resize", workers=15).errors
    assert "now has 5 workers; it had 2" in form.press("Resize", workers=5).messages
    report = admin.open(QueueType.objects.get()).press("Report")
    assert "Report: Default" in report.text
    assert (report.rows[0]["Who"], "workers from 2 to 5" in report.rows[0]["Message"]) == ("admin", True)


def test_a_deletion_lists_what_is_in_its_way_and_deletes_all_or_none(admin, system):
    used, spare = (queue_types.create(system, name=name) for name in ("used", "spare"))
    workflows.import_file(system, "{name: flow, transitions: [{name: a, command: [ls], queue: used}]}")
    assert "Disable workflows first" in admin.open(spare).press("Delete").text
    engine.disable(system)

    blocked = admin.open(QueueType).act("Delete", used, spare)
    forced = admin.open(QueueType).act("Delete", used, spare, post="yes")

    assert 'a current version uses it: "flow" v1' in blocked.text
    assert "Delete" not in blocked.buttons
    assert "cannot be deleted" in forced.messages
    assert "Deleted 1 queue type: spare" in admin.open(spare).press("Delete").press("Delete").messages
    assert admin.open(QueueType).column("Name") == ["Default", "used"]
    assert "Delete" not in admin.open(QueueType.objects.get(name="Default")).buttons


def test_time_windows_are_added_edited_and_deleted_in_the_form(admin, system):
    calendar = calendars.create(system, name="Business days")
    add(admin, name="night", **window(calendar=calendar.pk))
    stored = TimeWindow.objects.get()
    assert (stored.opens, stored.closes, stored.weekdays, stored.calendar) == (
        time(22),
        time(4),
        "15",
        calendar,
    )

    lines = Report.objects.count()
    admin.open(stored.queue_type).press("Save")
    assert Report.objects.count() == lines
    admin.open(stored.queue_type).press("Save", **{"windows-0-weekdays": ["6", "7"]})
    assert TimeWindow.objects.get().weekdays == "67"
    assert 'used by queue type "night"' in admin.open(calendar).press("Delete").press("Delete").messages
    admin.open(stored.queue_type).press("Save", **{"windows-0-DELETE": "on"})
    assert not TimeWindow.objects.exists()


def test_a_window_that_would_break_an_exclusive_lock_saves_nothing(admin):
    refused = add(admin, name="lock", workers=2, max_slots=1, exclusive="on", **window(max_slots=2))

    assert "is exclusive" in refused.errors
    assert not QueueType.objects.filter(name="lock").exists()


def test_a_viewer_reads_the_windows_and_has_no_controls(admin, staff):
    add(admin, name="night", **window())

    page = staff(groups=["Viewer"]).open(QueueType.objects.get(name="night"))

    assert "Mon, Fri" in page.text
    assert page.buttons == ["Monitor", "Executions", "Report"]


def test_client_0_sees_every_queue_and_may_only_start_and_stop_them(admin, system):
    theirs = queue_types.create(Actor.system(clients.create(system, "Second")), name="theirs")
    assert admin.open(QueueType).column("Name") == ["Default"]

    overview = admin.open(Calendar).press("Switch", client=0)

    assert sorted(zip(overview.column("Name"), overview.column("Client"), strict=True)) == [
        ("Default", "1 Main"),
        ("Default", "2 Second"),
        ("theirs", "2 Second"),
    ]
    assert overview.options("action")[1:] == ["Start queue", "Stop queue", "Export"]
    assert not admin.open(theirs).find(".//input[@name='_save']")
    assert "Client 0 only sees, starts and stops queues" in admin.open(QueueType, "modify", theirs.pk).text
    assert admin.open(Client).status == 200
