import pytest

from orchweb.stacks.operations import InvalidError
from tests.resources.infrastructure import cause, server, volume
from tests.resources.support import attr, refusal
from tests.support import hot, resource

KEY = "OS::Nova::KeyPair"
TYPED = {"image": "debian", "volume_size": 1, "volume_type": "fast"}


@pytest.fixture
def cap(stand_in):
    stand_in.add("flavors", name="m1.tiny")
    stand_in.add("images", name="debian")
    stand_in.add("types", id="fast", name="fast")
    stand_in.fail("GET", "/types/fast", 200, body={"volume_type": {"id": "fast"}}, times=9)

    def cap(newest):
        stand_in.microversions["compute" if newest < "3" else "block-storage"] = (f"{newest[0]}.1", newest)

    return cap


@pytest.mark.parametrize(("newest", "asked"), [("2.100", "2.79"), ("2.53", "2.53")])
def test_a_cloud_is_asked_for_no_newer_version_than_it_has(stacks, stand_in, cap, far, newest, asked):
    cap(newest)
    assert stacks.create(hot({"box": server()}), options=far).state == "CREATE_COMPLETE"
    versions = {headers["OpenStack-API-Version"] for _, path, headers in stand_in.seen if "/servers" in path}
    assert versions == {f"compute {asked}"}


@pytest.mark.parametrize(
    ("definition", "newest", "path", "needed"),
    [
        (resource(KEY, name="ann@example.com"), "2.91", "properties.name", "2.92"),
        (
            resource("OS::Nova::ServerGroup", rules={"max_server_per_host": 2}),
            "2.63",
            "properties.rules",
            "2.64",
        ),
        (
            server(image=None, block_device_mapping_v2=[TYPED]),
            "2.66",
            "properties.block_device_mapping_v2[0].volume_type",
            "2.67",
        ),
        (server(), "2.42", "type", "2.52"),
        (volume() | {"deletion_policy": "Snapshot"}, "3.27", "deletion_policy", "3.43"),
    ],
)
def test_what_needs_a_newer_cloud_is_refused_at_its_line(stacks, cap, far, definition, newest, path, needed):
    cap(newest)
    found = refusal(stacks, hot({"it": definition}), options=far)
    assert (found.code, found.path) == ("cloud-too-old", f"resources.it.{path}")
    assert needed in found.message
    assert newest in found.message


def test_a_value_that_only_the_run_learns_is_refused_then(stacks, stand_in, cap, far):
    cap("2.79")
    parts = {"name": resource("TestResource", value="a.b"), "key": resource(KEY, name=attr("name", "output"))}
    found = cause(stacks, stacks.create(hot(parts), options=far))
    assert (found.code, found.path) == ("cloud-too-old", "resources.key.properties.name")


def test_a_rebuild_with_new_user_data_is_refused_before_it_starts(stacks, cap, far):
    cap("2.53")
    stack = stacks.create(hot({"box": server()}), options=far)
    with pytest.raises(InvalidError, match=r"user_data needs microversion 2\.57"):
        stacks.update(stack, hot({"box": server(user_data="new", user_data_update_policy="REBUILD")}))
