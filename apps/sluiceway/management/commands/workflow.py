import json
from collections.abc import Callable
from contextlib import nullcontext
from typing import TypeVar

from django.core.exceptions import ValidationError
from django.db import transaction

from sluiceway.management import lookup, rows
from sluiceway.management.arguments import JSON, OUTPUT, flag, option, read_file, whole_number
from sluiceway.management.base import VerbCommand, fail, verb
from sluiceway.management.output import printable
from sluiceway.operations import stops, workflows
from sluiceway.workflows.deploying import Deployment
from sluiceway.workflows.files.reading import MAX_BYTES
from sluiceway.workflows.models import Workflow
from sluiceway.workflows.schema import json_schema

T = TypeVar("T")

NAME = option("name", help="The workflow's name.")
NAMES = option("names", nargs="+", metavar="NAME", help="Workflows' names.")
FILES = option("files", nargs="+", metavar="FILE", help="YAML or JSON files, or - for standard input.")
VERSION = whole_number(1, 2**31 - 1)


class Command(VerbCommand):
    help = "Workflows: their files, drafts and versions."

    @verb(FILES, flag("--force", "Replace edits that were made in the admin and not deployed."))
    def import_(self, files: list[str], force: bool) -> None:
        """Deploy workflow files, all or none. An unchanged file makes no new version."""
        contents = _read(files)
        # One file needs no transaction around it, and is then checked before the database is locked.
        with transaction.atomic() if len(contents) > 1 else nullcontext():
            deployments = _each(contents, lambda data: workflows.import_file(self.actor, data, force))
        self._announce(*deployments)

    @verb(FILES)
    def validate(self, files: list[str]) -> None:
        """Check workflow files as an import would, and change nothing."""
        valid = _each(_read(files), lambda data: workflows.validate(self.actor, data))
        names = [file.name for file in valid]
        for file in valid:
            self.out.say(f'Workflow "{file.name}" is valid.')
            self._warn(file.warnings(coming=names))

    @verb(
        NAME,
        option("--number", type=VERSION, metavar="N", help="This version. Default: the current one."),
        flag("--draft", "The draft, with its undeployed edits."),
        OUTPUT,
    )
    def export(self, name: str, number: int | None, draft: bool, output: str | None) -> None:
        """Write a workflow as YAML."""
        self.out.export([workflows.export(self.actor, self._one(name), number, draft)], output)

    @verb(JSON)
    def list_(self) -> None:
        """List the workflows. One with no version is only a draft."""
        self.out.table(
            rows.workflows(self.actor.visible(Workflow)), empty="There is no workflow. Import one."
        )

    @verb(NAME, JSON)
    def versions(self, name: str) -> None:
        """List a workflow's versions, the newest first."""
        workflow = self._one(name)
        listed = (
            rows.pick(version, "number deployed_at deployed_by")
            | {"current": version.pk == workflow.current_version_id}
            for version in workflow.versions.defer("definition")
        )
        self.out.table(listed, empty="It has never been deployed.")

    @verb(
        NAME,
        option("old", nargs="?", type=VERSION, help="A version. Default: the current one."),
        option("new", nargs="?", type=VERSION, help="A version. Default: the draft."),
    )
    def diff(self, name: str, old: int | None, new: int | None) -> None:
        """Show what differs between two versions, or what Deploy would change."""
        self.out.say(workflows.diff(self.actor, self._one(name), old, new) or "Nothing differs.")

    @verb(NAME, option("--number", type=VERSION, metavar="N", help="Publish this older version again."))
    def deploy(self, name: str, number: int | None) -> None:
        """Validate the draft, and publish it as a new version."""
        workflow = self._one(name)
        if number is None:
            self._announce(workflows.deploy(self.actor, workflow))
        else:
            self._announce(workflows.publish_again(self.actor, workflows.numbered(workflow, number)))

    @verb(NAMES)
    def stop(self, names: list[str]) -> None:
        """Let the workflows' running actions finish, and start nothing further."""
        self.conclude(stops.stop_workflows(self.actor, [self._one(name) for name in names]))

    @verb(NAMES)
    def resume(self, names: list[str]) -> None:
        """Let stopped workflows go on."""
        self.conclude(stops.resume_workflows(self.actor, [self._one(name) for name in names]))

    @verb(NAME)
    def delete(self, name: str) -> None:
        """Delete a workflow that has no processes."""
        workflow = self._one(name)
        if obstacle := workflows.obstacle_to_deleting(workflow):
            fail(obstacle)
        self.confirm(f'This deletes workflow "{name}", with its draft and all of its versions.')
        workflows.delete(self.actor, workflow)
        self.out.say(f'Deleted workflow "{name}".')

    @verb(OUTPUT)
    def schema(self, output: str | None) -> None:
        """Write the JSON Schema of workflow files, for editors."""
        self.out.export([json.dumps(json_schema(), indent=2), "\n"], output)

    def _announce(self, *deployments: Deployment) -> None:
        for deployment in deployments:
            self.out.say(str(deployment))
            self._warn(deployment.warnings())

    def _warn(self, warnings: list[str]) -> None:
        for warning in warnings:
            self.stderr.write(f"Warning: {printable(warning)}")

    def _one(self, name: str) -> Workflow:
        return lookup.named(self.actor, Workflow, name)


def _read(files: list[str]) -> dict[str, bytes]:
    return {file: read_file(file, MAX_BYTES) for file in files}


def _each(contents: dict[str, bytes], handle: Callable[[bytes], T]) -> list[T]:
    """Handle every file, so that one run reports the problems of all."""
    results, problems = [], []
    for file, data in contents.items():
        try:
            results.append(handle(data))
        except ValidationError as error:
            problems += [f"{file}: {message}" for message in error.messages]
    if problems:
        fail("\n".join(problems))
    return results
