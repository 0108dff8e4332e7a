"""What Nova and Cinder are sure to refuse is refused first, at its line."""

import pytest

from orchweb.cloud.compute_rules import MOST_USER_DATA
from tests.resources.infrastructure import attachment, cause, held, server, volume
from tests.resources.support import attr, diagnostics, ref
from tests.support import hot, resource

LONG = "x" * (MOST_USER_DATA + 1)
OTHERS = {
    "blank": volume(),
    "filled": volume(image="debian"),
    "half": resource("SoftwareConfig", config=LONG[: len(LONG) // 2 + 1]),
    "whole": resource("MultipartMime", parts=[{"config": ref("half")}] * 2),
    "later": resource("RandomString"),
}
V2 = "block_device_mapping_v2"


def booting(*devices):
    return server(image=None, **{V2: list(devices)})


def found_in(definition):
    return diagnostics(hot(OTHERS | {"it": definition}))


@pytest.mark.parametrize(
    ("definition", "path"),
    [
        (server(user_data=LONG, user_data_format="RAW"), "user_data"),
        (server(user_data="é" * (len(LONG) // 2)), "user_data"),
        (server(user_data=ref("whole"), user_data_format="SOFTWARE_CONFIG"), "user_data"),
        (server(metadata={"key": ["x" * 252], "soon": attr("later", "value")}), "metadata.key"),
        (server(metadata={"a=b": "c"}), "metadata.a=b"),
        (server(name="web\n"), "name"),
        (server(tags=["a", "b/c"]), "tags[1]"),
        (server(networks=[{"network": "private", "tag": "a,b"}]), "networks[0].tag"),
        (booting({"volume_id": ref("blank")}), f"{V2}[0].volume_id"),
        (booting({"image": "debian"}), f"{V2}[0]"),
        (booting({"volume_id": ref("filled"), "volume_type": "fast"}), f"{V2}[0].volume_type"),
        (booting({"volume_id": ref("filled")}, {"volume_id": ref("blank"), "boot_index": 2}), V2),
        (booting({"volume_id": ref("filled")}, {"swap_size": 1}, {"swap_size": 1}), f"{V2}[2]"),
        (server(**{V2: [{"volume_id": ref("filled")}]}), V2),
        (
            server(**{V2: [{"volume_id": ref("filled"), "device_name": "vda", "boot_index": -1}]}),
            f"{V2}[0].device_name",
        ),
        (volume(metadata={"key": "x" * 256}), "metadata.key"),
        (volume(image="debian", source_volid=ref("filled")), "source_volid"),
        (volume(description="x" * 256), "description"),
        (attachment("later", "blank", mountpoint="vdb"), "mountpoint"),
        (resource("OS::Nova::KeyPair", name="a/b"), "name"),
        (resource("OS::Nova::ServerGroup", policies=["affinity"], rules={"max_server_per_host": 2}), "rules"),
    ],
)
def test_a_sure_refusal_is_one_error_at_its_property(definition, path):
    [found] = found_in(definition)
    assert (found.code, found.path, found.is_error) == ("constraint", f"resources.it.properties.{path}", True)


@pytest.mark.parametrize(
    "definition",
    [
        server(user_data=LONG[1:], user_data_format="RAW"),
        server(metadata={"a b:c": "x" * 255}, name=attr("later", "value"), tags=[attr("later", "value")]),
        server(**{V2: [{"volume_id": ref("blank"), "boot_index": 1}]}),
        server(image=attr("later", "value"), **{V2: [{"volume_id": ref("blank"), "boot_index": -1}]}),
        server(image=attr("later", "value"), **{V2: [{"volume_id": ref("filled"), "device_name": "vda"}]}),
        booting({"image": "debian", "volume_size": attr("later", "value")}),
        booting({"volume_id": attr("later", "value")}),
        resource("OS::Nova::KeyPair", name="ann@example.com"),
        resource("OS::Nova::ServerGroup", name=attr("later", "value"), rules={"max_server_per_host": 2}),
    ],
)
def test_what_may_work_draws_nothing(definition):
    assert found_in(definition) == []


def test_user_data_that_only_its_wrapping_makes_too_long_fails_before_any_call(stacks, cloud):
    box = server(user_data=LONG[1:], networks=[{"subnet": "private-subnet"}])
    found = cause(stacks, stacks.create(hot({"box": box})))
    assert (found.path, held(cloud)) == ("resources.box.properties.user_data", {})


def test_user_data_that_is_never_sent_may_be_of_any_length(stacks, cloud):
    stack = stacks.create(hot({"box": server()}))
    ignored = server(user_data=LONG, user_data_update_policy="IGNORE")
    assert stacks.update(stack, hot({"box": ignored})).state == "UPDATE_COMPLETE"


def test_a_refusal_repeats_nothing_of_hidden_metadata():
    hidden = {"type": "json", "hidden": True, "default": {"heron=quartz": "plover-anvil" * 30}}
    found = diagnostics(hot({"it": server(metadata={"get_param": "meta"})}, parameters={"meta": hidden}))
    assert found
    assert [word for word in ("heron", "plover") if word in str([entry.to_json() for entry in found])] == []


def test_admin_user_draws_a_warning():
    [found] = found_in(server(admin_user="operator"))
    assert (found.path, found.is_error) == ("resources.it.properties.admin_user", False)


@pytest.mark.parametrize(
    ("form", "paths"), [("SOFTWARE_CONFIG", ["resources.it.metadata.deployments"]), ("RAW", [])]
)
def test_the_key_deployments_is_the_agents(form, paths):
    box = server(user_data_format=form) | {"metadata": {"deployments": ["blue"]}}
    assert [found.path for found in found_in(box)] == paths
