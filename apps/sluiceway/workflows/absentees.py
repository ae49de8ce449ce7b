"""Child workflows, secrets and groups that a version names, and that do not exist yet.

Deploy warns of these and goes on, since two workflows that call each other cannot both come first.
"""

from collections.abc import Iterator
from itertools import islice

from django.contrib.auth.models import Group

from sluiceway.errors import did_you_mean
from sluiceway.states import Kind
from sluiceway.workflows.files.problems import MAX_SHOWN, quoted
from sluiceway.workflows.models import Secret, Workflow, WorkflowVersion
from sluiceway.workflows.plan import plan_of


def warnings_about(version: WorkflowVersion) -> list[str]:
    client = version.workflow.client_id
    owners = {
        "deployed workflow": Workflow.objects.filter(client=client, current_version__isnull=False),
        "secret": Secret.objects.filter(client=client),
        "group": Group.objects.all(),
    }
    known = {noun: set(rows.values_list("name", flat=True)) for noun, rows in owners.items()}
    warnings = (
        f'Transition "{transition}" of workflow "{version.workflow}" is not ready: there is no {noun} '
        f"{quoted(name)}.{did_you_mean(name[:150], known[noun]) or ' Add it before a process gets there.'}"
        for transition, noun, name in _mentions(version)
        if name not in known[noun] and "{{" not in name
    )
    return list(islice(warnings, MAX_SHOWN))


def _mentions(version: WorkflowVersion) -> Iterator[tuple[str, str, str]]:
    steps = plan_of(version.pk).steps
    for transition in version.definition["transitions"]:
        name = transition["name"]
        if Kind.WORKFLOW in transition:
            yield name, "deployed workflow", transition[Kind.WORKFLOW]
        if Kind.APPROVAL in transition:
            yield name, "group", transition[Kind.APPROVAL]["group"]
        yield from ((name, "secret", secret) for secret in steps[name].static["secrets"])
