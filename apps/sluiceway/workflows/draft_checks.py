"""The file format's checks, applied to one row of a draft while it is being edited.

What concerns several rows, such as `after`, waits for Deploy: a draft is built one row at a time.
"""

from collections import defaultdict

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model

from sluiceway.workflows import drafts, input_schema, schema
from sluiceway.workflows.files.meaning import transition_problems
from sluiceway.workflows.files.problems import Problem
from sluiceway.workflows.files.shapes import Shaped
from sluiceway.workflows.files.trigger_meaning import trigger_problems
from sluiceway.workflows.models import Transition, Trigger


def check_row(row: Model) -> None:
    if getattr(row, "kind", None) == "":
        return  # The field's own validation asks for one.
    places = drafts.places_of(row)
    errors = defaultdict(list)
    for problem in _problems(row):
        fields = [field for field, place in places.items() if problem.path[: len(place)] == place]
        errors[fields[0] if fields else NON_FIELD_ERRORS].append(problem.message)
    if isinstance(row, Transition) and row.queue_expression:
        if row.queue_type_id:
            errors["queue_expression"].append("Give a queue type or an expression, not both.")
        elif "{{" not in row.queue_expression:
            errors["queue_expression"].append("It holds no expression. Choose the queue type from the list.")
    if errors:
        raise ValidationError(errors)


def _problems(row: Model) -> list[Problem]:
    shaped, section = Shaped(), drafts.section_of(row)
    if isinstance(row, Transition):
        found = transition_problems(shaped.transition(section, ()), ())
    elif isinstance(row, Trigger):
        found = trigger_problems(shaped.trigger(section, ()), ())
    else:
        found = input_schema.problems_in(shaped.section(schema.Heading, section, ()).get("input", {}))
    return [*shaped.problems, *found]
