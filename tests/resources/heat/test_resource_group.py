import pytest

from orchweb.stacks.operations import Options
from tests.resources.support import attr, batches, diagnostics, members
from tests.support import hot, resource

OUTPUTS = {"values": attr("group", "output"), "removed": attr("group", "removed_rsrc_list")}


def group(count=3, value="old", policy=None, member=None, **properties):
    definition = resource("TestResource", value=value, wait_secs=0.02, **member or {})
    made = resource("ResourceGroup", count=count, resource_def=definition, **properties)
    return hot({"group": made | {"update_policy": policy or {}}}, OUTPUTS)


def removing(*entries, **options):
    return group(value="%index%", removal_policies=[{"resource_list": list(entries)}], **options)


def rolling(size, **more):
    return {"rolling_update": {"max_batch_size": size, **more}}


def test_a_new_count_leaves_the_other_members_untouched(stacks):
    stack = stacks.create(group(2))
    stacks.update(stack, group(4))
    assert batches(stack, "group") == [{"create 2", "create 3"}]
    stacks.update(stack, group(1))
    assert members(stack, "group") == ["0"]
    assert stacks.states(stack)["group.0"] == "CREATE_COMPLETE"


def test_members_are_removed_by_name_or_id_and_their_names_are_skipped(stacks):
    stack = stacks.create(removing())
    stacks.update(stack, removing(0, stacks.ids(stack)["group.2"], "no-such-member"))
    assert stacks.outputs(stack) == {"values": ["1", "3", "4"], "removed": ["0", "2"]}


def test_removals_add_up_unless_the_mode_is_update(stacks):
    stack = stacks.create(removing("0"))
    stacks.update(stack, removing("1"))
    assert stacks.outputs(stack) == {"values": ["2", "3", "4"], "removed": ["0", "1"]}
    stacks.update(stack, removing("1", removal_policies_mode="update"))
    assert stacks.outputs(stack) == {"values": ["0", "2", "3"], "removed": ["1"]}


def test_members_are_created_in_batches(stacks):
    stack = stacks.create(group(3, policy={"batch_create": {"max_batch_size": 2, "pause_time": 0.01}}))
    assert batches(stack, "group") == [{"create 0", "create 1"}, {"create 2"}]


def test_a_failed_batch_stops_the_later_ones_and_the_fix_goes_in_batches_too(stacks):
    policy = {"batch_create": {"max_batch_size": 1}}
    stack = stacks.create(group(policy=policy, member={"fail": True}))
    assert [stacks.states(stack)[f"group.{name}"] for name in "01"] == ["CREATE_FAILED", "INIT_COMPLETE"]
    stacks.update(stack, group(policy=policy))
    assert batches(stack, "group")[:3] == [{"create 0"}, {"create 1"}, {"create 2"}]


def test_a_rolling_update_adds_new_members_first_and_then_goes_from_the_last(stacks):
    stack = stacks.create(group(3))
    stacks.update(stack, group(4, "new", rolling(2)))
    assert batches(stack, "group") == [{"create 3"}, {"update 2", "update 1"}, {"update 0"}]
    assert stacks.outputs(stack)["values"] == ["new"] * 4


def test_spares_keep_enough_members_in_service_and_then_go(stacks):
    stack = stacks.create(group(2))
    stacks.update(stack, group(2, "new", rolling(1, min_in_service=2)))
    assert batches(stack, "group") == [{"create 2"}, {"update 1"}, {"update 0"}, {"delete 2"}]
    assert stacks.outputs(stack)["values"] == ["new", "new"]


def test_members_that_are_to_go_serve_in_the_place_of_spares(stacks):
    stack = stacks.create(group(3))
    stacks.update(stack, group(2, "new", rolling(1, min_in_service=2)))
    assert batches(stack, "group") == [{"update 1"}, {"update 0"}, {"delete 2"}]


def test_a_new_count_alone_is_not_rolled_out(stacks):
    stack = stacks.create(group(1))
    stacks.update(stack, group(3, policy=rolling(1, min_in_service=3)))
    assert batches(stack, "group") == [{"create 1", "create 2"}]


def test_a_retry_of_a_rolling_update_still_spares_the_other_members(stacks):
    stack = stacks.create(group())
    stacks.update(stack, group(value="new", policy=rolling(1), member={"fail": True}))
    stacks.do("retry", stack)
    assert stack.state == "UPDATE_FAILED"
    assert [stacks.states(stack)[f"group.{name}"] for name in "01"] == ["CREATE_COMPLETE"] * 2


def test_a_rollback_of_a_rolling_update_leaves_no_spare(stacks):
    policy = rolling(1, min_in_service=2)
    stack = stacks.create(group(2, policy=policy))
    failing = group(2, "new", policy, {"fail": True})
    stacks.update(stack, failing, options=Options(disable_rollback=False))
    assert (stack.state, members(stack, "group")) == ("ROLLBACK_COMPLETE", ["0", "1"])


def test_the_id_of_a_group_is_that_of_its_stack(stacks):
    made = resource("ResourceGroup", resource_def=resource("None"))
    stack = stacks.create(hot({"group": made}, {"id": {"get_resource": "group"}}))
    assert stacks.outputs(stack)["id"] == stacks.ids(stack)["group"]


@pytest.mark.parametrize("count", [10**6, 10**30])
def test_a_huge_count_is_refused_at_the_count(count):
    [error] = diagnostics(group(count))
    assert (error.code, error.path) == ("limit-exceeded", "resources.group.properties.count")


def chain(*kinds, **properties):
    shared = {"value": "same", "wait_secs": 0.02}
    made = resource("ResourceChain", resources=list(kinds), resource_properties=shared, **properties)
    return hot({"chain": made})


@pytest.mark.parametrize(
    ("concurrent", "order"), [(False, [{"create 0"}, {"create 1"}]), (True, [{"create 0", "create 1"}])]
)
def test_a_chain_goes_in_turn_unless_it_is_concurrent(stacks, concurrent, order):
    stack = stacks.create(chain(*["OS::Heat::TestResource"] * 2, concurrent=concurrent))
    assert batches(stack, "chain") == order


def test_a_longer_chain_keeps_the_links_that_it_had(stacks):
    stack = stacks.create(chain("OS::Heat::TestResource"))
    stacks.update(stack, chain("OS::Heat::TestResource", "OS::Heat::None"))
    assert batches(stack, "chain") == [{"create 1"}]


def test_an_unknown_type_in_a_chain_is_reported_at_its_item():
    [error] = diagnostics(chain("OS::Heat::None", "OS::Heat::Nome"))
    assert error.snippet.strip() == "- OS::Heat::Nome"


def test_an_attribute_from_inside_an_empty_group_or_template_is_null(stacks):
    reads = [
        attr("group", "resource.0.output"),
        attr("group", "resource.0", "output"),
        attr("stub", "resource.x"),
    ]
    resources = {
        "group": resource("ResourceGroup", count=0, resource_def=resource("TestResource")),
        "stub": resource("stub.yaml"),
        "reader": resource("Value", value=reads),
    }
    stack = stacks.create(
        hot(resources, {"read": attr("reader", "value")}), {"stub.yaml": hot()}, strict=True
    )
    assert stacks.outputs(stack) == {"read": [None, None, None]}
