from itertools import count
from uuid import uuid4

import pytest

from orchweb.accounts.models import Role
from orchweb.cloud.protocol import CloudAction
from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from orchweb.stacks.operations import Options
from tests.cloud import kinds
from tests.resources.drift.support import open_port
from tests.resources.infrastructure import (
    BALANCER,
    EVERYTHING,
    NETWORK,
    cause,
    held,
    neutron,
    server,
    volume,
    wiring,
)
from tests.resources.support import failing_after, group, ref
from tests.support import blueprint, hot, resource
from tests.system.promises.faults import FAULTS, Saboteur


def left_by(stacks, resources):
    """The ids of objects that no stack has any more."""
    stack = stacks.create(hot(resources))
    ids = stacks.ids(stack)
    stacks.do("abandon", stack)
    return ids


def plan_of(stacks, stack, resources, imports):
    main = blueprint(hot(resources))
    return preview(operations.plan_update(stacks.member, stack, main, Options(imports=imports)))


def refusal_of(stacks, stack, resources, imports):
    with pytest.raises(operations.InvalidError) as raised:
        plan_of(stacks, stack, resources, imports)
    [refusal] = (found for found in raised.value.diagnostics if found.is_error)
    assert refusal.code == "bad-import"
    return refusal


@pytest.fixture
def stack(stacks, cloud):
    return stacks.create(hot())


@pytest.mark.slow
def test_an_object_of_each_type_is_imported_as_it_is_and_then_belongs_to_the_stack(stacks, cloud, writes):
    ids, before = left_by(stacks, EVERYTHING), wiring(cloud)
    writes.clear()
    stack = stacks.create(hot(EVERYTHING), options=Options(imports=ids))
    assert (stacks.report(stack).diagnostics, stack.state) == ([], "CREATE_COMPLETE")
    assert (stacks.ids(stack), wiring(cloud), writes) == (ids, before, [])
    assert {change.action for change in plan_of(stacks, stack, EVERYTHING, ids).changes} == {"keep"}
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert held(cloud).keys() <= {kinds.SECURITY_GROUP, kinds.SECURITY_GROUP_RULE}


def test_differences_are_shown_and_then_put_right_inside_a_group(stacks, stack, cloud):
    disk = left_by(stacks, {"disk": volume(name="old", metadata={"a": "1"})})["disk"]
    wanted = {"disks": group(2, volume(name="new", size=2))}
    [change] = (
        change for change in plan_of(stacks, stack, wanted, {"disks.1": disk}).changes if change.imported
    )
    differences = {(changed.name, changed.old, changed.new) for changed in change.properties}
    assert differences == {("name", "old", "new"), ("size", 1, 2), ("metadata.a", "1", None)}
    stacks.update(stack, hot(wanted), options=Options(imports={"disks.1": disk}))
    found = cloud.get(kinds.VOLUME, stacks.ids(stack)["disks.1"])
    assert [found[key] for key in ("id", "name", "size", "metadata")] == [disk, "new", 2, {}]
    assert {warning.code for warning in stacks.report(stack).diagnostics} == {"import-differs"}


def test_what_only_a_replacement_or_a_rebuild_could_change_is_refused_at_its_line(stacks, stack):
    ids = left_by(stacks, NETWORK | {"disk": volume(size=2), "box": server()})
    for name, resources, path in [
        ("disk", {"disk": volume(size=2, availability_zone="far")}, "availability_zone"),
        ("disk", {"disk": volume(size=1)}, "size"),
        ("box", {"box": server(image="other")}, "image"),
        ("disk", {"disk": volume(size=2, image="debian")}, "image"),
        ("box", {"box": server(config_drive=True)}, "config_drive"),
        ("subnet", NETWORK, "network"),
    ]:
        refusal = refusal_of(stacks, stack, resources, {name: ids[name]})
        assert (refusal.path, "only a re" in refusal.message) == (f"resources.{name}.properties.{path}", True)


