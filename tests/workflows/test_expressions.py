import json
from collections.abc import Mapping

import pytest

from sluiceway.workflows.expressions import ExpressionError, expression

XML = '<?xml version="1.0" encoding="ISO-8859-1"?><root><item n="1">ä<b>x</b></item><item n="2"/></root>'
SCOPE = {
    "input": {
        "items": [3, 1, 2],
        "keys": "data",
        "text": "{{ input.items }}",
        "orders": [{"id": 1, "city": "Köln", "paid": True}, {"id": 2, "city": "Bonn"}],
        "path": "/srv/in/März 1.tar.gz",
        "xml": XML,
        "big": "x" * 1_000_000,
        "many": list(range(100_000)),
    },
    "outputs": {"skipped": None, "sign-off": {"by": "a"}},
    "process": {"scheduled_for": "2027-03-28T22:30:00+00:00", "key": None},
    "item": 7,
}


def evaluate(source):
    return expression.value(source).evaluate(SCOPE)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("input.items", [3, 1, 2]),
        ("input.keys", "data"),
        ("input.text", "{{ input.items }}"),
        ("input.items[-1] + input.items.0", 5),
        ("input.items[1:]", [1, 2]),
        ("outputs['sign-off'].by", "a"),
        ("(item * 2 - 4) / 4", 2.5),
        ("[item // 2, item % 2, -item]", [3, 1, -7]),
        ("1 < item <= 7 and not false", True),
        ("item not in input.items and 'Kö' in input.orders[0].city", True),
        ("'big' if item > 5 else 'small'", "big"),
        ("{'n': item, 'none': null}", {"n": 7, "none": None}),
        ("'n' ~ item ~ true", "n7true"),
        ("process.key or 'none'", "none"),
        ("input.absent | default(item)", 7),
        ("outputs.skipped.total | default(0)", 0),
        ("outputs.skipped | default(0)", None),
        ("outputs.skipped | default(0, true)", 0),
        ("item | default(input.absent)", 7),
        ("[input.absent is defined, input.absent is undefined, item is defined]", [False, True, True]),
        ("[item is odd, item is string, item is divisibleby 7]", [True, False, True]),
        ("range(1, 6) | chunks(2)", [[1, 2], [3, 4], [5]]),
        ("[[1, 2], [3], 4] | flatten", [1, 2, 3, 4]),
        ("input.items | sort(reverse=true) | join('-')", "3-2-1"),
        ("[input.items | min, input.items | max, input.items | sum]", [1, 3, 6]),
        ("[] | first | default('none')", "none"),
        ("input.items | select('>', 1) | map('string') | list", ["3", "2"]),
        ("[1, null, 2] | reject('none')", [1, 2]),
        ("input.orders | map(attribute='paid', default=false)", [True, False]),
        ("input.orders | selectattr('paid', 'defined') | sum(attribute='id')", 1),
        ("input.orders | rejectattr('city', 'eq', 'Bonn') | length", 1),
        ("input.orders | groupby('city') | map(attribute='list.0.id')", [2, 1]),
        ("['a', 'A', 'b'] | unique", ["a", "b"]),
        ("['a', 'b'] | zip([1, 2])", [["a", 1], ["b", 2]]),
        ("{'a': 1} | combine({'b': 2}) | items", [["a", 1], ["b", 2]]),
        ("input.many | select('even') | map('string') | length", 50_000),
        ("input.orders[1] | tojson | fromjson", {"id": 2, "city": "Bonn"}),
        ("' a,b ' | trim | upper | replace('A', 1) | split(',')", ["1", "B"]),
        ("'a\\r\\nb\\n' | lines", ["a", "b"]),
        ("['007' | int, '1.5' | float, 'x' | int(0), 2.34 | round(1, 'ceil')]", [7, 1.5, 0, 2.4]),
        ("'%05d-%s' | format(item, true)", "00007-true"),
        ("'ä:b' | b64encode | b64decode", "ä:b"),
        ("[input.path | dirname, input.path | stem, input.path | suffix]", ["/srv/in", "März 1.tar", ".gz"]),
        ("process.scheduled_for | date", "2027-03-28"),
        ("process.scheduled_for | date('%d.%m. %H:%M', 'Europe/Berlin')", "29.03. 00:30"),
        ("process.scheduled_for | shift(days=-1, tz='Europe/Berlin')", "2027-03-28T00:30:00+01:00"),
        ("process.scheduled_for | shift(hours=-24, tz='Europe/Berlin')", "2027-03-27T23:30:00+01:00"),
        ("input.xml | xpath('/root/item/@n')", ["1", "2"]),
        ("input.xml | xpath('//item')", ["äx", ""]),
        ("input.xml | xpath('count(/root//item)')", ["2"]),
        ("input.xml | xpath('//item[@n = $n and not(b)]/@n', n=2)", ["2"]),
        ("input.xml | xpath('/root/absent')", []),
        ("'<a xmlns=\"urn:x\">1</a>' | xpath('/x:a/text()', namespaces={'x': 'urn:x'})", ["1"]),
    ],
)
def test_a_whole_expression_keeps_the_type_of_its_value(source, expected):
    value = evaluate(f"{{{{ {source} }}}}")
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ item }} of {{ input.items }} is {{ true }}", "7 of [3, 1, 2] is true"),
        ("got {{ input.text }}\n", "got {{ input.items }}\n"),
        ("{{ item }} file{{ 's' if item == 1 }}", "7 file"),
        ("${#name} {%Y} {{ '{{' }}", "${#name} {%Y} {{"),
    ],
)
def test_expressions_among_text_give_text(source, expected):
    assert evaluate(source) == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("input.itmes", '"input.itmes" is undefined. Did you mean "items"?'),
        ("input.items[9]", "input.items is a list of 3 items"),
        ("outputs.skipped.total", "outputs.skipped is null"),
        ("nothing", '"nothing" is undefined'),
        ("input.path.__class__", '"input.path.__class__" is undefined'),
        ("input.path.upper()", "Use the filter, as in value | upper"),
        ("lipsum()", "Nothing but range()"),
        ("item | lenght", 'Did you mean "length"?'),
        ("input.items | random", 'no filter "random"'),
        ("input.items | map('attr', 'x')", 'no filter "attr"'),
        ("item | length", "takes a list or text or an object, not a number"),
        ("input.items | batch", "wrong arguments"),
        ("input.path | int", "is not a number"),
        ("item / 0", "divides by zero"),
        ("item < 'a'", "compares a number with text"),
        ("'a' ~ process.key", "null where text is needed"),
        ("item +", "cannot be read"),
        ("'NaN' | fromjson", "not JSON"),
        ("process.scheduled_for | date(tz='Europe/Berlim')", 'Did you mean "Europe/Berlin"?'),
        ("input.path | xpath('/a')", "Start tag expected"),
    ],
)
def test_an_error_names_the_expression_and_its_cause(source, cause):
    with pytest.raises(ExpressionError) as caught:
        evaluate(f"{{{{ {source} }}}}")
    assert source in str(caught.value)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("9 ** 9 ** 9", "** is not allowed"),
        ("'x' * 1000000000", "A number is needed"),
        ("[0] * 1000000000", "A number is needed"),
        ("'%999999999d' % 1", "A number is needed"),
        ("'%999999999d' | format(1)", "widths"),
        ("0 | date('%999999999Y')", "codes"),
        ("1 | round(-999999999)", "20 digits"),
        (" * ".join(["99999999999"] * 9), "too large"),
        ("range(1000000000000000000000000)", "more than 100,000"),
        ("input.big | replace('x', input.big)", "too much data"),
        ("input.many | join(input.big)", "too much data"),
        ("input.many | map(attribute='x', default=input.big)", "too much data"),
        ("input.many | select('in', input.many)", "too much data"),
        ("'\"'" + " | tojson" * 40, "too much data"),
        (f"[{'input, ' * 100}]", "too much data"),
        ("input.many" + " | map('abs')" * 5, "too much data"),
        ("input.big[:20000] | replace('x', '<a/> ') | split | map('xpath', '/a')", "too much data"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
        ("input.xml | xpath('//*[count(//*) > 1]')", "not one that an expression can take"),
        ("input.xml | xpath('//a//b')", "not one that an expression can take"),
        ("input.xml | xpath('/root/' ~ item)", "Pass values as variables"),
        ("'<!DOCTYPE a [<!ENTITY e \"x\">]><a>&e;</a>' | xpath('/a')", "declares entities"),
    ],
    ids=lambda value: value[:40],
)
def test_what_could_stall_a_tick_is_refused(source, cause):
    with pytest.raises(ExpressionError) as caught:
        evaluate(f"{{{{ {source} }}}}")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    "source",
    [
        "input.rows | selectattr('id', 'ge', 0) | map(attribute='name') | sort",
        "input.rows | map(attribute='name') | map('basename')",
        "input.xml | xpath('/root/item/@n')",
        "input.json | fromjson",
    ],
)
def test_the_allowance_covers_the_longest_loop_over_the_largest_value(source):
    rows = [{"id": number, "name": f"{number:06}", "text": "x" * 55} for number in range(100_000)]
    xml = "".join(f'<item n="{row["name"]}">{"x" * 75}</item>' for row in rows)
    given = {"rows": rows, "xml": f"<root>{xml}</root>", "json": json.dumps(rows)}

    assert len(expression.value(f"{{{{ {source} }}}}").evaluate({"input": given})) == 100_000


