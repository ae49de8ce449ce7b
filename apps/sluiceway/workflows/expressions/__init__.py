"""Expressions: Jinja's syntax over JSON data, at a bounded cost.

Jinja only parses. Its tree is compiled here into closures, from a list of what is allowed, so no expression
can reach a Python attribute, a clock or an unmetered loop.
"""

from sluiceway.workflows.expressions.arguments import fill_secrets
from sluiceway.workflows.expressions.expression import Expression, ExpressionError

__all__ = ["Expression", "ExpressionError", "fill_secrets"]
