from itertools import pairwise

import pytest

from orchweb.graph import svg
from orchweb.graph.bridges import MOST_INTO_ONE, Bridging
from orchweb.graph.filters import Filters
from orchweb.graph.folding import FAILING, MORE, SMALL, fold
from orchweb.graph.layout.boxes import SCREEN, Layout
from orchweb.graph.model import Graph, GraphEdge, Node
from orchweb.graph.styles import NodeStyle


def node(name, *children, kind=None, style=NodeStyle.COMPLETE):
    if any(child.role in ("cause", "through") for child in children):
        style = NodeStyle.THROUGH
    role = style.slug if style in (NodeStyle.CAUSE, NodeStyle.THROUGH) else ""
    made = Node(name, name, kind or ("stack" if children else "resource"), style, role=role)
    for child in children:
        made.adopt(child)
    return made


def box(name, size=10, fails=False):
    last = node(f"{name}.last", style=NodeStyle.CAUSE if fails else NodeStyle.COMPLETE)
    return node(name, *(node(f"{name}.{number}") for number in range(size - 1)), last)


def shown(graph, *args):
    return {drawn.node.id: drawn for drawn in fold(graph, *args).walk()}


@pytest.fixture
def large():
    members = [box(f"m{number}", fails=number == 37) for number in range(50)]
    return Graph(node("root", box("other"), node("tier", node("group", *members, kind="group"))))


def test_a_small_stack_is_shown_whole():
    graph = Graph(node("root", box("a", 3), box("b", 3, fails=True)))
    assert shown(graph).keys() == graph.nodes.keys()


def test_a_large_stack_opens_only_the_failing_path(large):
    found = shown(large)
    assert "m37.last" in found
    assert [name for name, drawn in found.items() if drawn.children] == ["tier", "group", "m37"]


def test_like_members_are_summed_up(large):
    rest = shown(large)["group-rest"].node
    assert (rest.name, rest.caption) == ("47 more", "47 complete")
    assert len(shown(large, {"group-rest": True})["group"].children) == 50


def test_the_users_choices_win(large):
    found = shown(large, {"other": True, "tier": False})
    assert "other.0" in found
    assert found["tier"].is_folded


def test_the_selection_is_always_shown(large):
    assert "m20.3" in shown(large, {"tier": False}, large.nodes["m20.3"])


def test_many_failures_do_not_open_everything():
    found = shown(Graph(node("root", *(box(f"b{number}", fails=True) for number in range(30)))))
    assert "b0.last" in found
    assert len(found) <= FAILING + 10


def test_a_failure_shows_among_thousands_of_siblings():
    found = shown(Graph(node("root", node("wrapper", box("flat", 3000, fails=True)))))
    assert "flat.last" in found
    assert len(found) < 100


def test_a_large_healthy_stack_opens_its_outer_boxes():
    found = shown(Graph(node("root", node("wrapper", *(box(f"b{number}") for number in range(20))))))
    assert found["wrapper"].children
    assert found["b19"].is_folded


def test_a_group_counts_its_members(large):
    assert large.nodes["group"].caption == "1 failed, 49 complete"


def test_thousands_of_siblings_open_a_part_at_a_time():
    graph = Graph(node("root", *box("flat", 3000).children))
    first, second = shown(graph), shown(graph, {"root-rest": True})
    assert len(second) == len(first) + MORE
    assert len(shown(graph, {"root-rest": True, "root-rest2": True})) == len(second) + MORE


def test_a_failure_in_a_large_box_is_shown_with_its_neighbours():
    flat = box("flat", 200, fails=True)
    flat.links = [GraphEdge("flat.150", "flat.last", "depends_on", 1)]
    assert "flat.150" in shown(Graph(node("root", flat)))


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        (Filters("M20.3"), {"m20.3"}),
        (Filters("m20 last"), {"m20.last"}),
        (Filters(style=NodeStyle.CAUSE), {"m37.last"}),
        (Filters("last", failures_only=True), {"m37.last"}),
        (Filters(failures_only=True), {"tier", "group", "m37", "m37.last"}),
    ],
    ids=["name", "words", "status", "both", "failures"],
)
def test_only_matches_and_the_boxes_around_them_are_shown(large, filters, expected):
    for member in large.nodes.values():
        member.address = member.id
    matches = filters.matches(large)
    assert {match.id for match in matches} == expected
    around = {parent.id for match in matches for parent in match.ancestors[1:]}
    assert shown(large, {}, None, matches).keys() == expected | around