def test_a_structure_cannot_hold_a_large_value_many_times():
    with pytest.raises(ExpressionError, match="too much data"):
        evaluate([{"again": "{{ input.big }}"}] * 100)


def test_statements_are_refused():
    with pytest.raises(ExpressionError, match=r"no \{% %\} statements"):
        evaluate("{% for n in input.items %}x{% endfor %}")


def test_only_the_outputs_that_are_named_are_fetched():
    class Outputs(Mapping):
        fetched = ()

        def __getitem__(self, name):
            self.fetched += (name,)
            return {"a": 1, "b": 2}[name]

        def __iter__(self):
            return iter("ab")

        def __len__(self):
            return 2

    scope = {"outputs": Outputs()}
    assert expression.value("{{ outputs.b }}").evaluate(scope) == 2
    assert scope["outputs"].fetched == ("b",)
    assert expression.value("{{ outputs }}").evaluate(scope) == {"a": 1, "b": 2}


def test_values_in_a_url_are_escaped():
    url = expression.url("https://example.com:8443/a/{{ item }}?q={{ item }}&fixed=a/b")
    escaped = "..%2F%C3%A4%20%3F%26%23"
    assert url.evaluate({"item": "../ä ?&#"}) == f"https://example.com:8443/a/{escaped}?q={escaped}&fixed=a/b"
    with pytest.raises(ExpressionError, match="another path"):
        url.evaluate({"item": ".."})


@pytest.mark.parametrize(
    "source",
    [
        "{{ item }}",
        "https://{{ item }}/",
        "https://example.com{{ item }}",
        "http://a:{{ item }}/",
        "ftp://a/",
    ],
)
def test_the_scheme_and_host_of_a_url_are_written_out(source):
    with pytest.raises(ExpressionError, match="host that is written out"):
        expression.url(source)
