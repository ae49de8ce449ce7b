from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from sluiceway.admin.graph import HEIGHT, WIDTH, Node, lay_out


def graph_of(after):
    return lay_out(Node(str(name), [str(each) for each in earlier], "") for name, earlier in enumerate(after))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sets(st.integers(0, 14), max_size=4), max_size=12))
def test_boxes_stay_inside_and_apart_even_with_cycles_and_unknown_names(after):
    graph = graph_of(after)

    assert len(graph.nodes) == len(after)
    assert all(0 <= n.x <= graph.width - WIDTH and 0 <= n.y <= graph.height - HEIGHT for n in graph.nodes)
    assert all(
        one.x != other.x or abs(one.y - other.y) > HEIGHT for one, other in combinations(graph.nodes, 2)
    )


def test_a_diamond_runs_left_to_right_around_its_middle():
    start, upper, lower, join = graph_of([[], [0], [0], [1, 2]]).nodes

    assert start.x < upper.x == lower.x < join.x
    assert upper.y < start.y == join.y < lower.y


def test_a_thousand_transitions_with_long_arrows_are_all_drawn():
    graph = graph_of([[], *({0, name - 1} for name in range(1, 1000))])

    assert len(graph.arrows) == 1997
    assert sum(len(arrow.path) for arrow in graph.arrows) < 500_000
