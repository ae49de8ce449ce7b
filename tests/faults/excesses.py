"""Going past each limit. `attempt` runs one of these in a process of its own, with memory and time capped."""

import json
import resource

import psutil
from django.core.exceptions import ValidationError

import sluiceway
from sluiceway.processes.models import Action
from sluiceway.queues.models import Client
from sluiceway.testing import Rehearsal
from sluiceway.workflows.deploying import import_file

MB = 2**20
SPARE_MEMORY = 400 * MB
PROCESSOR_SECONDS = 20
NOTHING = {"name": "step", "call": "tests.tasks.nothing"}


def attempt(name):
    """Prints the refusal, or the errors of the actions that failed."""
    memory = psutil.Process().memory_info().data + SPARE_MEMORY
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS, PROCESSOR_SECONDS))
    try:
        process = globals()[name]()
    except ValidationError as error:
        print("refused:", *error.messages)
        return
    with Rehearsal() as rehearsal:
        print(rehearsal.run_to_end(process).state)
    print(*set(Action.objects.values_list("error", flat=True)), sep="\n")


def deploy(*transitions, name="trial", **more):
    import_file(Client.FIRST, json.dumps({"name": name, "transitions": transitions, **more}))


def start(*transitions, given=None):
    deploy(*transitions)
    return sluiceway.start("trial", given)


def start_child(schema, given):
    deploy(NOTHING, name="child", input=schema)
    return start({"name": "step", "workflow": "child", "with": {"x": "{{ input.x }}"}}, given={"x": given})


def long_file():
    import_file(Client.FIRST, b"name: trial\n" + b"#" * (50 * MB))


def multiplying_aliases():
    levels = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30))
    import_file(Client.FIRST, "\n".join(["a0: &a0 [x]", *levels]))


def deep_file():
    import_file(Client.FIRST, "name: " + "[" * 500_000)


def many_transitions():
    deploy(*(NOTHING | {"name": f"s{n}"} for n in range(1001)))


def large_input():
    start(NOTHING, given={"text": "x" * (50 * MB)})


def deep_input():
    value = []
    for _ in range(5000):
        value = [value]
    start(NOTHING, given={"value": value})


def largest_input_and_output():
    echo = {"name": "step", "call": "tests.tasks.echo", "with": {"value": "{{ input.text }}"}}
    return start(echo, given={"text": "x" * (10 * MB - 100)})


def endless_output():
    return start({"name": "step", "script": "head -c 2G /dev/zero | tr '\\0' x", "output": "text"})


def multiplying_expression():
    doubling = " | replace('x', input.text)" * 3
    return start(NOTHING | {"when": f"{{{{ input.text{doubling} }}}}"}, given={"text": "x" * 100_000})


def long_loop():
    return start(NOTHING | {"for_each": "{{ input.items }}"}, given={"items": [0] * 100_001})


def endless_children():
    deploy(NOTHING)
    return start({"name": "again", "workflow": "trial"})


def backtracking_pattern():
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "pattern": "^(a+)+$"}
    deploy(NOTHING, input=schema | {"additionalProperties": {"$ref": "#"}})
    sluiceway.start("trial", {"x": "a" * 100 + "!"})


def looking_pattern():
    deploy(NOTHING, input={"properties": {"x": {"pattern": "^(?!a)"}}})


def backtracking_property_pattern():
    return start_child({"properties": {"x": {"patternProperties": {"^(a+)+$": {}}}}}, {"a" * 100 + "!": 1})


def multiplying_references():
    levels = {f"a{n}": {"allOf": [{"$ref": f"#/$defs/a{n + 1}"}] * 2} for n in range(40)}
    return start_child({"$defs": levels | {"a40": {}}, "$ref": "#/$defs/a0"}, 1)
