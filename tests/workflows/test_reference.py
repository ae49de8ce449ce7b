import re
from pathlib import Path

from sluiceway.workflows import schema
from sluiceway.workflows.expressions.library import FILTERS

DOCS = Path(__file__).parents[2] / "docs"


def words_in_code(*pages):
    spans = re.findall(r"(?<!`)`([^`\n]+)`", "".join((DOCS / page).read_text("utf-8") for page in pages))
    return set(re.findall(r"\w+", " ".join(spans)))


def test_every_key_and_every_filter_is_documented():
    keys = {key for section in schema.Section.__subclasses__() for key in section.keys()}  # noqa: SIM118
    assert keys - words_in_code("workflow-file.md", "triggers.md") == set()
    assert FILTERS.keys() - words_in_code("expressions.md") == set()
