"""The keys of a workflow file, and the shape of each one's value."""

import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    WithJsonSchema,
    model_validator,
)

from sluiceway.states import Outcome, Priority
from sluiceway.workflows.files import scalars
from sluiceway.workflows.files.problems import quoted
from sluiceway.workflows.files.reading import plain
from sluiceway.workflows.files.scalars import (
    Addresses,
    Condition,
    Count,
    Data,
    Duration,
    Filled,
    Flag,
    Items,
    Keywords,
    Name,
    Names,
    Object,
    PositiveCount,
    Prose,
    Text,
    one_of,
    without,
)
from sluiceway.workflows.words import Method, OutputFormat, Overlap

MAX_TRANSITIONS = 1000
MAX_TRIGGERS = 100
MAX_MISSED = 1000

_ANY_CASE = WithJsonSchema({"enum": [spelling for word in Method for spelling in (word.value, word.lower())]})


def _command(value: Any) -> Any:
    if not isinstance(value, list) or not value:
        raise ValueError(
            'A command is a list of the program and its arguments, as in [sleep, "5"]. No shell reads it: '
            "for pipes and variables, use a script."
        )
    return value


def _named(pattern: str, noun: str) -> AfterValidator:
    def check(values: dict[str, str]) -> dict[str, str]:
        for name in values:
            if not re.fullmatch(pattern, name):
                raise ValueError(f"{quoted(name)} cannot be the name of {noun}. Use letters and digits.")
        return values

    return AfterValidator(check)


def _delays(value: Any) -> str | list[str]:
    if value == []:
        raise ValueError("The list is empty. Give a delay for each retry, as in [10s, 1m, 1h].")
    return [scalars.duration(each) for each in value] if isinstance(value, list) else scalars.duration(value)


def _delay(value: Any) -> str:
    return value.strip() if isinstance(value, str) and "{{" in value else scalars.duration(value)


def _missed(value: Any) -> str | int:
    if (word := scalars.text(value).strip().lower()) in ("latest", "none"):
        return word
    try:
        return scalars.count(0, MAX_MISSED)(word)
    except ValueError:
        raise ValueError(f"{quoted(word)} is not latest, none or a number up to {MAX_MISSED:,}.") from None


def _priority(value: Any) -> str:
    return Priority.parse(scalars.text(value)[:80]).word


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = cls.keys()
        return {
            key: value
            for key, value in given.items()
            if key not in keys or isinstance(value, list | dict) or plain(value) is not None
        }

    @classmethod
    def keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    def written(self) -> dict[str, Any]:
        """The one spelling of this section: plain JSON, with keys in order and defaults left out."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


class Http(Section):
    """An HTTP request."""

    method: Annotated[Method, one_of(Method, str.upper), _ANY_CASE] | None = None
    url: Filled
    headers: Annotated[dict[str, Text], _named(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+", "a header")] = {}
    body: Data = Field(None, alias="json")


class Email(Section):
    """An email message."""

    to: Annotated[Addresses, Field(min_length=1)]
    cc: Addresses = []
    bcc: Addresses = []
    sender: Filled | None = Field(None, alias="from")
    subject: Text = ""
    body: Prose = ""


class Copy(Section):
    """A file transfer, visible at the target only when it is whole."""

    source: Filled = Field(alias="from")
    to: Filled
    overwrite: Flag = False


class Approval(Section):
    """A decision by a member of a user group."""

    message: Prose = ""
    group: Filled


class TransitionSection(Section):
    """One step. It has exactly one of call, command, script, http, email, copy, workflow, delay, signal
    and approval."""

    name: Annotated[Name, without(",")]
    description: Prose = ""
    after: Names = []
    outcome: Annotated[Outcome, one_of(Outcome)] = Outcome.SUCCESS
    when: Condition | None = None
    for_each: Items = None

    call: Filled | None = None
    command: Annotated[list[Text], BeforeValidator(_command)] | None = None
    script: Prose | None = None
    http: Http | None = None
    email: Email | None = None
    transfer: Copy | None = Field(None, alias="copy")
    workflow: Filled | None = None
    delay: Annotated[str, PlainValidator(_delay, json_schema_input_type=str | float)] | None = None
    signal: Filled | None = None
    approval: Approval | None = None

    keywords: Keywords = Field({}, alias="with")
    args: list[Text] = []
    env: Annotated[dict[str, Text], _named(r"[^=\s]+", "an environment variable")] = {}
    output: Annotated[OutputFormat, one_of(OutputFormat)] | None = None
    wait: Flag = True

    max_parallel: PositiveCount | None = None
    tolerate: Count = 0
    until: Condition | None = None
    every: Duration | None = None
    queue: Filled | None = None
    key: Filled | None = None
    retries: Count = 0
    retry_delay: Annotated[Any, PlainValidator(_delays, json_schema_input_type=Duration | list[Duration])] = (
        None
    )
    timeout: Duration | None = None
    estimate: Duration | None = None
    secrets: Names = []


class TriggerSection(Section):
    """Something that starts the workflow. It has exactly one of cron, event, model and file."""

    cron: Filled | None = None
    event: Name | None = None
    model: Filled | None = None
    file: Filled | None = None
    timezone: Name = "UTC"
    calendar: Filled | None = None
    input: Data = None
    missed: Annotated[Any, PlainValidator(_missed, json_schema_input_type=str | int)] = "latest"
    overlap: Annotated[Overlap, one_of(Overlap)] = Overlap.QUEUE
    when: Condition | None = None
    in_sequence: Flag = False


class Heading(Section):
    """All of a workflow but its triggers and transitions."""

    name: Annotated[Name, without("/")]
    description: Prose = ""
    queue: Name | None = None
    priority: Annotated[str, PlainValidator(_priority, json_schema_input_type=str)] | None = None
    max_processes: PositiveCount | None = None
    web_service: Flag = False
    deadline: Duration | None = None
    input: Object | None = None


class WorkflowFile(Heading):
    """A Sluiceway workflow."""

    schema_address: str = Field("", alias="$schema")
    triggers: list[TriggerSection] = Field([], max_length=MAX_TRIGGERS)
    transitions: list[TransitionSection] = Field(min_length=1, max_length=MAX_TRANSITIONS)


def json_schema() -> dict[str, Any]:
    """A JSON Schema of workflow files, for an editor's completion and checks."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **WorkflowFile.model_json_schema()}