def test_what_cannot_be_imported_is_refused(stacks, cloud):
    free = left_by(stacks, {"disk": volume(name="free")})["disk"]
    other = stacks.create(hot({"disk": volume(), "box": server(networks=[{"subnet": "private-subnet"}])}))
    [port] = cloud.objects(kinds.PORT, device_id=stacks.ids(other)["box"])
    stack = stacks.create(hot({"own": volume()}))
    new = {"own": volume(), "a": volume(), "b": volume(), "word": resource("RandomString")}
    new |= {"port": neutron("Port", network="private"), "net": neutron("Net")}
    for imports, words in [
        ({"a": stacks.ids(other)["disk"]}, f"the stack {other} owns it, as disk"),
        ({"port": port["id"]}, f"the stack {other} owns it, as a part of box"),
        ({"a": stacks.ids(stack)["own"]}, "--move own=a"),
        ({"a": "free"}, f"The volume of that name has the id {free}"),
        ({"a": port["id"]}, "no volume with that id"),
        ({"a": free, "b": free}, "also imported as a"),
        ({"own": free}, "already has an object there"),
        ({"word": free}, "no type of cloud object"),
        ({"nett": free}, "Did you mean net?"),
        ({"net": cloud.resolve(kinds.NETWORK, "public")}, "belongs to another project"),
    ]:
        refusal = refusal_of(stacks, stack, new, imports)
        assert words in f"{refusal.message} {refusal.hint}"


def test_a_reader_sees_no_object_through_a_preview(stacks, join):
    reader, options = join(stacks.member.project, Role.READER), Options(imports={"disk": "any"})
    with pytest.raises(operations.ForbiddenError):
        operations.plan_create(reader, "peek", blueprint(hot({"disk": volume()})), options)


def test_an_object_that_another_stack_is_about_to_import_is_taken(stacks, stack):
    imports = left_by(stacks, {"disk": volume()})
    late = {"slow": resource("Delay", min_wait=600), "disk": volume() | {"depends_on": "slow"}}
    other = stacks.start(hot(late), options=Options(imports=imports))
    assert str(other) in refusal_of(stacks, stack, {"disk": volume()}, imports).message
    stacks.do("delete", other)


@pytest.mark.parametrize("creating", [False, True])
def test_a_rollback_hands_back_what_was_imported_and_a_retry_imports_it_again(stacks, cloud, creating):
    ids = left_by(stacks, {"disk": volume(name="old"), "port": neutron("Port", network="private")})
    before = wiring(cloud), cloud.get(kinds.PORT, ids["port"])["security_groups"]
    port = neutron("Port", network="private", security_groups=[ref("group")])
    main = hot(failing_after({"disk": volume(name="new"), "port": port, "group": neutron("SecurityGroup")}))
    options = Options(imports=ids, disable_rollback=False)
    stack = stacks.create(main, options=options) if creating else stacks.create(hot())
    stack = stack if creating else stacks.update(stack, main, options=options)
    assert (stack.state, stacks.ids(stack)) == ("ROLLBACK_COMPLETE", {})
    assert (wiring(cloud), cloud.get(kinds.PORT, ids["port"])["security_groups"]) == before
    assert cloud.get(kinds.VOLUME, ids["disk"])["name"] == "old"
    assert {change.imported for change in operations.plan_retry(stacks.member, stack).changes} >= {
        *ids.values()
    }


def test_a_cancel_leaves_what_an_earlier_failed_update_imported(stacks, stack, cloud):
    imports, slow = left_by(stacks, {"disk": volume()}), resource("Delay", min_wait=600)
    stacks.update(stack, hot(failing_after({"disk": volume()})), options=Options(imports=imports))
    operations.update(stacks.member, stack, blueprint(hot({"disk": volume(), "slow": slow})))
    assert not operations.plan_rollback(stacks.member, stack).needs_consent
    stacks.do("cancel", stack, rollback=True)
    assert (stack.state, held(cloud)) == ("ROLLBACK_COMPLETE", {kinds.VOLUME: [imports["disk"]]})
    assert imports["disk"] in {
        change.imported for change in operations.plan_retry(stacks.member, stack).changes
    }


