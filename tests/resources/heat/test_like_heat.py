import json
from pathlib import Path

from orchweb.stacks import operations
from tests.resources.support import adopt

HERE = Path(__file__).parent
TEMPLATE = (HERE / "like_heat.yaml").read_text()
OUTPUTS = json.loads((HERE / "like_heat.json").read_text())
EXPORT = json.loads((HERE / "like_heat_export.json").read_text())


def redone(stack):
    events = stack.operation.events.filter(action__in=["CREATE", "DELETE"])
    return list(events.values_list("address", flat=True))


def test_the_outputs_are_those_that_heat_gives(stacks):
    stack = stacks.create(TEMPLATE)
    assert (stack.state, stacks.outputs(stack)) == ("CREATE_COMPLETE", OUTPUTS)


def test_heats_export_is_adopted_and_an_unchanged_update_redoes_nothing(stacks):
    stack = adopt(stacks, TEMPLATE, EXPORT)
    assert (stack.state, stacks.outputs(stack)) == ("ADOPT_COMPLETE", OUTPUTS)
    assert {f"scaling.{name}" for name in EXPORT["resources"]["scaling"]["resources"]} < set(
        stacks.ids(stack)
    )
    assert (stacks.update(stack, TEMPLATE).state, redone(stack)) == ("UPDATE_COMPLETE", [])


def test_our_own_export_is_adopted_with_the_same_ids(stacks):
    old = stacks.create(TEMPLATE)
    ids = {
        resource.address: resource.physical_id
        for resource in old.all_resources.exclude(kind__regex="Group|Chain")
    }
    stack = adopt(stacks, TEMPLATE, json.loads(json.dumps(operations.abandon(stacks.member, old))))
    assert stacks.outputs(stack) == OUTPUTS
    assert ids.items() <= stacks.ids(stack).items()