def test_a_node_shares_the_needs_of_the_boxes_around_it():
    inner = box("inner", 3)
    inner.links = [GraphEdge("inner.0", "inner.1", "get_attr", 1)]
    root = node("root", node("a"), node("b"), inner, node("c"), node("apart"))
    root.links = [GraphEdge(*pair, "depends_on", 1) for pair in (("a", "b"), ("b", "inner"), ("inner", "c"))]
    selected = Graph(root).nodes["inner.1"]
    assert (selected.reach(forward=False), selected.reach(forward=True)) == ({"a", "b", "inner.0"}, {"c"})


def test_a_crowded_healthy_stack_shows_its_largest_boxes():
    found = shown(Graph(node("root", *box("flat", 100).children, box("largest", 30))))
    assert "largest" in found
    assert len(found) <= SMALL


def crowded(name, inner, blocked):
    """A box in which `inner` needs a chain of ten, and blocks some."""
    before = [node(f"{name}.before{number}") for number in range(10)]
    after = [node(f"{name}.after{number}", style=NodeStyle.BLOCKED) for number in range(blocked)]
    made = node(name, *reversed(after), *before, inner)
    made.links = [GraphEdge(a.id, b.id, "depends_on", 1) for a, b in pairwise([*before, inner, *after])]
    return made


@pytest.mark.parametrize(("depth", "blocked"), [(1, 2), (1, 40), (3, 1), (4, 30)])
def test_a_failure_is_folded_until_it_fits_with_the_nearest_of_what_it_blocked(depth, blocked):
    inner = node("cause", style=NodeStyle.CAUSE)
    for level in range(depth):
        inner = crowded(f"level{level}", inner, blocked)
    graph = Graph(inner)
    picture = fold(graph)
    assert all(side <= most for side, most in zip(Layout(picture).inside[picture].size, SCREEN, strict=True))
    assert shown(graph).keys() >= {"cause", *(f"level{level}.after0" for level in range(depth))}
    assert "level0.before0" in shown(graph, {"level0-rest": True})


def test_selecting_a_node_of_a_folded_failure_changes_nothing():
    graph = Graph(crowded("root", node("cause", style=NodeStyle.CAUSE), 30))
    assert shown(graph, {}, graph.nodes["root.after0"]).keys() == shown(graph).keys()


@pytest.mark.parametrize(
    ("edges", "drawn"),
    [
        ("ax xy yb", {"ab"}),
        ("ax bx xc", {"ac", "bc"}),
        ("ax xb by yc", {"ab", "bc"}),
        ("ab ax xb ay yb", {"ab"}),
        ("ax bx yc", set()),
        ("ax xa xb", {"ab"}),
    ],
)
def test_nodes_that_need_each_other_only_through_folded_ones_get_one_edge(edges, drawn):
    graph = Graph(root := node("root", *map(node, "abcxy")))
    root.links = [GraphEdge(*edge, "get_attr", 1) for edge in edges.split()]
    picture = fold(graph, matches={graph.nodes[name] for name in "abc"})
    assert sorted(link.source + link.target for link in picture.links) == sorted(drawn)
    assert svg.still(picture).count("which is not shown") == len(drawn - {*edges.split()})


def test_the_edges_through_a_folded_hub_grow_no_faster_than_the_nodes():
    before, after = ([f"{side}{number}" for number in range(100)] for side in "ab")
    root = node("root", *map(node, [*before, "hub", *after]))
    pairs = [*((name, "hub") for name in before), *(("hub", name) for name in after)]
    root.links = [GraphEdge(*pair, "depends_on", 1) for pair in pairs]
    assert len(Bridging(root).between([*before, *after])) == len(after) * MOST_INTO_ONE
