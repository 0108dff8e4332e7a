from orchweb.engine.plan.planner import preview
from orchweb.engine.plan.validate import validate
from orchweb.graph import planned, svg
from orchweb.graph.folding import fold
from orchweb.stacks import reports
from orchweb.stacks.graph import graph_of
from orchweb.stacks.storage import rows
from tests.support import blueprint, hot, resource


def test_the_engines_state_gives_the_graph_that_the_database_does(failed):
    def facts(graph):
        described = graph.to_json()
        nodes = [{name: node[name] for name in node if name != "simulated"} for node in described["nodes"]]
        return sorted(map(str, nodes)), sorted(map(str, described["edges"]))

    in_memory = planned.of_state(rows.load_state(failed.pk), reports.occurrences(failed))
    assert facts(in_memory) == facts(graph_of(failed))


def test_a_preview_marks_each_change(stacks):
    def template(version, other):
        return hot(
            {
                "same": resource("None"),
                "value": resource("Value", value=version),
                "key": resource("RandomString", length=10 + version),
                other: resource("None"),
            }
        )

    stack = stacks.create(template(1, "old"))
    validation = validate(blueprint(template(2, "new")), deploying=True, existing=rows.load_state(stack.pk))
    graph = planned.of_validation(validation, "stack", preview(validation).changes)
    assert {node.name: node.style.slug for node in graph.nodes.values()} == {
        "same": "keep",
        "value": "update",
        "key": "replace",
        "new": "add",
        "old": "remove",
    }
    assert "style-remove" in svg.still(fold(graph))
    assert 'role="button"' not in svg.still(fold(graph))