def test_a_rollback_keeps_the_interface_that_would_take_an_imported_port_along(stacks, stack, cloud):
    lan = NETWORK | {"port": neutron("Port", network=ref("net"), fixed_ips=[{"subnet": ref("subnet")}])}
    ids = left_by(stacks, lan)
    routed = {
        "router": neutron("Router"),
        "way": neutron("RouterInterface", router=ref("router"), port=ref("port")),
    }
    stacks.update(
        stack, hot(failing_after(lan | routed)), options=Options(imports=ids, disable_rollback=False)
    )
    assert (stack.state, bool(cloud.get(kinds.PORT, ids["port"]))) == ("ROLLBACK_COMPLETE", True)


def test_an_object_that_changes_after_the_plan_fails_the_import_and_outlives_the_stack(
    stacks, stack, cloud, monkeypatch
):
    imports = left_by(stacks, {"disk": volume()})
    saboteur = Saboteur(monkeypatch, stack.project_id)
    operations.update(stacks.member, stack, blueprint(hot({"disk": volume()})), Options(imports=imports))
    cloud.act(kinds.VOLUME, imports["disk"], CloudAction.EXTEND, {"new_size": 2})
    assert cause(stacks, saboteur.finish(stack)).code == "bad-import"
    assert not operations.plan_delete(stacks.member, stack).needs_consent
    operations.delete(stacks.member, stack)
    assert (saboteur.finish(stack).state, held(cloud)) == (
        "DELETE_COMPLETE",
        {kinds.VOLUME: [imports["disk"]]},
    )


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["write-lost", "call-refused"])
def test_an_import_ends_the_same_wherever_it_is_interrupted(stacks, stack, cloud, monkeypatch, fault):
    saboteur = Saboteur(monkeypatch, stack.project_id)
    for nth in count(1):
        net = cloud.create(kinds.NETWORK, {"name": "old"}, "")["id"]
        main = blueprint(hot({f"net{nth}": neutron("Net", name="new")}))
        operations.update(stacks.member, stack, main, Options(imports={f"net{nth}": net}))
        saboteur.struck = False
        saboteur.arm(FAULTS[fault], nth)
        saboteur.finish(stack)
        saboteur.disarm()
        if stack.can_retry:
            operations.retry(stacks.member, stack)
        assert (saboteur.finish(stack).state, held(cloud)[kinds.NETWORK]) == ("UPDATE_COMPLETE", [net])
        assert cloud.get(kinds.NETWORK, net)["name"] == "new"
        if not saboteur.struck:
            break
    assert nth > 1


def test_a_rehearsal_assumes_the_object(stacks):
    stack = stacks.create(
        hot({"disk": volume()}), options=Options(rehearse=True, imports={"disk": "elsewhere"})
    )
    assert (stack.state, stacks.ids(stack)) == ("CREATE_COMPLETE", {"disk": "elsewhere"})


def test_what_was_made_as_a_part_of_another_stacks_resource_is_refused(stacks, stack, cloud):
    root = {"image": "debian", "volume_size": 1, "boot_index": 0, "delete_on_termination": True}
    parts = {
        "box": server(image=None, networks=[{"network": "private"}], block_device_mapping_v2=[root]),
        "group": neutron("SecurityGroup", rules=[{"protocol": "icmp"}]),
        "lb": BALANCER["lb"],
    }
    ids = stacks.ids(other := stacks.create(hot(parts)))
    [port], [disk] = cloud.objects(kinds.PORT, device_id=ids["box"]), cloud.objects(kinds.VOLUME)
    [rule] = cloud.objects(kinds.SECURITY_GROUP_RULE, protocol="icmp")
    for definition, object_id, owner in [
        (neutron("Port", network="private"), port["id"], "box"),
        (volume(), disk["id"], "box"),
        (neutron("SecurityGroupRule", security_group=ids["group"], protocol="icmp"), rule["id"], "group"),
        (neutron("Port", network="private"), cloud.get(kinds.LOAD_BALANCER, ids["lb"])["vip_port_id"], "lb"),
    ]:
        refusal = refusal_of(stacks, stack, {"it": definition}, {"it": object_id})
        assert f"the stack {other} owns it, as a part of {owner}" in refusal.message
    by_hand = open_port(cloud, ids["group"])["id"]
    ssh = neutron("SecurityGroupRule", security_group=ids["group"], port_range_min=22, port_range_max=22)
    assert plan_of(stacks, stack, {"it": ssh}, {"it": by_hand}).changes[0].imported == by_hand


