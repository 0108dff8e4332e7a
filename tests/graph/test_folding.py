import pytest

from orchweb.graph.folding import FAILING, fold
from orchweb.graph.looks import Look
from orchweb.graph.model import Graph, Node


def node(name, *children, kind=None, look=Look.COMPLETE):
    if any(child.role in ("cause", "through") for child in children):
        look = Look.THROUGH
    role = look.slug if look in (Look.CAUSE, Look.THROUGH) else ""
    made = Node(name, name, kind or ("stack" if children else "resource"), look, role=role)
    for child in children:
        made.adopt(child)
    return made


def box(name, size=10, fails=False):
    last = node(f"{name}.last", look=Look.CAUSE if fails else Look.COMPLETE)
    return node(name, *(node(f"{name}.{number}") for number in range(size - 1)), last)


def shown(graph, *args):
    return {one.node.id: one for one in fold(graph, *args).walk()}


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
    assert [name for name, one in found.items() if one.children] == ["tier", "group", "m37"]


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
