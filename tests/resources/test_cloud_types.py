"""What all the types that call a cloud have in common."""

from collections import Counter
from itertools import permutations

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import CloudError, PassingError
from orchweb.resources.catalogue import built_in
from tests.cloud import kinds
from tests.resources.infrastructure import EVERYTHING, NETWORK, cause, held, neutron, server, shown, volume
from tests.resources.support import adopt, attr, diagnostics, ref, refusal
from tests.support import hot, resource


def test_every_type_is_built_kept_checked_and_deleted(stacks, cloud, writes):
    assert {definition["type"] for definition in EVERYTHING.values()} == {
        n for n, kind in built_in().items() if kind.calls_cloud
    }
    stack = stacks.create(hot(EVERYTHING))
    assert (stack.state, stacks.report(stack).diagnostics) == ("CREATE_COMPLETE", [])
    writes.clear()
    assert stacks.update(stack, hot(EVERYTHING)).state == "UPDATE_COMPLETE"
    assert stacks.do("check", stack).state == "CHECK_COMPLETE"
    assert (writes, stacks.report(stack).diagnostics) == ([], [])
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


@pytest.mark.slow
def test_nothing_is_made_twice_when_every_answer_is_lost(stacks, cloud, writes, monkeypatch):
    stacks.do("delete", stacks.create(hot(EVERYTHING)))
    usual = Counter(call for call in writes if call.startswith(("create", "attach", "add")))
    writes.clear()

    def losing(real):
        def call(*args, **kwargs):
            real(*args, **kwargs)
            raise PassingError("The connection dropped.")

        return call

    for verb in ("create", "update", "act", "delete"):
        monkeypatch.setattr(LocalCloud, verb, losing(getattr(LocalCloud, verb)))
    monkeypatch.setattr("orchweb.resources.cloud_types.base.PAUSES", (0,) * 5)
    stack = stacks.create(hot(EVERYTHING))
    assert stack.state == "CREATE_COMPLETE"
    assert Counter(call for call in writes if call.startswith(("create", "attach", "add"))) == usual


def test_a_fault_that_does_not_pass_shows_the_clouds_words_and_request(stacks, cloud, monkeypatch):
    def down(*args, **kwargs):
        raise PassingError("Service Unavailable", "req-7")

    monkeypatch.setattr(LocalCloud, "create", down)
    stack = stacks.create(hot({"net": neutron("Net")}))
    assert cause(stacks, stack).message == "The cloud refused: Service Unavailable (request req-7)"


def test_a_stack_in_heats_export_format_is_adopted_untouched(stacks, cloud, writes):
    inner = {"inner.yaml": hot(EVERYTHING, {"address": attr("floating", "floating_ip_address")})}
    main = hot({"site": resource("inner.yaml")}, {"address": attr("site", "address")})
    original = stacks.create(main, inner)
    address, ids, before = stacks.outputs(original)["address"], stacks.ids(original), held(cloud)
    _, internal = (port["id"] for port in cloud.objects(kinds.PORT, device_id=ids["site.box"]))
    stacks.do("abandon", original)
    data = {"box": {"internal_ports": f'[{{"id": "{internal}"}}]'}}
    done = {"action": "CREATE", "status": "COMPLETE"}
    entries = {
        name: {
            "name": name,
            "type": definition["type"],
            "resource_id": "417" if name == "association" else ids[f"site.{name}"],
            "metadata": {},
            "resource_data": data.get(name, {}),
            **done,
        }
        for name, definition in EVERYTHING.items()
    }
    # Heat puts a child's whole export in the place of its resource, with no `resource_id`.
    exported = {
        "resources": {"site": {"name": "old-site-x", "id": ids["site"], "resources": entries, **done}}
    }
    writes.clear()

    stack = adopt(stacks, main, exported, files=inner)
    assert (stack.state, stacks.outputs(stack)) == ("ADOPT_COMPLETE", {"address": address})
    assert stacks.update(stack, main, inner).state == "UPDATE_COMPLETE"
    assert (writes, held(cloud)) == ([], before)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_adopting_what_is_not_there_fails(stacks, cloud):
    stack = adopt(stacks, hot({"net": neutron("Net")}), {"resources": {"net": {"resource_id": "gone"}}})
    assert cause(stacks, stack).message == "The network gone no longer exists."


def test_an_external_resource_is_read_by_name_and_never_deleted(stacks, cloud):
    external = {"net": {"type": "OS::Neutron::Net", "external_id": "private"}}
    stack = stacks.create(hot(external, {"mtu": attr("net", "mtu")}))
    assert stacks.outputs(stack) == {"mtu": 1500}
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_another_spelling_of_the_same_object_changes_nothing(stacks, cloud, writes):
    private = cloud.resolve(kinds.NETWORK, "private")
    for first, second in permutations([{"network": "private"}, {"network_id": private}]):
        stack = stacks.create(hot({"port": neutron("Port", **first)}))
        writes.clear()
        assert stacks.update(stack, hot({"port": neutron("Port", **second)})).state == "UPDATE_COMPLETE"
        assert writes == []


def test_a_misspelt_name_is_refused_before_anything_is_built(stacks, cloud):
    found = refusal(stacks, hot({"disk": volume(), "box": server(networks=[{"network": "privat"}])}))
    assert (found.path, found.hint) == (
        "resources.box.properties.networks[0].network",
        "Did you mean private?",
    )
    assert held(cloud) == {}


