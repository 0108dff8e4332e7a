import json
from xml.etree import ElementTree

import pygraphviz
import pytest

from tests.cli.support import FAILING_CLUSTER, Site, write
from tests.graph.support import without_graphviz
from tests.support import hot, resource


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def nodes_of(result):
    return {node["address"]: node for node in json.loads(result.stdout)["nodes"]}


def test_a_template_is_drawn_with_no_server_and_no_database(site):
    assert site.run("graph", "-t", FAILING_CLUSTER, "-o", "stack.svg").returncode == 0
    drawn = {element.get("data-address") for element in ElementTree.parse(site.folder / "stack.svg").iter()}
    assert {"announce", "cluster.nodes.2.install.join"} <= drawn
    assert not list(site.data.glob("*.sqlite*"))


def test_dot_is_the_default_and_is_the_same_each_time(site):
    first, second = (site.call("graph", "-t", FAILING_CLUSTER).stdout for _ in range(2))
    assert first == second
    assert len(pygraphviz.AGraph(string=first).subgraphs()) == 1
    assert "depends_on, line 7" in first


def test_depth_leaves_out_what_lies_deeper(site):
    assert nodes_of(site.call("graph", "-t", FAILING_CLUSTER, "-f", "json", "--depth", 1)).keys() == {
        "cluster",
        "announce",
    }


def test_a_group_of_unknown_size_shows_one_member_as_uncertain(site):
    group = resource("ResourceGroup", count={"get_param": "size"}, resource_def={"type": "OS::Heat::None"})
    main = (
        write(site.folder, {"main.yaml": hot({"group": group}, parameters={"size": {"type": "number"}})})
        / "main.yaml"
    )
    assert nodes_of(site.call("graph", "-t", main, "-f", "json"))["group.0"]["uncertain"]
    assert len(nodes_of(site.call("graph", "-t", main, "-f", "json", "-P", "size=3"))) == 4


def test_a_mistake_is_marked_and_located(site):
    write(
        site.folder,
        {"main.yaml": hot({"child": resource("child.yaml")}), "child.yaml": hot({"bad": resource("Valeu")})},
    )
    result = site.call("graph", "-t", site.folder / "main.yaml", "-f", "json")
    assert {address: node["role"] for address, node in nodes_of(result).items()} == {
        "child": "through",
        "child.bad": "cause",
    }
    assert (result.returncode, result.stderr.partition(": ")[0]) == (1, "child.yaml:4")


def test_what_cannot_be_read_or_written_is_refused(site):
    broken = write(site.folder, {"main.yaml": "resources: ["}) / "main.yaml"
    result = site.call("graph", "-t", broken)
    assert (result.returncode, result.stdout) == (1, "")
    result = site.call("graph", "-t", FAILING_CLUSTER, "-o", site.folder / "no/such.dot")
    assert (result.returncode, "Cannot write" in result.stderr) == (2, True)


def test_with_no_graphviz_svg_names_the_package(site):
    result = site.run("graph", "-t", FAILING_CLUSTER, "-f", "svg", **without_graphviz(site.folder))
    assert (result.returncode, "Install the package graphviz" in result.stderr) == (2, True)


def test_the_project_file_gives_a_root_its_environments(site):
    files = {
        "main.yaml": hot({"part": {"type": "My::Part"}}),
        "env.yaml": "resource_registry: {My::Part: OS::Heat::None}",
        "orchweb.yaml": "roots: [{template: main.yaml, environments: [env.yaml]}]",
    }
    write(site.folder, files)

    result = site.run("graph", "-t", "main.yaml", "-f", "json")

    assert result.returncode == 0
    assert nodes_of(result).keys() == {"part"}


def test_a_mistake_in_the_project_file_stops_the_drawing(site):
    write(site.folder, {"main.yaml": hot({}), "orchweb.yaml": "root: [main.yaml]"})

    result = site.run("graph", "-t", "main.yaml")

    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("orchweb.yaml:1: error[unknown-key]")
