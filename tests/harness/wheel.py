"""The package as it is installed: from a wheel, with no checkout in sight."""

import os
import subprocess
import sys
import sysconfig
import venv
from functools import cache

from tests.harness import sandbox


@cache
def installed():
    """The `bin` and `site-packages` of an environment that borrows this one's libraries, not its checkout."""
    folder = sandbox.folder() / "wheel"
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder / "dist"]
    subprocess.run(build, cwd=sandbox.CHECKOUT, check=True, capture_output=True)
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    (wheel,) = (folder / "dist").iterdir()
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run([*pip, wheel], env=environ, check=True, capture_output=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return python.parent, packages
