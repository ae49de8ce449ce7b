"""Child workflows, secrets and groups that a definition names, and that do not exist yet.

Deploy warns of these and goes on, since two workflows that call each other cannot both come first.
"""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from django.contrib.auth.models import Group

from sluiceway.errors import did_you_mean
from sluiceway.states import Kind
from sluiceway.workflows.files.problems import MAX_SHOWN, quoted
from sluiceway.workflows.models import Secret, Workflow
from sluiceway.workflows.plan import compile_step


def warnings_about(client: int, definition: dict[str, Any], coming: Collection[str] = ()) -> list[str]:
    """`coming` names the workflows that would be deployed together with this one."""
    owners = {
        "deployed workflow": Workflow.objects.filter(client=client, current_version__isnull=False),
        "secret": Secret.objects.filter(client=client),
        "group": Group.objects.all(),
    }
    known = {noun: set(rows.values_list("name", flat=True)) for noun, rows in owners.items()}
    known["deployed workflow"] |= {definition["name"], *coming}
    warnings = (
        f'Transition "{transition}" of workflow "{definition["name"]}" is not ready: there is no {noun} '
        f"{quoted(name)}.{did_you_mean(name[:150], known[noun]) or ' Add it before a process gets there.'}"
        for transition, noun, name in _mentions(definition)
        if name not in known[noun] and "{{" not in name
    )
    return list(islice(warnings, MAX_SHOWN))


def _mentions(definition: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    for transition in definition["transitions"]:
        name = transition["name"]
        if Kind.WORKFLOW in transition:
            yield name, "deployed workflow", transition[Kind.WORKFLOW]
        if Kind.APPROVAL in transition:
            yield name, "group", transition[Kind.APPROVAL]["group"]
        step = compile_step(definition["name"], transition, [])
        yield from ((name, "secret", secret) for secret in step.static["secrets"])