def test_an_import_deletes_no_interface(stacks, stack):
    ids = left_by(stacks, {"box": server(networks=[{"network": "private"}] * 2)})
    refusal = refusal_of(stacks, stack, {"box": server(networks=[{"network": "private"}])}, ids)
    assert "only a deletion could make it agree: networks has" in refusal.message


def test_a_server_whose_image_is_long_gone_is_imported_and_never_rebuilt(stacks, stack, cloud, writes):
    ids = left_by(stacks, {"box": server()})
    cloud.act(kinds.SERVER, ids["box"], CloudAction.REBUILD, {"imageRef": str(uuid4())})
    writes.clear()
    stacks.update(
        stack, hot({"box": server(user_data_format="SOFTWARE_CONFIG")}), options=Options(imports=ids)
    )
    assert [found.code for found in stacks.report(stack).diagnostics] == ["not-kept"]
    assert (stacks.do("repair", stack).state, writes) == ("UPDATE_COMPLETE", [])


@pytest.mark.parametrize("egress", [[], [{"direction": "egress", "protocol": "udp"}]])
def test_a_rollback_gives_back_the_rules_and_records_that_an_import_took(stacks, stack, cloud, egress):
    def parts(number, word):
        route = {"destination": f"10.{number}.0.0/24", "nexthop": "10.9.0.9"}
        return {
            "net": neutron("Net"),
            "subnet": neutron("Subnet", network=ref("net"), cidr="10.9.0.0/24", host_routes=[route]),
            "router": neutron(
                "Router", **{"external_gateway_info": {"network": "public"}} if number == 2 else {}
            ),
            "group": neutron("SecurityGroup", rules=[{"protocol": str(number)}, *egress * (number == 1)]),
            "box": server(networks=[{"network": "private"}] * number, metadata=word),
        }

    def picture():
        rules = cloud.objects(kinds.SECURITY_GROUP_RULE, security_group_id=ids["group"])
        return (
            {(rule["direction"], rule["ethertype"], rule["protocol"]) for rule in rules},
            cloud.get(kinds.SUBNET, ids["subnet"])["host_routes"],
            cloud.get(kinds.SERVER, ids["box"])["metadata"],
            {object_id: links for object_id, links in wiring(cloud).items() if links},
        )

    ids = left_by(stacks, parts(1, {"a": "old"}))
    before, hidden = picture(), {"word": {"type": "json", "hidden": True, "default": {"b": "passphrase"}}}
    main = hot(failing_after(parts(2, {"get_param": "word"})), parameters=hidden)
    stacks.update(stack, main, options=Options(imports=ids, disable_rollback=False))
    assert (stack.state, cause(stacks, stack).resource) == ("ROLLBACK_COMPLETE", "bad")
    assert picture() == before


def test_a_rollback_keeps_an_imported_volume_that_would_go_with_a_new_server(stacks, stack, cloud):
    ids = left_by(stacks, {"disk": volume(image="debian")})
    root = {"volume_id": ref("disk"), "delete_on_termination": True}
    parts = {"disk": volume(image="debian"), "box": server(image=None, block_device_mapping_v2=[root])}
    stacks.update(stack, hot(failing_after(parts)), options=Options(imports=ids, disable_rollback=False))
    assert (stack.state, held(cloud)[kinds.VOLUME]) == ("ROLLBACK_COMPLETE", [ids["disk"]])
