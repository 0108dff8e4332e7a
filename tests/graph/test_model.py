import json

from django.db import connection
from django.test.utils import CaptureQueriesContext

from orchweb.stacks.graph import graph_of
from tests.support import CASES, blueprint_in, hot, resource


def case(stacks, name, **options):
    return stacks.create(blueprint_in(CASES / "core" / name, **options))


def nodes_of(stack):
    return {node["address"]: node for node in json.loads(json.dumps(graph_of(stack).to_json()))["nodes"]}


def test_every_depth_is_described_with_its_part_in_the_failure(failed):
    nodes = nodes_of(failed)
    join = nodes["cluster.nodes.1.install.join"]
    assert (join["role"], join["status"], join["type"]) == (
        "cause",
        "CREATE_FAILED",
        "OS::Heat::SoftwareDeployment",
    )
    assert (join["file"], join["line"]) == ("software/install.yaml", 12)
    assert join["parent"] == nodes["cluster.nodes.1.install"]["id"]
    assert [nodes[name]["role"] for name in ("cluster", "cluster.nodes.0", "announce")] == [
        "through",
        None,
        "blocked",
    ]
    assert [nodes[name]["kind"] for name in ("cluster", "cluster.nodes")] == ["stack", "group"]
    assert nodes["cluster"]["parent"] is None
    assert nodes["cluster.nodes.0.box"]["simulated"]


def test_an_edge_says_how_and_on_which_line(stacks):
    stack = stacks.create("""
        heat_template_version: 2021-04-16
        resources:
          a: {type: OS::Heat::None}
          b:
            type: OS::Heat::None
            depends_on: a
    """)
    nodes = nodes_of(stack)
    expected = {"source": nodes["a"]["id"], "target": nodes["b"]["id"], "how": "depends_on", "line": 6}
    assert graph_of(stack).to_json()["edges"] == [expected]


def test_the_output_is_the_cause_when_a_resource_fails_on_reading_it(stacks):
    nodes = nodes_of(case(stacks, "resource-reads-output-broken-at-run-time"))
    output = nodes["service.outputs.settings"]
    assert (output["role"], output["file"], output["parent"]) == (
        "cause",
        "bottom.yaml",
        nodes["service"]["id"],
    )
    assert (nodes["reader"]["status"], nodes["reader"]["role"]) == ("CREATE_FAILED", "through")
    assert nodes["service"]["on_failing_path"]


def test_the_output_is_the_cause_when_strict_mode_fails_its_stack(stacks):
    nodes = nodes_of(case(stacks, "strict-fails-the-child-itself", strict=True))
    assert [node["kind"] for node in nodes.values() if node["role"] == "cause"] == ["output"]


def test_a_complete_stack_shows_only_the_innermost_broken_output(stacks):
    stack = case(stacks, "output-missing-two-levels-down")
    outputs = [node for node in nodes_of(stack).values() if node["kind"] == "output"]
    assert stack.state == "CREATE_COMPLETE"
    assert [(node["file"], node["status"], node["role"]) for node in outputs] == [
        ("middle.yaml", "BROKEN", None)
    ]


def test_a_nested_stack_is_described_by_itself(failed):
    nodes = nodes_of(failed.family.get(address="cluster.nodes.1"))
    assert all(address.startswith("cluster.nodes.1.") for address in nodes)
    assert nodes["cluster.nodes.1.box"]["parent"] is None


def test_a_larger_stack_takes_no_more_queries(stacks):
    def queries(count):
        group = resource("ResourceGroup", count=count, resource_def={"type": "leaf.yaml"})
        stack = stacks.create(hot({"group": group}), {"leaf.yaml": hot({"a": resource("None")})})
        with CaptureQueriesContext(connection) as captured:
            graph_of(stack).to_json()
        return len(captured)

    assert queries(1) == queries(20)
