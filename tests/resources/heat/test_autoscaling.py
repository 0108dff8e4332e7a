import pytest

from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations, reports
from tests.resources.support import attr, batches, diagnostics, last_signal, members, ref
from tests.support import blueprint, hot, resource

OUTPUTS = {
    "size": attr("group", "current_size"),
    "refs": attr("group", "refs"),
    "values": attr("group", "outputs_list", "output"),
    "url": attr("policy", "alarm_url"),
}


def scaling(amount=1, kind="change_in_capacity", policy=None, member=None, **properties):
    sizes = {"min_size": 1, "max_size": 4, "desired_capacity": 2} | properties
    definition = resource("TestResource", **member or {"value": "old"})
    adjustment = {"adjustment_type": kind, "scaling_adjustment": amount} | (policy or {})
    resources = {
        "group": resource(
            "AutoScalingGroup",
            resource=definition,
            **{key: size for key, size in sizes.items() if size is not None},
        ),
        "policy": resource("ScalingPolicy", auto_scaling_group_id=ref("group"), **adjustment),
    }
    return hot(resources, OUTPUTS)


def fire(stacks, stack, address="policy"):
    stacks.signal(stack, address)
    return stacks.outputs(stacks.wait(stack))


@pytest.mark.parametrize(
    ("amount", "kind", "step", "size"),
    [
        (1, "change_in_capacity", None, 3),
        (9, "change_in_capacity", None, 4),
        (-9, "change_in_capacity", None, 1),
        (3, "exact_capacity", None, 3),
        (1, "percent_change_in_capacity", None, 3),
        (-1, "percent_change_in_capacity", None, 1),
        (99, "percent_change_in_capacity", None, 3),
        (10, "percent_change_in_capacity", 2, 4),
    ],
)
def test_a_signal_resizes_the_group_within_its_bounds(stacks, amount, kind, step, size):
    stack = stacks.create(scaling(amount, kind, step and {"min_adjustment_step": step}))
    assert fire(stacks, stack)["size"] == len(members(stack, "group")) == size
    assert stack.state == "CREATE_COMPLETE"


def test_signals_that_arrive_together_all_count_up_to_the_limit(stacks):
    stack = stacks.create(scaling())
    stacks.signal(stack, "policy")
    stacks.signal(stack, "policy")
    assert fire(stacks, stack)["size"] == 4
    assert "would stay at the size 4" in last_signal(stack, "policy")


def test_the_oldest_member_goes_first(stacks):
    stack = stacks.create(scaling(desired_capacity=1))
    [oldest, newest] = fire(stacks, stack)["refs"]
    stacks.update(stack, scaling(desired_capacity=1))
    assert stacks.outputs(stack)["refs"] == [newest] != [oldest]


def test_an_unhealthy_member_goes_before_the_oldest(stacks):
    stack = stacks.create(scaling(desired_capacity=1))
    [oldest, newest] = fire(stacks, stack)["refs"]
    operations.mark_health(stacks.member, stack.all_resources.get(physical_id=newest), unhealthy=True)
    stacks.update(stack, scaling(desired_capacity=1))
    assert stacks.outputs(stack)["refs"] == [oldest]


def test_an_update_keeps_the_size_if_no_capacity_is_desired(stacks):
    stack = stacks.create(scaling(desired_capacity=None))
    before = fire(stacks, stack)["refs"]
    stacks.update(stack, scaling(2, desired_capacity=None))
    assert stacks.outputs(stack)["refs"] == before
    assert fire(stacks, stack)["size"] == 4


def test_the_groups_cooldown_starts_with_its_creation(stacks):
    stack = stacks.create(scaling(cooldown=3600))
    assert fire(stacks, stack)["size"] == 2
    assert "cooldown" in last_signal(stack, "policy")


def test_a_policys_cooldown_starts_when_it_acts(stacks):
    stack = stacks.create(scaling(policy={"cooldown": 3600}))
    assert [fire(stacks, stack)["size"] for _ in range(2)] == [3, 3]


