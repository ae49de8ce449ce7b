"""Copies of the product with one check taken out of the take, to show that the judge notices."""

import shutil

from tests.harness.sandbox import CHECKOUT

TAKE = "sluiceway/broker/lua/take.lua"
CHECKS = {
    "limit": "call('HLEN', taken) >= tonumber(found[6] or 0)",
    "generation": "found[1] ~= run_id or found[2] ~= generation",
}


def copy_without(check, folder):
    """Returns the folder to import `sluiceway` from."""
    root = shutil.copytree(CHECKOUT / "apps", folder / "mutant")
    script = (root / TAKE).read_text()
    assert script.count(CHECKS[check]) == 1, f"The {check} check has changed in {TAKE}. Update {__file__}."
    (root / TAKE).write_text(script.replace(CHECKS[check], "false"))
    return root
