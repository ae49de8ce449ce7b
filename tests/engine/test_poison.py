"""A row that makes a tick fail is set aside, and nothing else suffers."""

import pytest

import sluiceway
from sluiceway.operations import orders
from sluiceway.processes.models import Action, Order, Process
from tests.engine.vocabulary import OPERATOR, action, configure, deploy, fresh, start, states, step
from tests.harness import wait_until

pytestmark = pytest.mark.both_databases


def test_each_poisoned_row_fails_alone_and_can_be_retried_once_it_is_mended(cluster):
    deploy("w", step("a", delay=0))
    deploy("held", step("wait", signal="go"), step("a", "wait", delay="{{ input.seconds }}"))
    dispatcher = cluster.dispatcher()
    bad_input, renamed, bystander = (start("held", input={"seconds": 0}) for _ in range(3))
    wait_until(lambda: states(bystander) == "running", 60)
    sluiceway.stop([bad_input, renamed])
    for process in (bad_input, renamed):
        sluiceway.signal(process, "go")
    wait_until(lambda: Action.objects.filter(state="held").count() == 2, 60)

    configure(workflows_disabled=True)
    first, bad_steps, bad_lane, last = (start("w") for _ in range(4))
    Process.objects.filter(pk=bad_steps.pk).update(steps={"a": "nonsense"})
    Process.objects.filter(pk=bad_lane.pk).update(lane="nonsense")
    Action.objects.filter(pk=action(bad_input).pk).update(input={})
    Action.objects.filter(pk=action(renamed).pk).update(transition="unknown")
    bad_order = orders.place(OPERATOR, Order.Verb.PRIORITISE, [bystander.pk], {"priority": 99})
    orders.place(OPERATOR, Order.Verb.RESUME_PROCESS, [bad_input.pk, renamed.pk], {})
    configure(workflows_disabled=False)

    poisoned = [bad_input, renamed, bad_steps, bad_lane]
    for process in sluiceway.wait(poisoned, 60):
        assert (process.state, fresh(process).needs_attention) == ("failed", True)
        assert fresh(process).error.startswith("The dispatcher could not go on with it.")
    assert fresh(bad_order).state == "refused"

    sluiceway.signal(bystander, "go")
    orders.place(OPERATOR, Order.Verb.RETRY, [bad_input.pk, renamed.pk, bad_steps.pk], {})
    healthy = [first, last, bystander, bad_input, renamed, bad_steps]
    wait_until(lambda: set(states(*healthy).split()) == {"succeeded"}, 60)
    assert (fresh(bad_input).error, dispatcher.alive) == ("", True)