def test_a_suspended_stack_is_not_scaled(stacks):
    stack = stacks.do("suspend", stacks.create(scaling()))
    assert fire(stacks, stack)["size"] == 2
    assert fire(stacks, stacks.do("resume", stack))["size"] == 3


def test_a_new_definition_is_rolled_out_with_a_spare(stacks):
    stack = stacks.create(scaling())
    names = members(stack, "group")
    member = {"value": "new", "wait_secs": 0.02}
    stacks.update(stack, scaling(member=member, rolling_updates={"min_in_service": 2}))
    steps = [step.split()[0] for [step] in batches(stack, "group")]
    assert steps == ["create", "update", "update", "delete"]
    assert (members(stack, "group"), stacks.outputs(stack)["values"]) == (names, ["new", "new"])


def test_scaling_in_a_nested_stack_reaches_the_roots_outputs(stacks):
    main = hot({"tier": resource("tier.yaml")}, {"size": attr("tier", "size")})
    stack = stacks.create(main, {"tier.yaml": scaling()})
    assert fire(stacks, stack, "tier.policy") == {"size": 3}


def test_a_group_that_a_failed_update_never_reached_is_not_scaled(stacks):
    def main(fail):
        return hot({"first": resource("TestResource", fail=fail), "tier": resource("tier.yaml", "first")})

    files = {"tier.yaml": scaling()}
    stack = stacks.update(stacks.create(main(False), files), main(True), files)
    for _ in range(2):
        fire(stacks, stack, "tier.policy")
    assert "did not get as far as group" in last_signal(stack, "tier.policy")
    assert len(members(stack, "tier.group")) == 2


def test_a_member_that_fails_to_scale_is_a_cause(stacks):
    stack = stacks.create(scaling(member={"fail": True}, min_size=0, desired_capacity=0))
    assert fire(stacks, stack)["size"] == 0
    assert [diagnostic.code for diagnostic in stacks.report(stack).diagnostics if diagnostic.is_error] == [
        "resource-failed"
    ]


def test_a_policy_whose_group_is_not_there_says_so(stacks):
    policy = {"auto_scaling_group_id": "nope", "adjustment_type": "exact_capacity", "scaling_adjustment": 1}
    stack = stacks.create(hot({"policy": resource("ScalingPolicy", **policy)}))
    fire(stacks, stack)
    assert 'no autoscaling group "nope"' in last_signal(stack, "policy")


def test_a_preview_foretells_the_names_of_new_members(stacks):
    stack, plan = stacks.create(scaling()), blueprint(scaling(desired_capacity=4))
    foretold = {
        str(change.address) for change in preview(operations.plan_update(stacks.member, stack, plan)).changes
    }
    assert foretold == set(stacks.ids(stacks.update(stack, plan)))


def test_the_url_of_a_policy_is_secret(stacks):
    stack = stacks.create(scaling())
    assert "/signal/" in stacks.outputs(stack)["url"]
    assert reports.report(stack, revealed=False).outputs["url"] == "******"


@pytest.mark.parametrize(
    ("options", "path"),
    [
        ({"min_size": 5, "desired_capacity": None}, "group.properties.min_size"),
        ({"desired_capacity": 5}, "group.properties.desired_capacity"),
        ({"desired_capacity": 0}, "group.properties.desired_capacity"),
        ({"desired_capacity": 10**9, "max_size": 10**9}, "group.properties.desired_capacity"),
        ({"policy": {"min_adjustment_step": 1}}, "policy.properties.min_adjustment_step"),
        ({"member": {"valeu": "x"}}, "group.properties.resource.properties.valeu"),
    ],
)
def test_a_mistake_is_reported_at_its_property(options, path):
    assert [diagnostic.path for diagnostic in diagnostics(scaling(**options))] == [f"resources.{path}"]
