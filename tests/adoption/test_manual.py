"""The README and the manual say what is true."""

import json
import re
import subprocess
from urllib.parse import unquote

import jsonschema
import pytest
from django.core.management import call_command

from sluiceway import registry
from sluiceway.workflows.files.reading import plain, read
from tests.adoption.manual import BLOCK, PAGES
from tests.harness import wait_until, wheel
from tests.harness.sandbox import CHECKOUT

WORKFLOWS = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (language, code) in enumerate(BLOCK.findall(page.read_text()))
    if language == "yaml" and re.search(r"^transitions:", code, re.MULTILINE)
]


def test_the_manual_shows_workflows():
    assert {each.id.rpartition("-")[0] for each in WORKFLOWS} >= {"README.md", "tutorial.md", "tasks.md"}


@pytest.mark.parametrize("text", WORKFLOWS)
def test_a_workflow_that_is_shown_deploys_and_fits_the_editors_schema(rehearsal, monkeypatch, tmp_path, text):
    for task in re.findall(r"\bcall: ([\w.]+)", text):
        monkeypatch.setitem(registry._tasks, task, print)
    for calendar in set(re.findall(r"\bcalendar: ([\w -]+\w)", text)):
        rehearsal.calendar(calendar)
    call_command("sluiceway", "workflow", "schema", "--output", tmp_path / "schema.json", verbosity=0)

    assert rehearsal.deploy_text(text).current_version.number == 1
    jsonschema.validate(plain(read(text).tree), json.loads((tmp_path / "schema.json").read_text()))


def test_every_relative_link_leads_to_a_file_and_a_heading():
    def headings(page):
        titles = re.findall(r"^#+ (.+)$", BLOCK.sub("", page.read_text()), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    broken = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
            path, _, heading = unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (heading and heading not in headings(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = (CHECKOUT / "README.md").read_text()

    assert [page.name for page in CHECKOUT.glob("docs/*.md") if f"(docs/{page.name}" not in readme] == []


def read_along(page, folder):
    """Saves the page's files, and yields each block of commands with the output that is shown after it."""
    found = BLOCK.findall((CHECKOUT / "docs" / page).read_text())
    for (language, code), (next_language, following) in zip(found, [*found[1:], ("", "")], strict=True):
        if language == "sh":
            yield code, following.splitlines() if next_language == "text" else []
        elif language != "text":
            (folder / code.partition("\n")[0].removeprefix("# ")).write_text(code)


@pytest.fixture
def terminal(standalone):
    programs, _ = wheel.installed()
    del standalone.environ["PYTHONPATH"]
    standalone.program = [programs / "sluiceway"]
    standalone.environ["PATH"] = f"{programs}:{standalone.environ['PATH']}"
    standalone.environ["no_proxy"] = "127.0.0.1"

    def run(commands):
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", commands],
            cwd=standalone.folder,
            env=standalone.environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return run


def test_the_tutorial_goes_as_it_says(standalone, terminal):
    statuses = []
    for commands, shown in read_along("tutorial.md", standalone.folder):
        standalone.environ.update(re.findall(r"^export (\w+)=(.*)$", commands, re.MULTILINE))
        if commands.endswith("sluiceway up\n"):
            url = standalone.up().url
            continue
        if "action approvals" in commands:  # A reader takes a moment to get here.
            wait_until(lambda: json.loads(standalone.run("action", "approvals", "--json").stdout), 60)
        result = terminal(commands.replace("http://127.0.0.1:8000", url))
        assert all(line in result.stdout for line in shown), result.stdout
        statuses.append(result.returncode)

    assert statuses == [0, 0, 1, 0, 0, 0, 0, 0]


def test_the_tests_that_the_manual_shows_pass(standalone, terminal):
    ((commands, _),) = read_along("testing.md", standalone.folder)

    result = terminal(commands)

    assert "2 passed" in result.stdout, result.stdout


def test_the_bare_command_lists_sluiceways_own_commands(terminal):
    listed = re.findall(r"^  (\w+) ", terminal("sluiceway").stdout, re.MULTILINE)

    assert {"up", "workflow", "process"} <= set(listed)
    assert "flush" not in listed
