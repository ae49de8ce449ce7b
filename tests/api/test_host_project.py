import json
import subprocess
import sys


def test_the_api_neither_follows_nor_changes_a_host_projects_settings(transactional_db, api):
    command = [sys.executable, "-m", "tests.api.host_project"]
    run = subprocess.run(command, input=api.token, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)

    assert seen["anonymous"] == 401
    assert seen["list"] == api.get("queue-types/")
    assert list(seen["refusal"]) == ["non_field_errors"]
    # Inside the request's transaction, it would wait for the commit instead.
    assert "no dispatcher is running" in seen["order"]["outcome"]
    assert seen["order"] == api.get(f"orders/{seen['order']['id']}/") | {"outcome": seen["order"]["outcome"]}
    assert seen["ours"]["components"] == api.get("schema/")["components"]
    assert "/engine-room/api/processes/" in seen["ours"]["paths"]
    assert (seen["theirs"]["info"]["title"], seen["theirs"]["paths"]) == ("The shop", {})
