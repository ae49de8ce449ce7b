"""Delays, signals and approvals."""

import pytest
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied

import sluiceway
from sluiceway.errors import Conflict
from sluiceway.operations import actions
from sluiceway.operations.access import Actor
from tests.engine.vocabulary import OPERATOR, action, actions_of, deploy, queue, standing, start, states, step

APPROVAL = {"message": "May I?", "group": "Finance"}


def member_of(*groups):
    user = User.objects.create(username="-".join(groups))
    user.groups.set(Group.objects.get_or_create(name=name)[0] for name in groups)
    return Actor.for_user(user)


def test_waiting_holds_no_slot_and_needs_none(engine):
    default = queue(max_slots=0)
    deploy("child", step("a", delay="1h"))
    waits = [step("a", delay="1h"), step("b", signal="go"), step("c", approval=APPROVAL)]
    deploy("w", *waits, step("d", workflow="child"))
    process = start("w")
    engine.run()
    assert set(actions_of(process).values()) == {"sleeping"}
    assert (standing(default).used_slots, standing(default).waiting) == (0, 0)


def test_a_delay_ends_on_time_and_run_now_cuts_it_short(engine):
    deploy("w", step("a", delay="1h"))
    patient, hasty = start("w"), start("w")
    engine.advance(3599)
    actions.run_now(OPERATOR, action(hasty))
    assert states(patient, hasty) == "running succeeded"
    engine.advance(2)
    assert states(patient) == "succeeded"


def test_run_now_cuts_a_retry_s_delay_short_and_not_a_wait_for_a_signal(engine):
    deploy("w", step("a", retries=1, retry_delay="1h"), step("b", signal="go", timeout="1h"))
    process = start("w")
    engine.end("a", "errored")
    order = actions.run_now(OPERATOR, process.actions.all())
    assert (order.done, order.refused, engine.busy()) == (1, 1, "a")


def test_a_signal_wakes_the_one_action_that_has_waited_longest(engine):
    deploy("w", step("nap", delay=1), step("late", "nap", signal="go"), step("early", signal="go"))
    process = start("w")
    engine.advance(2)
    sluiceway.signal(process, "other", 0)
    sluiceway.signal(process, "go", {"n": 1})
    engine.run()
    assert sluiceway.outputs(process) == {"nap": None, "early": {"n": 1}}


def test_early_signals_are_kept_in_order_and_a_repeated_id_is_ignored(engine):
    deploy("w", step("nap", delay=5), step("a", "nap", signal="go", for_each=[0, 1, 2]))
    process = start("w")
    assert [sluiceway.signal(process, "go", name, id=name) for name in "xxy"] == [True, False, True]
    engine.advance(6)
    assert action(process, "a", 2).state == "sleeping"
    sluiceway.signal(process, "go", "z")
    engine.run()
    assert sluiceway.outputs(process)["a"] == ["x", "y", "z"]


@pytest.mark.parametrize("wait", [{"signal": "go"}, {"approval": APPROVAL}], ids=["signal", "approval"])
def test_a_timeout_counts_from_the_start_of_the_wait(engine, wait):
    deploy("w", step("nap", delay="1h"), step("a", "nap", timeout="10m", **wait))
    process = start("w")
    engine.advance(4199)
    assert states(process) == "running"
    engine.advance(2)
    assert states(process) == "failed"
    assert "Timed out" in action(process).error


def test_only_a_member_of_its_group_decides_an_approval(engine):
    deploy("w", step("a", approval=APPROVAL))
    process = engine.run_to_end(start("w"))
    with pytest.raises(PermissionDenied):
        actions.approve(member_of("Operator"), action(process))
    finance = member_of("Finance")
    actions.approve(finance, action(process), "Fine.")
    assert sluiceway.outputs(process) == {"a": {"approved": True, "by": "Finance", "comment": "Fine."}}
    with pytest.raises(Conflict):
        actions.reject(finance, action(process))


def test_a_rejection_fails_for_good_and_only_the_group_may_skip_it(engine):
    deploy("w", step("a", approval=APPROVAL, retries=2))
    process = engine.run_to_end(start("w"))
    finance = member_of("Finance", "Operator")
    actions.reject(finance, action(process), "Too dear.")
    assert (states(process), action(process).error) == ("failed", "Rejected by Finance-Operator: Too dear.")
    with pytest.raises(PermissionDenied):
        actions.skip(member_of("Operator"), action(process))
    actions.skip(finance, action(process))
    assert states(process) == "succeeded"


def test_retrying_a_rejected_approval_asks_again(engine):
    deploy("w", step("a", approval=APPROVAL))
    process = engine.run_to_end(start("w"))
    actions.reject(OPERATOR, action(process))
    sluiceway.retry(process)
    assert list(actions.approvals(OPERATOR)) == [action(process)]
