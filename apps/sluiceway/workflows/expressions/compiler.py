"""One Jinja expression's tree to a closure. A node that has no method here is not allowed."""

from collections.abc import Callable
from typing import Any

from jinja2 import nodes

from sluiceway.workflows.expressions import list_filters, text_filters, xpath  # noqa: F401
from sluiceway.workflows.expressions.library import FILTERS, TESTS, Function
from sluiceway.workflows.expressions.operators import ARITHMETIC, COMPARISONS
from sluiceway.workflows.expressions.values import (
    Fault,
    Run,
    Undefined,
    as_text,
    look_up,
    noun,
    number,
    path_to,
)

Code = Callable[[Run], Any]
# A name, and the key that is read from it, or None if it is used whole or the key is computed.
Reference = tuple[str, str | None]

MAX_DEPTH = 50
# Their keys are fetched one by one, as they are asked for.
_LAZY = ("outputs", "errors")
# Where the filters that name another filter, or a test, take that name.
_NAMING = {"map": (FILTERS, 0), "select": (TESTS, 0), "reject": (TESTS, 0)}
_NAMING |= {"selectattr": (TESTS, 1), "rejectattr": (TESTS, 1)}


def _describe(node: nodes.Node) -> str:
    match node:
        case nodes.Name():
            return node.name
        case nodes.Getattr():
            return path_to(_describe(node.node), node.attr)
        case nodes.Getitem(arg=nodes.Const(value=key)):
            return path_to(_describe(node.node), key)
        case nodes.Getitem():
            return f"{_describe(node.node)}[{_describe(node.arg)}]"
    return "(…)"