def test_a_failed_update_keeps_a_sound_object_and_the_retry_finishes_it(stacks, cloud, monkeypatch):
    def refuse(*args, **kwargs):
        raise CloudError("Not now.")

    stack = stacks.create(hot({"disk": volume(name="old")}))
    ids = stacks.ids(stack)
    with monkeypatch.context() as patch:
        patch.setattr(LocalCloud, "update", refuse)
        assert stacks.update(stack, hot({"disk": volume(name="new")})).state == "UPDATE_FAILED"
    assert stacks.do("retry", stack).state == "UPDATE_COMPLETE"
    assert (stacks.ids(stack), shown(stacks, stack, "disk")["name"]) == (ids, "new")


def test_a_cloud_that_cannot_be_asked_is_no_reason_to_replace(stacks, cloud, monkeypatch):
    def refuse(*args, **kwargs):
        raise CloudError("Not now.")

    stack = stacks.create(hot({"disk": volume()}))
    ids = stacks.ids(stack)
    with monkeypatch.context() as patch:
        patch.setattr(LocalCloud, "get", refuse)
        assert stacks.do("check", stack).state == "CHECK_FAILED"
        assert stacks.update(stack, hot({"disk": volume()})).state == "UPDATE_FAILED"
    assert (stacks.do("retry", stack).state, stacks.ids(stack)) == ("UPDATE_COMPLETE", ids)


def test_check_warns_of_a_changed_field_until_it_is_put_right(stacks, cloud):
    stack = stacks.create(hot({"net": neutron("Net", name="ours")}))
    cloud.update(kinds.NETWORK, stacks.ids(stack)["net"], {"name": "theirs"})
    [drift] = stacks.report(stacks.do("check", stack)).diagnostics
    assert (stack.state, drift.code, drift.resource) == ("CHECK_COMPLETE", "drift", "net")
    assert drift.message == 'net has drifted: name should be "ours", but is "theirs".'
    cloud.update(kinds.NETWORK, stacks.ids(stack)["net"], {"name": "ours"})
    assert stacks.report(stacks.do("check", stack)).diagnostics == []


def test_deleting_what_is_gone_succeeds(stacks, cloud):
    stack = stacks.create(hot(NETWORK))
    cloud.delete(kinds.NETWORK, stacks.ids(stack)["net"])
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"


def test_an_attribute_that_costs_a_call_is_fetched_only_once_it_is_referred_to(stacks, cloud):
    resources = {"port": neutron("Port", network="private")}
    stack = stacks.create(hot(resources))
    assert "subnets" not in stacks.resource(stack, "port").attributes
    resources["cidr"] = resource("Value", value=attr("port", "subnets", 0, "cidr"))
    assert stacks.outputs(stacks.update(stack, hot(resources, {"it": attr("cidr", "value")}))) == {
        "it": "10.0.0.0/24"
    }


def test_a_group_passes_on_an_attribute_that_has_to_be_fetched(stacks, cloud):
    group = resource("ResourceGroup", count=2, resource_def=neutron("Port", network="private"))
    stack = stacks.create(hot({"ports": group}, {"names": attr("ports", "network", "name")}))
    assert stacks.outputs(stack) == {"names": ["private", "private"]}


def test_a_secret_stays_marked_when_the_cloud_repeats_it(stacks, cloud):
    parameters = {"pin": {"type": "string", "hidden": True, "default": "1x"}}
    main = hot(
        {"net": neutron("Net", name={"get_param": "pin"})}, {"it": attr("net", "name")}, parameters=parameters
    )
    assert repr(stacks.create(main).outputs.get().value) == "******"


@pytest.mark.parametrize(
    ("definition", "code", "path"),
    [
        (neutron("Port"), "missing-property", ""),
        (neutron("Port", network="a", network_id="b"), "constraint", ".network_id"),
        (neutron("Net", dhcp_agent_ids=["a"]), "unsupported-feature", ".dhcp_agent_ids"),
        (neutron("Net", value_specs={"name": "a"}), "constraint", ".value_specs.name"),
        (neutron("Subnet", network="a"), "missing-property", ""),
        (
            neutron("Subnet", network="a", cidr="10.0.0.0/8", ipv6_ra_mode="slaac"),
            "constraint",
            ".ipv6_ra_mode",
        ),
        (neutron("RouterInterface", router="a", subnet="b", port="c"), "constraint", ".port"),
        (neutron("SecurityGroup", name="default"), "constraint", ".name"),
        (server(image=None), "missing-property", ""),
        (server(networks=[{"port": "a"}], security_groups=["b"]), "constraint", ".security_groups"),
        (server(networks=[{"fixed_ip": "10.0.0.5"}]), "missing-property", ".networks[0]"),
        (server(block_device_mapping_v2=[{"volume_id": "a"}]), "constraint", ".block_device_mapping_v2"),
        (server(reservation_id="r-1"), "unsupported-feature", ".reservation_id"),
        (volume(image="a", snapshot_id="b"), "constraint", ".snapshot_id"),
        (resource("OS::Nova::KeyPair", name="a", user="b"), "unsupported-feature", ".user"),
    ],
)
def test_properties_that_cannot_work_are_refused_at_their_line(definition, code, path):
    [found] = diagnostics(hot({"it": definition}))
    assert (found.code, found.path, found.is_error) == (code, f"resources.it.properties{path}", True)


def test_a_ports_new_address_reaches_those_who_read_it_from_the_server(stacks):
    def main(address):
        resources = {
            "port": neutron("Port", network="private", fixed_ips=[{"ip_address": address}]),
            "box": server(networks=[{"port": ref("port")}]),
            "copy": resource("Value", value=attr("box", "networks", "private", 0)),
        }
        return hot(resources, {"both": [attr("copy", "value"), attr("box", "first_address")]})

    stack = stacks.create(main("10.0.0.40"))
    stacks.update(stack, main("10.0.0.41"))
    assert stacks.outputs(stack) == {"both": ["10.0.0.41", "10.0.0.41"]}
