import shutil
import sys
from xml.etree import ElementTree

import pygraphviz
import pytest

from orchweb.graph import dot, engines
from orchweb.graph.engines import NoGraphvizError
from orchweb.graph.folding import fold
from orchweb.graph.layout.boxes import Layout
from orchweb.graph.styles import NodeStyle
from orchweb.graph.svg import document
from orchweb.stacks.graph import graph_of
from tests.graph.support import failed_cluster
from tests.support import hot, resource

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "<script>alert(1)<",
    '"]; evil [label="',
    "ends in \\",
    "\\N \\G",
    "&lt;b&gt; & co",
    "<<b>bold>",
    "a:b -> c",
    "日本語",
]
DOT, PYGRAPHVIZ = engines.COMMANDS


@pytest.fixture
def hostile(stacks):
    inner = hot({name: resource("None", depends_on=HOSTILE[:number]) for number, name in enumerate(HOSTILE)})
    return stacks.create(
        hot({HOSTILE[1]: resource("in.yaml"), "bell\a\u202e": resource("None")}), {"in.yaml": inner}
    )


def svg_of(stack):
    return document(fold(graph_of(stack)))


def groups_in(svg):
    return {
        element.get("data-address"): element
        for element in ElementTree.fromstring(svg).iter(f"{SVG}g")
        if element.get("data-address")
    }


def texts_in(svg):
    return {element.text for element in ElementTree.fromstring(svg).iter(f"{SVG}text")}


@pytest.mark.parametrize("command", [DOT, PYGRAPHVIZ], ids=["dot", "pygraphviz"])
def test_either_engine_places_siblings_apart_and_in_order(failed, monkeypatch, command):
    if command is DOT and not shutil.which("dot"):
        pytest.skip("Graphviz's dot is not on PATH.")
    monkeypatch.setattr(engines, "COMMANDS", [command])
    layout = Layout(fold(graph_of(failed)))
    assert len(layout.inside) == 9
    for box, inside in layout.inside.items():
        corners = {child.node.id: corner for child, corner in zip(box.children, inside.corners, strict=True)}
        assert len(set(corners.values())) == len(corners)
        assert all(corners[link.source][1] < corners[link.target][1] for link in box.links)
        if box.node.node_kind == "group":
            assert inside.corners == sorted(inside.corners, key=lambda corner: corner[::-1])


def test_boxes_nest_and_each_role_has_its_class(failed):
    groups = groups_in(svg_of(failed))
    cause = groups["cluster.nodes.1.install.join"]
    assert cause in groups["cluster.nodes.1"].iter()
    assert "style-cause" in cause.get("class")
    assert "style-through" in groups["cluster"].get("class")
    assert "style-blocked" in groups["announce"].get("class")


def test_no_two_looks_share_a_sign_or_a_label():
    assert (
        len({style.sign for style in NodeStyle})
        == len({style.label for style in NodeStyle})
        == len(NodeStyle)
    )


def test_hostile_names_stay_text_in_svg(hostile):
    svg = svg_of(hostile)
    assert texts_in(svg) >= {*HOSTILE, "bell\ufffd\ufffd"}
    assert "<script" not in svg


def test_hostile_names_stay_text_in_dot(hostile):
    parsed = pygraphviz.AGraph(string=dot.write(graph_of(hostile)))
    assert (len(parsed.nodes()), len(parsed.subgraphs())) == (len(HOSTILE) + 2, 1)
    assert texts_in(parsed.draw(format="svg", prog="dot")) >= set(HOSTILE)


def test_a_dot_that_does_not_work_is_passed_over(failed, monkeypatch):
    monkeypatch.setattr(engines, "COMMANDS", [("false",), ("true",), PYGRAPHVIZ])
    assert "announce" in groups_in(svg_of(failed))


def test_with_no_graphviz_the_error_names_the_package_and_dot_is_still_written(failed, no_graphviz):
    with pytest.raises(NoGraphvizError, match="Install the package graphviz"):
        svg_of(failed)
    assert "cluster_" in dot.write(graph_of(failed))


def test_a_layout_that_never_ends_is_stopped(failed, monkeypatch):
    monkeypatch.setattr(engines, "COMMANDS", [(sys.executable, "-c", "import time; time.sleep(600)")])
    monkeypatch.setattr(engines, "SECONDS", 0.1)
    with pytest.raises(NoGraphvizError, match="could not lay out"):
        svg_of(failed)


def test_a_change_of_status_needs_no_new_layout(stacks, monkeypatch):
    failed = failed_cluster(stacks)
    before = svg_of(failed)
    failed.all_resources.update(action="CREATE", status="COMPLETE", role="")
    monkeypatch.setattr(engines, "COMMANDS", [])
    after = groups_in(svg_of(failed))
    assert "style-complete" in after["announce"].get("class")
    assert all(
        after[address].get("transform") == element.get("transform")
        for address, element in groups_in(before).items()
    )


def test_a_stack_with_no_resources_is_an_empty_picture(stacks):
    assert groups_in(svg_of(stacks.create(hot()))) == {}
