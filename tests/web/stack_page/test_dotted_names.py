"""A resource named `a.b` lies beside the box `a`, although its address reads as if it lay inside."""

import pytest

from orchweb.stacks import reports
from orchweb.stacks.graph import graph_of
from orchweb.web.stack_page.panel import Panel
from orchweb.web.stack_page.timeline import Timeline
from tests.support import hot, resource

NOTHING, FAILING = resource("None"), resource("TestResource", fail=True)


def beside_a(stacks, inside, sibling, **files):
    main = hot({"a": resource("a.yaml"), "a.b": sibling})
    return stacks.create(
        main, {"a.yaml": hot(inside)} | {f"{name}.yaml": hot(held) for name, held in files.items()}
    )


def names_in_events_of_a(stack):
    graph = graph_of(stack)
    return {event.name for event in Panel(stack, graph, graph.by_address["a"], revealed=False).events}


@pytest.mark.parametrize("sibling", [NOTHING, resource("box.yaml")], ids=["plain", "a box"])
def test_the_events_of_a_box_leave_out_its_sibling(stacks, sibling):
    stack = beside_a(stacks, {"c.d": NOTHING}, sibling, box={"far": NOTHING})
    assert names_in_events_of_a(stack) == {"a", "c.d"}


def test_the_events_of_a_box_leave_out_a_sibling_with_the_address_of_its_child(stacks):
    assert names_in_events_of_a(beside_a(stacks, {"b": NOTHING}, NOTHING)) == {"a", "b"}


@pytest.mark.parametrize("sibling", [FAILING, resource("box.yaml")], ids=["plain", "a box"])
def test_the_report_of_a_nested_stack_leaves_out_its_sibling(stacks, sibling):
    stack = beside_a(stacks, {"c.d": FAILING}, sibling, box={"far": FAILING})
    assert len(reports.report(stack, revealed=False).diagnostics) == 2
    nested = reports.report(stack.family.get(address="a"), revealed=False)
    assert [diagnostic.resource for diagnostic in nested.diagnostics] == ["a.c.d"]


def test_the_timeline_tells_apart_two_boxes_with_one_address(stacks):
    def names(rows):
        return {row.span.name: names(row.inside) for row in rows}

    inside, sibling = {"b": resource("inner.yaml")}, resource("box.yaml")
    stack = beside_a(stacks, inside, sibling, inner={"near": NOTHING}, box={"far": NOTHING})
    timeline = Timeline(stack.operation, graph_of(stack), {})
    assert names(timeline.rows) == {"a": {"b": {"near": {}}}, "a.b": {"far": {}}}