class Compiler:
    def __init__(self) -> None:
        self.references: set[Reference] = set()
        self.depth = 0

    def compile(self, node: nodes.Node) -> Code:
        if self.depth >= MAX_DEPTH:
            raise Fault(f"It is nested more than {MAX_DEPTH} deep.")
        self.depth += 1
        try:
            return self._compile(node)
        finally:
            self.depth -= 1

    def _compile(self, node: nodes.Node) -> Code:
        match node:
            case nodes.Const():
                value = number(node.value) if type(node.value) in (int, float) else node.value
                return lambda run: value
            case nodes.Name(name="null"):
                return lambda run: None
            case nodes.Name():
                read = self.name(node.name, None)
                return (lambda run: run.weigh(dict(read(run)))) if node.name in _LAZY else read
            case nodes.Getattr():
                return self.key(node.node, nodes.Const(node.attr))
            case nodes.Getitem(arg=nodes.Slice() as bounds):
                return self.slice(node.node, bounds)
            case nodes.Getitem():
                return self.key(node.node, node.arg)
            case nodes.List() | nodes.Tuple():
                items = self.all(node.items)
                return lambda run: [run.weigh(item(run)) for item in items]
            case nodes.Dict():
                pairs = [self.all([pair.key, pair.value]) for pair in node.items]
                return lambda run: {run.weigh(as_text(k(run))): run.weigh(v(run)) for k, v in pairs}
            case nodes.Concat():
                parts = self.all(node.nodes)
                return lambda run: "".join([run.weigh(as_text(part(run))) for part in parts])
            case nodes.CondExpr():
                test, yes, no = self.all([node.test, node.expr1, node.expr2])
                return lambda run: yes(run) if test(run) else no(run)
            case nodes.UnaryExpr():
                return self.unary(node)
            case nodes.BinExpr():
                return self.binary(node)
            case nodes.Compare():
                return self.compare(node)
            case nodes.Filter():
                return self.filter(node)
            case nodes.Test():
                return self.test(node)
            case nodes.Call():
                return self.call(node)
        raise Fault("It uses a part of Jinja that expressions do not have.")

    def all(self, children: list[Any]) -> list[Code]:
        return [self.compile(nodes.Const(None) if child is None else child) for child in children]

    def name(self, name: str, key: Any) -> Code:
        self.references.add((name, key if isinstance(key, str) else None))
        return lambda run: look_up(run.scope, name, "")

    def key(self, target: nodes.Node, key: nodes.Node) -> Code:
        fixed = key.value if isinstance(key, nodes.Const) else None
        container = self.name(target.name, fixed) if isinstance(target, nodes.Name) else self.compile(target)
        owner, computed = _describe(target), self.compile(key)
        if fixed is not None:
            return lambda run: look_up(container(run), fixed, owner)
        return lambda run: look_up(container(run), computed(run), owner)

    def slice(self, target: nodes.Node, node: nodes.Slice) -> Code:
        whole, *bounds = self.all([target, node.start, node.stop, node.step])

        def cut(run: Run) -> Any:
            value, (start, stop, step) = whole(run), (bound(run) for bound in bounds)
            if not isinstance(value, list | str):
                raise Fault(f"Only a list or text can be sliced, not {noun(value)}.")
            if step == 0 or any(not isinstance(bound, int | None) for bound in (start, stop, step)):
                raise Fault("A slice takes whole numbers, and a step other than 0.")
            return run.weigh(value[start:stop:step])

        return cut

    def unary(self, node: nodes.UnaryExpr) -> Code:
        operand = self.compile(node.node)
        if isinstance(node, nodes.Not):
            return lambda run: not operand(run)
        sign = -1 if isinstance(node, nodes.Neg) else 1
        return lambda run: sign * number(operand(run))

    def binary(self, node: nodes.BinExpr) -> Code:
        left, right = self.all([node.left, node.right])
        if isinstance(node, nodes.And):
            return lambda run: left(run) and right(run)
        if isinstance(node, nodes.Or):
            return lambda run: left(run) or right(run)
        if node.operator not in ARITHMETIC:
            raise Fault(f"The operator {node.operator} is not allowed. Do this work in a task.")
        apply = ARITHMETIC[node.operator]
        return lambda run: apply(run, left(run), right(run))

    def compare(self, node: nodes.Compare) -> Code:
        first = self.compile(node.expr)
        links = [(COMPARISONS[operand.op], self.compile(operand.expr)) for operand in node.ops]

        def holds(run: Run) -> bool:
            left = first(run)
            for compare, operand in links:
                right = operand(run)
                if not compare(run, left, right):
                    return False
                left = right
            return True

        return holds

    def filter(self, node: nodes.Filter) -> Code:
        function = FILTERS.find(node.name)
        if node.name in _NAMING:
            register, position = _NAMING[node.name]
            for argument in node.args[position : position + 1]:
                if isinstance(argument, nodes.Const):
                    register.find(argument.value)
        if node.name == "xpath" and node.args:
            if not isinstance(node.args[0], nodes.Const):
                raise Fault(
                    "An XPath is fixed text. Pass values as variables: xpath('//a[@id=$id]', id=item)."
                )
            xpath.check(node.args[0].value)
        subject = self.compile(node.node or nodes.Const(None))
        if node.name in ("default", "d"):
            return self.default(subject, node, function)
        return self.apply(subject, node, function)

    def default(self, subject: Code, node: nodes.Filter, function: Function) -> Code:
        self.check_arguments(node, function)
        given = dict(zip(("default_value", "boolean"), node.args, strict=False))
        given |= {keyword.key: keyword.value for keyword in node.kwargs}  # type: ignore[misc]
        fallback, if_false = self.all([given.get("default_value", nodes.Const("")), given.get("boolean")])

        def value_or_fallback(run: Run) -> Any:
            try:
                value = subject(run)
            except Undefined:
                return fallback(run)
            return fallback(run) if not value and if_false(run) else value

        return value_or_fallback

    def test(self, node: nodes.Test) -> Code:
        applied = self.apply(self.compile(node.node), node, TESTS.find(node.name))
        if node.name not in ("defined", "undefined"):
            return applied

        def is_defined(run: Run) -> Any:
            try:
                return applied(run)
            except Undefined:
                return node.name == "undefined"

        return is_defined

    def check_arguments(self, node: nodes.Filter | nodes.Test, function: Function) -> None:
        if node.dyn_args or node.dyn_kwargs:
            raise Fault("Arguments cannot be spread with * or **.")
        function.check(len(node.args), [str(keyword.key) for keyword in node.kwargs])

    def apply(self, subject: Code, node: nodes.Filter | nodes.Test, function: Function) -> Code:
        self.check_arguments(node, function)
        args = self.all(node.args)
        kwargs = {str(keyword.key): self.compile(keyword.value) for keyword in node.kwargs}
        return lambda run: function.apply(
            run, subject(run), [arg(run) for arg in args], {name: arg(run) for name, arg in kwargs.items()}
        )

    def call(self, node: nodes.Call) -> Code:
        match node:
            case nodes.Call(node=nodes.Name(name="range"), kwargs=[], dyn_args=None, dyn_kwargs=None):
                if not 1 <= len(node.args) <= 3:
                    raise Fault("Write range(stop), range(start, stop) or range(start, stop, step).")
                bounds = self.all(node.args)
                return lambda run: list_filters.whole_range(run, *[bound(run) for bound in bounds])
            case nodes.Call(node=nodes.Getattr(attr=name)) if name in FILTERS:
                raise Fault(f"Values have no methods. Use the filter, as in value | {name}.")
        raise Fault("Nothing but range() can be called. Use a filter, or do this work in a task.")
