from itertools import combinations, pairwise, product
from random import Random

import pytest

from orchweb.graph.emphasis import Emphasis
from orchweb.graph.folding import unfold
from orchweb.graph.layout.boxes import Layout, pairs_in
from orchweb.graph.layout.reduction import essential, in_order
from orchweb.graph.model import GraphEdge, Node
from orchweb.graph.shapes import NODE_HEIGHT
from orchweb.graph.styles import NodeStyle
from orchweb.graph.svg import inline, still
from tests.growth import counted_calls


def stack_of(names, pairs):
    root = Node("root", "root", "stack", NodeStyle.COMPLETE)
    for number, name in enumerate(names):
        root.adopt(Node(str(number), name, "resource", NodeStyle.COMPLETE))
    root.links = [GraphEdge(str(tail), str(head), "depends_on", 1) for tail, head in pairs]
    return root


def random_stack(seed):
    """Some nodes are boxes, and every fifth stack may have cycles."""
    chance = Random(seed)
    count = chance.randint(2, 24)
    pairs = [chance.sample(range(count), 2) for _ in range(chance.randint(1, 2 * count))]
    root = stack_of(
        ["n" * chance.randint(1, 30) for _ in range(count)], map(sorted, pairs) if seed % 5 else pairs
    )
    for box in chance.sample(root.children, count // 8):
        for name in "ab":
            box.adopt(Node(f"{box.id}.{name}", name, "resource", NodeStyle.COMPLETE))
    return unfold(root)


def overlap(first, second):
    """Each is given by two opposite corners."""
    return all(
        min(a[axis] for a in first) < max(b[axis] for b in second) - 0.2
        and min(b[axis] for b in second) < max(a[axis] for a in first) - 0.2
        for axis in (0, 1)
    )


@pytest.mark.parametrize("seed", range(20))
def test_nodes_keep_apart_and_edges_run_square_between_them(seed):
    shown = random_stack(seed)
    layout = Layout(shown)
    inside = layout.inside[shown]
    sizes = map(layout.size, shown.children)
    frames = [
        ((x, y), (x + width, y + height))
        for (x, y), (width, height) in zip(inside.corners, sizes, strict=True)
    ]
    assert not any(overlap(*both) for both in combinations(frames, 2))
    assert all(left > -0.2 and right < inside.size[0] + 0.2 for (left, _), (right, _) in frames)
    for pair in pairs_in(shown):
        line = inside.lines.get(pair) or inside.detour(pair)
        assert all(a[0] == b[0] or a[1] == b[1] for a, b in pairwise(line))
        assert not any(overlap(piece, frame) for piece, frame in product(pairwise(line), frames))
        for (x, y), end in zip((line[0], line[-1]), pair, strict=True):
            (left, top), (right, bottom) = frames[end]
            assert left < x < right
            assert y in (top, bottom)


@pytest.mark.parametrize(
    ("pairs", "kept"),
    [
        ([(0, 1), (1, 2), (2, 3), (0, 3), (0, 2)], [(0, 1), (1, 2), (2, 3)]),
        ([(0, 1), (0, 2), (1, 3), (2, 3)], [(0, 1), (0, 2), (1, 3), (2, 3)]),
        ([(0, 1), (1, 2), (2, 0), (3, 3)], [(0, 1), (1, 2), (2, 0)]),
    ],
    ids=["shortcuts", "diamond", "cycles"],
)
def test_only_what_a_longer_path_implies_is_left_out(pairs, kept):
    assert essential(in_order(4, pairs), pairs) == kept


def test_an_implied_edge_is_drawn_while_an_end_is_selected():
    root = stack_of("abc", [(0, 1), (1, 2), (0, 2)])
    drawn = ["c needs a" in inline(unfold(root), Emphasis(node)) for node in root.children]
    assert drawn == [True, False, True]
    assert "c needs a" not in still(unfold(root))


def test_edges_to_many_rows_share_one_lane():
    shown = unfold(stack_of("n" * 21, [(0, number) for number in range(1, 21)]))
    inside = Layout(shown).inside[shown]
    second_row = sorted({y for _, y in inside.corners})[1]
    pieces = (piece for line in inside.lines.values() for piece in pairwise(line))
    assert len({a[0] for a, b in pieces if a[1] < second_row < b[1]}) == 1
    assert inside.size[0] < 950


def test_chains_that_do_not_fit_side_by_side_are_not_woven_together():
    shown = unfold(stack_of("n" * 24, [(number, number + 12) for number in range(12)]))
    lines = Layout(shown).inside[shown].lines.values()
    assert max(line[-1][1] - line[0][1] for line in lines) < 2 * NODE_HEIGHT


def test_a_huge_box_needs_no_graphviz(no_graphviz):
    shown = unfold(stack_of("n" * 1000, [(number, number + 500) for number in range(500)]))
    assert len(Layout(shown).inside[shown].lines) == 500


def servers_on_subnets(count):
    """Each server needs every subnet, and its own also by way of a port."""
    names = [f"{kind}{number}" for kind in ("subnet", "port", "server") for number in range(count)]
    own = [(number, number + count) for number in range(2 * count)]
    return stack_of(names, [*own, *product(range(count), range(2 * count, 3 * count))])


def test_many_that_each_need_many_meet_at_a_junction():
    picture = still(unfold(servers_on_subnets(9)))
    assert picture.count("Each of 9 resources needs each of 9") == 1
    assert picture.count("needs 9 resources: depends_on") == 9
    assert picture.count("9 resources need subnet") == 9
    assert "port3 needs subnet3" in picture
    assert "server0 needs subnet1" not in picture


def test_an_edge_through_a_junction_is_drawn_while_an_end_is_selected():
    root = servers_on_subnets(9)
    assert "server0 needs subnet1" in inline(unfold(root), Emphasis(root.children[1]))


def test_edges_that_longer_paths_imply_get_no_junction():
    both = [*product(range(9), [9]), *product([9], range(10, 19))]
    shown = unfold(stack_of("n" * 19, [*both, *product(range(9), range(10, 19))]))
    assert sorted(Layout(shown).inside[shown].lines) == both


@pytest.mark.parametrize("seed", range(6))
def test_a_junction_neither_adds_nor_loses_an_order(seed):
    """Every other stack may have cycles."""
    chance = Random(seed)
    more = [chance.sample(range(26), 2) for _ in range(5)]
    pairs = [*product(range(12), range(12, 24)), *(map(sorted, more) if seed % 2 else more)]
    shown = unfold(stack_of("n" * 26, pairs))
    lines = Layout(shown).inside[shown].lines
    drawn = stack_of("n" * 26, lines)
    for node, same in zip(shown.node.children, drawn.children, strict=True):
        assert {key for key in same.reach(forward=True) if int(key) < 26} == node.reach(forward=True)


def test_the_lines_of_a_crowded_channel_do_not_run_along_each_other():
    shown = unfold(servers_on_subnets(40))
    sideways = {
        (a[1], min(a[0], b[0]), max(a[0], b[0]))
        for (tail, head), line in Layout(shown).inside[shown].lines.items()
        if head == tail + 40 < 80
        for a, b in pairwise(line)
        if a[0] != b[0]
    }
    assert not any(a[0] == b[0] and b[1] < a[2] for a, b in pairwise(sorted(sideways)))


def test_drawing_many_that_each_need_many_takes_no_call_for_each_edge():
    totals = []
    for count in (30, 120):
        shown = unfold(servers_on_subnets(count))
        with counted_calls() as calls:
            still(shown)
        totals.append(calls.total())
    assert totals[1] < 8 * totals[0]
