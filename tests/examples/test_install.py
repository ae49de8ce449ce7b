import socket

from sluiceway.demo import setup
from sluiceway.operations import workflows
from sluiceway.operations.access import Actor
from sluiceway.queues.models import QueueType, TimeWindow
from sluiceway.workflows.models import Workflow, WorkflowVersion


def test_installing_again_changes_nothing(demo):
    QueueType.objects.filter(name="sleep").update(workers=1)
    setup.install()
    deployed = WorkflowVersion.objects.values_list("workflow__name", flat=True)
    assert sorted(deployed) == ["image-conversion", "loopsleep", "nightly-billing", "shop-orders"]
    assert (QueueType.objects.get(name="sleep").workers, TimeWindow.objects.count()) == (1, 1)


def test_the_carrier_moves_when_its_port_is_taken(demo):
    taken = setup.carrier_account()["port"]
    with socket.create_server(("127.0.0.1", taken)):
        setup.install()
    port = setup.carrier_account()["port"]
    assert port != taken
    assert f":{port}/labels" in workflows.export(Actor.system(), Workflow.objects.get(name="shop-orders"))
