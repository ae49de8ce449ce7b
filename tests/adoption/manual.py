"""The code that the README and the manual show."""

import re

from tests.harness.sandbox import CHECKOUT

PAGES = [*sorted(CHECKOUT.glob("*.md")), CHECKOUT / "examples" / "README.md"]
PAGES += sorted((CHECKOUT / "docs").rglob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    text = (CHECKOUT / "docs" / page).read_text()
    return [code for found, code in BLOCK.findall(text) if found == language]
