from pathlib import Path

import httpx

from tests.harness import wheel


def test_the_installed_command_serves_the_admin_and_runs_the_example(standalone):
    programs, packages = wheel.installed()
    standalone.program = [programs / "sluiceway"]
    del standalone.environ["PYTHONPATH"]
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"sluiceway", "libraries.pth"}

    up = standalone.up()
    stylesheet = next((packages / "sluiceway" / "static").rglob("*.css")).relative_to(packages / "sluiceway")
    for path in ("admin/login/", stylesheet):
        assert httpx.get(f"{up.url}/{path}", trust_env=False).status_code == 200

    example = Path(packages, "sluiceway", "examples", "loopsleep.yaml").read_text()
    assert "[sleep, 5]" in example
    standalone.run("queue", "create", "sleep", "--workers", 2)
    standalone.run("workflow", "import", "-", typed=example.replace("[sleep, 5]", "[sleep, 0]"))
    assert "succeeded" in standalone.run("process", "start", "loopsleep", "--wait").stdout
