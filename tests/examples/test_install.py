import json
import shutil
import socket
from collections import Counter

from sluiceway.demo import files, setup
from sluiceway.operations import workflows
from sluiceway.operations.access import Actor
from sluiceway.queues.models import QueueType, TimeWindow
from sluiceway.workflows.models import Workflow, WorkflowVersion
from tests.harness import wait_until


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


def test_somebody_elses_workflow_of_the_same_name_is_left_alone(db, request):
    theirs = "name: shop-orders\ntransitions: [{name: wait, delay: 1s}]"
    workflows.import_file(Actor.system(), theirs)
    request.addfinalizer(lambda: shutil.rmtree(files.folder()))
    setup.install(port=0)
    assert WorkflowVersion.objects.filter(workflow__name="shop-orders").count() == 1
    assert setup.own_workflows() == {"image-conversion", "loopsleep", "nightly-billing"}


def test_up_with_the_demo_runs_every_example(standalone):
    up = standalone.up("--demo", SLUICEWAY_DRAIN_TIMEOUT="1")

    def succeeded():
        listed = json.loads(standalone.run("process", "list", "--json").stdout)
        count = Counter(process["workflow"] for process in listed if process["state"] == "succeeded")
        return count >= Counter({"shop-orders": 1, "image-conversion": 2, "nightly-billing": 1}) and listed

    listed = wait_until(succeeded, 60, "the examples to succeed")
    assert "loopsleep" in {process["workflow"] for process in listed}
    up.process.terminate()
    assert up.process.wait(30) == 0
    assert "Traceback" not in up.output
