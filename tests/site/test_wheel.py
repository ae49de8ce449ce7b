"""The package as it is installed: from a wheel, with no checkout in sight."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx

from tests.harness import sandbox


def install(folder):
    """Into a new environment that borrows this one's libraries, but not its link to the checkout."""
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder / "dist"]
    subprocess.run(build, cwd=sandbox.CHECKOUT, check=True, capture_output=True)
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    (wheel,) = (folder / "dist").iterdir()
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
    ]
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([*pip, wheel], env=environ, check=True, capture_output=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return python.with_name("sluiceway"), packages


def test_the_installed_command_serves_the_admin_and_runs_the_example(standalone):
    command, packages = install(standalone.folder)
    standalone.program = [command]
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
