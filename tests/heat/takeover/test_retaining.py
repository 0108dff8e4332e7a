"""The update that a release sends, for the types that a recording has none of."""

import pytest

from orchweb.heat.plan.before import rebuild
from orchweb.heat.takeover import retaining
from orchweb.heat.takeover.remarks import not_kept
from orchweb.hot.limits import Limits
from tests.heat.plan.support import reading_of
from tests.support import resource

SERVER = resource("OS::Nova::Server", flavor="small", image="old", user_data_format="SOFTWARE_CONFIG")
PORT = resource("OS::Neutron::Port", network="private", replacement_policy="REPLACE_ALWAYS")


def pool_of(member):
    return resource("AutoScalingGroup", min_size=1, max_size=3, desired_capacity=1, resource=member)


def calm_tree(reading):
    return rebuild(retaining.calmed(reading, Limits()), Limits()).node


def test_heat_is_left_no_way_to_rebuild_replace_or_resize():
    reading = reading_of({"web": SERVER, "port": PORT, "pool": pool_of(SERVER)}, {"pool": ["a", "b"]})
    hooked = {"resource_registry": {"resources": {"w*": {"hooks": "pre-delete"}}}}
    body = retaining.update_of(tree := calm_tree(reading), reading.template, hooked, {})
    sent = body["template"]["resources"]
    assert list(retaining.hazards(tree)) == []
    assert {name: definition.get("deletion_policy") for name, definition in sent.items()} == {
        "web": "Retain",
        "port": "Retain",
        "pool": None,
    }
    assert sent["web"]["properties"]["image_update_policy"] == "REPLACE"
    assert "replacement_policy" not in sent["port"]["properties"]
    assert "desired_capacity" not in sent["pool"]["properties"]
    assert body["environment"]["resource_registry"]["resources"] == {
        "w*": {"hooks": []},
        **{name: {"restricted_actions": ["replace"]} for name in ("web", "port")},
        "pool": {name: {"restricted_actions": ["replace", "update"]} for name in "ab"},
    }


@pytest.mark.parametrize(
    ("resources", "words"),
    [
        ({"pool": pool_of(PORT)}, "replaces pool.a in any update"),
        ({"handle": resource("UpdateWaitConditionHandle")}, "replaces handle in any update"),
        ({"web": SERVER | {"properties": {"map_merge": [SERVER["properties"]]}}}, "One function gives"),
    ],
)
def test_what_cannot_be_calmed_is_named(resources, words):
    [hazard] = retaining.hazards(
        calm_tree(reading_of(resources, {"pool": ["a"]} if "pool" in resources else None))
    )
    assert words in hazard.message


@pytest.mark.parametrize(
    ("scopes", "expected"),
    [({"*": {"db": {"A::B": "b.yaml"}}}, True), ({"*": {"A::B": "b.yaml", "db": {"hooks": []}}}, False)],
)
def test_a_type_that_a_wildcard_maps_for_a_nested_resource_is_noticed(scopes, expected):
    assert retaining.has_scoped_wildcards({"resource_registry": {"resources": scopes}}) is expected


def test_a_root_with_a_hook_and_nothing_to_retain_is_rid_of_the_hook():
    reading = reading_of({"pool": pool_of(SERVER)}, {"pool": ["a"]})
    hooked = {"resource_registry": {"resources": {"pool": {"a": {"hooks": "pre-delete"}}}}}
    assert retaining.has_hooks(hooked)
    sent = retaining.update_of(calm_tree(reading), reading.template, hooked, {})
    assert not retaining.has_hooks(sent["environment"])


def test_a_guest_that_polls_heat_is_named():
    through_swift = resource(
        "OS::Nova::Server", **SERVER["properties"], software_config_transport="POLL_TEMP_URL"
    )
    members = calm_tree(reading_of({"web": SERVER, "far": through_swift})).state.members
    assert "still polls Heat" in next(not_kept(members["web"])).message
    assert list(not_kept(members["far"])) == []
