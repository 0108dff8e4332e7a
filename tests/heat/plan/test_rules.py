"""Where Heat's rules for the cloud's types are not orchweb's, or rest on what Heat does not tell."""

from copy import deepcopy

import pytest
from msgspec.structs import replace

from orchweb.heat.plan.update import plan_in_heat
from orchweb.hot.limits import Limits
from orchweb.hot.values import MASK
from tests.heat.plan.support import reading_of
from tests.support import blueprint, hot, resource

IMAGE_ID = "0b7b3b1c-6a57-4f0e-9d1a-3f4c5d6e7f80"
BOOT = [{"volume_id": {"get_resource": "disk"}, "delete_on_termination": True, "boot_index": 0}]
SITE = {
    "disk": resource("OS::Cinder::Volume", size=1),
    "web": resource("OS::Nova::Server", flavor="small", image="old", networks=[{"network": "private"}]),
    "db": resource("OS::Nova::Server", flavor="small", block_device_mapping_v2=BOOT),
    "note": resource("TestResource", update_replace_value={"get_attr": ["web", "networks", "private", 0]}),
    "bucket": resource("OS::Swift::Container", name="files"),
    "trunk": resource("OS::Neutron::Trunk", port="first"),
    "share": resource("OS::Manila::Share", share_protocol="NFS", size=1),
    "own": resource("Site::Plugin", colour="red"),
}


def planned(changes, resources=SITE, inside=None):
    wanted = deepcopy(resources)
    for name, properties in changes.items():
        wanted[name]["properties"] |= properties
    return plan_in_heat(reading_of(resources, inside), blueprint(hot(wanted)), Limits())


def fates(checked):
    """A ? is for what is not certain, and a ! for data that goes."""
    return {
        str(change.address): change.action
        + "?" * (not change.certain)
        + "!" * bool(change.loss and change.loss.holds_data)
        for change in checked.plan.changes
        if change.action != "keep"
    }


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"bucket": {"X-Container-Read": ".r:*"}}, {"bucket": "replace!"}),
        ({"web": {"flavor": "large"}}, {"web": "update", "note": "replace?"}),
        ({"web": {"image": "new"}}, {"web": "update!", "note": "replace?"}),
        ({"web": {"image": IMAGE_ID}}, {"web": "update?!", "note": "replace?"}),
        (
            {"web": {"flavor": "large", "flavor_update_policy": "REPLACE"}},
            {"web": "replace!", "note": "replace?"},
        ),
        ({"db": {"key_name": "other"}}, {"db": "replace!", "disk": "delete!"}),
        ({"db": {"personality": {}}}, {"db": "update?"}),
        ({"disk": {"backup_id": "earlier"}}, {"disk": "update!"}),
        (
            {"note": {"update_replace_value": {"get_attr": ["web", "networks", "private", 1]}}},
            {"note": "replace?"},
        ),
        ({"share": {"share_protocol": "CIFS"}}, {"share": "replace"}),
        ({"own": {"colour": "blue"}}, {"own": "replace?"}),
    ],
)
def test_a_change_has_the_worst_effect_that_it_can_have_in_heat(changes, expected):
    checked = planned(changes)
    assert checked.is_valid, checked.diagnostics
    assert fates(checked) == expected


@pytest.mark.parametrize(
    ("attribute", "bound", "expected"),
    [
        ("fixed_ip_address", {}, {"note": "replace?"}),
        ("fixed_ip_address", {"port_id": "first"}, {}),
        ("floating_ip_address", {}, {}),
    ],
)
def test_what_reads_an_attribute_that_heat_does_not_cache_may_catch_up(attribute, bound, expected):
    resources = {
        "address": resource("OS::Neutron::FloatingIP", floating_network="public", **bound),
        "note": resource("TestResource", update_replace_value={"get_attr": ["address", attribute]}),
    }
    assert fates(planned({}, resources)) == expected


@pytest.mark.parametrize(
    ("word", "given", "expected"),
    [
        ("large", {}, {}),
        ("huge", {}, {"disk": "delete?!", "note": "add?"}),
        ("large", {"mode": "large"}, {}),
        ("large", {"mode": "small"}, {"disk": "delete!", "note": "add"}),
    ],
)
def test_a_condition_on_a_masked_value_comes_out_as_it_did_unless_either_changes(word, given, expected):
    def sections(word):
        is_large = {"equals": [{"get_param": "mode"}, word]}
        return {"parameters": {"mode": {"type": "string", "hidden": True}}, "conditions": {"large": is_large}}

    resources = {
        "disk": SITE["disk"] | {"condition": "large"},
        "note": resource("TestResource") | {"condition": {"not": "large"}},
    }
    reading = reading_of(resources, **sections("large"))
    reading.resources.pop()
    reading.stack["parameters"] = reading.environment["parameters"] = {"mode": MASK}
    wanted = replace(blueprint(hot(resources, **sections(word))), parameters=given)
    assert fates(plan_in_heat(reading, wanted, Limits())) == expected


def test_a_change_that_heat_refuses_is_a_failure_at_its_line():
    [error] = (found for found in planned({"trunk": {"port": "second"}}).diagnostics if found.is_error)
    assert (error.code, error.snippet.strip()) == ("immutable", "port: second")


def test_a_rolling_update_that_needs_a_spare_may_cost_the_oldest_member():
    rolling = {"min_size": 2, "max_size": 3, "rolling_updates": {"min_in_service": 2}}
    resources = {
        "pool": resource("AutoScalingGroup", resource=resource("OS::Cinder::Volume", size=1), **rolling)
    }
    found = fates(
        planned(
            {"pool": {"resource": resource("OS::Cinder::Volume", size=2)}}, resources, {"pool": ["a", "b"]}
        )
    )
    assert (found["pool.a"], found["pool.b"]) == ("delete?!", "update")


@pytest.mark.parametrize(
    ("status", "expected"), [("CREATE_COMPLETE", {}), ("UPDATE_COMPLETE", {"size": "update?"})]
)
def test_what_reads_a_group_that_may_have_been_scaled_may_catch_up(status, expected):
    adjustment = {"adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
    resources = {
        "pool": resource("AutoScalingGroup", min_size=1, max_size=3, resource=resource("None")),
        "grow": resource("ScalingPolicy", auto_scaling_group_id={"get_resource": "pool"}, **adjustment),
        "size": resource("Value", value={"get_attr": ["pool", "current_size"]}),
    }
    reading = reading_of(resources, {"pool": ["a", "b"]})
    reading.nested.append({"id": "pool", "stack_status": status})
    assert fates(plan_in_heat(reading, blueprint(hot(resources)), Limits())) == expected
