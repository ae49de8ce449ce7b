"""Large payloads, large graphs and many queue types."""

from benchmarks.site import Site, in_a_row
from benchmarks.wide.timing import (
    EACH,
    ECHO,
    items_per_second,
    median_ms,
    processes_per_second,
    seconds,
    show,
)
from sluiceway.operations import engine
from sluiceway.operations.access import Actor


def measure(up: Site) -> None:
    first, second = ({"with": {"value": f"{{{{ {name} }}}}"}} for name in ("input.text", "outputs.s0"))
    up.deploy("payload", *in_a_row(ECHO | first, ECHO | second), queue="steps")
    for size, letters, count in (("1 KB", 1024, 1000), ("1 MB", 2**20, 50)):
        given = {"text": "x" * letters}
        one = median_ms(lambda given=given: processes_per_second("payload", 1, given), 5)
        rate = 2 * processes_per_second("payload", count, given)
        show(f"{size} in and out of 2 steps: one process; {count:,}", f"{one}; {rate:,.0f}/s")

    names = [f"s{number}" for number in range(999)]
    fan = [*({"name": name, **ECHO} for name in names), {"name": "join", "after": names, **ECHO}]
    for shape, transitions in (("in a row", in_a_row(*[ECHO] * 1000)), ("side by side", fan)):
        deploy = seconds(lambda transitions=transitions: up.deploy("graph", *transitions, queue="steps"))
        processes_per_second("graph", 1)
        rate = 1000 * processes_per_second("graph", 1)
        show(f"1,000 transitions {shape}: deploy; run", f"{deploy:.1f} s; {rate:,.0f}/s")

    up.deploy("loop", *in_a_row(ECHO | EACH), queue="steps")
    for count in (1000, 100_000):
        show(f"a loop of {count:,} items", f"{items_per_second('loop', count):,.0f}/s")

    engine.edit(Actor.system(), booked_vcores=300)
    for number in range(50):
        up.queue(f"q{number}", 1)
    up.deploy("spread", *in_a_row(ECHO | EACH | {"queue": "q{{ item % 50 }}"}))
    items_per_second("spread", 200)
    show("5,000 items over 50 queue types", f"{items_per_second('spread', 5000):,.0f}/s")
    up.deploy("chain", *in_a_row(*[ECHO] * 100), queue="steps")
    show("a chain of 100 steps beside those 50", median_ms(lambda: processes_per_second("chain", 1), 5))
