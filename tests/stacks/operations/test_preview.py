from random import Random

import pytest

from orchweb.engine.plan.planner import KNOWN_AFTER_APPLY, preview
from orchweb.hot.values import reveal
from orchweb.stacks import operations
from tests.stacks.operations.generated import design
from tests.support import blueprint, hot, resource


def planned(stacks, stack, plan):
    return [
        change.to_json() for change in preview(operations.plan_update(stacks.member, stack, plan)).changes
    ]


def test_a_preview_gives_old_and_new_values_and_what_forces_a_replacement(stacks):
    def plan(length, **more):
        inner = hot(
            {
                "key": resource("RandomString", length=length),
                "copy": resource("Value", value={"get_resource": "key"}),
            }
        )
        return blueprint(
            hot({"inner": resource("inner.yaml"), "still": resource("None"), **more}), {"inner.yaml": inner}
        )

    stack = stacks.create(plan(8, old=resource("None")))
    changes = {
        change["resource"]: change
        for change in planned(stacks, stack, plan(9, new=resource("Value", value=1)))
    }

    assert {address: (change["change"], change["certain"]) for address, change in changes.items()} == {
        "inner": ("update", True),
        "inner.key": ("replace", True),
        "inner.copy": ("update", False),
        "still": ("keep", True),
        "new": ("add", True),
        "old": ("delete", True),
    }
    assert changes["inner.key"]["because"] == "length"
    assert changes["inner.key"]["properties"] == [{"name": "length", "old": 8, "new": 9, "known": True}]
    assert changes["inner.copy"]["properties"] == [
        {"name": "value", "old": "******", "new": KNOWN_AFTER_APPLY, "known": False}
    ]
    assert stack.operations.count() == 1


def test_a_group_whose_count_is_known_only_after_apply_says_so(member):
    group = resource("ResourceGroup", count={"get_attr": ["size", "output"]}, resource_def=resource("None"))
    plan = blueprint(hot({"size": resource("TestResource", value="2"), "group": group}))
    changes = preview(operations.plan_create(member, "new", plan)).changes
    assert [(str(change.address), change.contents_known) for change in changes] == [
        ("size", True),
        ("group", False),
    ]


def what_was_done(stack, before):
    """For each address, the changes that the latest operation made."""
    events = [event for event in stack.operation.events.filter(status="COMPLETE") if event.resource_id]
    actions = {
        address: {event.action for event in events if event.address == address}
        for address in {*before, *(event.address for event in events)}
    }
    verdicts = {
        (): "keep",
        ("UPDATE",): "update",
        ("CREATE",): "add",
        ("DELETE",): "delete",
        ("CREATE", "DELETE"): "replace",
    }
    return {address: verdicts[tuple(sorted(done))] for address, done in actions.items()}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_apply_does_what_the_preview_said(stacks, seed):
    random = Random(seed)
    stack = stacks.create(design(random).blueprint)
    for _ in range(6):
        plan, before = design(random).blueprint, stacks.ids(stack)
        changes = planned(stacks, stack, plan)
        done = what_was_done(stacks.update(stack, plan), before)
        nesting = set(stack.family.live().values_list("address", flat=True))

        assert stack.state == "UPDATE_COMPLETE"
        assert {change["resource"] for change in changes} == done.keys()
        for change in changes:
            allowed = {change["change"]}
            if not change["certain"]:
                allowed |= {"keep", "update"}
            if change["resource"] in nesting and change["change"] == "keep":
                allowed = {"update"}  # A child stack is always walked, to see whether anything in it changes.
            assert done[change["resource"]] in allowed, change
        for change in changes:
            for shown in (
                one for one in change["properties"] if one["known"] and "******" not in str(one["new"])
            ):
                assert (
                    reveal(stacks.resource(stack, change["resource"]).properties[shown["name"]])
                    == shown["new"]
                )
