import subprocess
import sys

import pytest

from tests.chaos import mutants
from tests.harness import sandbox
from tests.harness.linux import die_with_parent


@pytest.mark.both_databases
@pytest.mark.timeout(300)
def test_a_short_run_with_every_kind_of_fault_breaks_no_promise():
    options = ["--database", sandbox.DATABASE, "--actions", "4000", "--faults", "16"]
    run = subprocess.run(
        [sys.executable, "-m", "tests.chaos", *options],
        capture_output=True,
        text=True,
        preexec_fn=die_with_parent,
        check=False,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "\n16 faults" in run.stdout


@pytest.mark.parametrize("check", mutants.CHECKS)
def test_each_check_can_still_be_taken_out_of_a_copy(check, tmp_path):
    copy = mutants.copy_without(check, tmp_path)

    assert mutants.CHECKS[check] not in (copy / mutants.TAKE).read_text()
    assert mutants.CHECKS[check] in (sandbox.CHECKOUT / "apps" / mutants.TAKE).read_text()
