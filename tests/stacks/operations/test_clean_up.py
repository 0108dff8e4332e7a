"""What is replaced or dropped goes last, from the root, and only if the plan named it."""

from functools import partial

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import ConflictError
from orchweb.engine.plan.planner import preview
from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.infrastructure import NETWORK, cause, held, neutron, server, volume, wiring
from tests.resources.support import ROLLBACK, adopt, attr, failing_after, group, members, ref
from tests.support import blueprint, eventually, hot, resource

MOVED = {"availability_zone": "nova"}
WAIT = resource("SoftwareDeployment", server="far")
DB = {"db": resource("db.yaml")}


def database(**changes):
    parts = {"disk": volume(**changes), "word": resource("RandomString", salt=str(changes))}
    return {"db.yaml": hot(parts, {"word": attr("word", "value")})}


def lan(cidr):
    parts = NETWORK | {"subnet": neutron("Subnet", network=ref("net"), cidr=cidr)}
    return hot(parts, {"net": ref("net"), "subnet": ref("subnet")})


def pin(cloud, volume_id):
    """Have the cloud refuse to delete a volume."""
    return cloud.create(kinds.VOLUME_SNAPSHOT, {"volume_id": volume_id}, "")["id"]


def codes_of(stacks, stack):
    return [one.code for one in stacks.report(stack).diagnostics]


def test_a_rollback_takes_back_what_a_nested_stack_replaced(stacks, cloud):
    outputs = {"word": attr("db", "word")}
    stack = stacks.create(hot(DB, outputs), database())
    before = wiring(cloud), stacks.outputs(stack)
    stacks.update(stack, hot(failing_after(DB), outputs), database(**MOVED), options=ROLLBACK)
    assert stack.state == "ROLLBACK_COMPLETE"
    assert (wiring(cloud), stacks.outputs(stack)) == before


@pytest.mark.parametrize(
    "changed", [group(1, volume()), group(3, volume(), removal_policies=[{"resource_list": ["1"]}])]
)
def test_a_rollback_restores_a_groups_members(stacks, cloud, changed):
    stack = stacks.create(hot({"disks": group(3, volume())}))
    before = stacks.ids(stack)
    stacks.update(stack, hot(failing_after({"disks": changed})), options=ROLLBACK)
    assert stacks.ids(stack) == before
    assert stacks.ids(stacks.update(stack, hot({"disks": group(3, volume())}))) == before


def scaled(size, **disk):
    policy = {"adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
    return {
        "pool": resource(
            "AutoScalingGroup", min_size=1, max_size=5, desired_capacity=size, resource=volume(**disk)
        ),
        "up": resource("ScalingPolicy", auto_scaling_group_id=ref("pool"), **policy),
    }


def test_a_rollback_keeps_the_members_that_a_policy_added(stacks, cloud):
    stack = stacks.create(hot(scaled(2)))
    stacks.signal(stack, "up")
    before = stacks.ids(stacks.wait(stack))
    assert len(members(stack, "pool")) == 3
    stacks.update(stack, hot(failing_after(scaled(1))), options=ROLLBACK)
    assert (stack.state, stacks.ids(stack)) == ("ROLLBACK_COMPLETE", before)


def test_an_autoscaling_group_that_asks_for_no_rolling_update_keeps_its_volumes_for_a_rollback(stacks, cloud):
    stack = stacks.create(hot(scaled(2)))
    before = held(cloud)
    stacks.update(stack, hot(failing_after(scaled(2, **MOVED))), options=ROLLBACK)
    assert held(cloud) == before


def test_the_last_good_files_take_back_a_member_that_a_failed_update_removed(stacks, cloud):
    stack = stacks.create(hot({"disks": group(3, volume())}))
    before = stacks.ids(stack)
    removal = group(2, volume(), removal_policies=[{"resource_list": [before["disks.1"]]}])
    stacks.do("retry", stacks.update(stack, hot(failing_after({"disks": removal}))))
    assert members(stack, "disks") == ["0", "2"]
    assert stacks.ids(stacks.update(stack, hot({"disks": group(3, volume())}))) == before


@pytest.mark.parametrize("size", [1, 5])
def test_an_autoscaling_group_that_a_failed_update_resized_goes_back_to_its_own_members(stacks, cloud, size):
    stack = stacks.create(hot(scaled(3)))
    before = stacks.ids(stack)
    stacks.update(stack, hot(failing_after(scaled(size))))
    assert stacks.ids(stacks.update(stack, hot(scaled(3)))) == before


@pytest.mark.parametrize("user", ["parent", "sibling", "sibling, by way of a value"])
def test_a_child_replaces_a_subnet_that_is_used_outside_it(stacks, cloud, user):
    def port(network, subnet):
        return neutron("Port", network=network, fixed_ips=[{"subnet": subnet}])

    net = attr("lan", "net")
    parts = {
        "parent": {"port": port(net, attr("lan", "subnet"))},
        "sibling": {"app": resource("app.yaml", net=net)},
        "sibling, by way of a value": {
            "id": resource("Value", value=net),
            "app": resource("app.yaml", net=attr("id", "value")),
        },
    }[user]
    app = hot({"port": neutron("Port", network={"get_param": "net"})}, parameters={"net": {"type": "string"}})
    main = hot({"lan": resource("lan.yaml"), **parts})
    stack = stacks.create(main, {"lan.yaml": lan("10.1.0.0/24"), "app.yaml": app})
    renamed = (
        lan("10.2.0.0/24")
        .replace("get_resource: net", "get_resource: new")
        .replace("  net:\n    type", "  new:\n    type")
    )
    assert stacks.update(stack, main, {"lan.yaml": renamed, "app.yaml": app}).state == "UPDATE_COMPLETE"
    assert {kind: len(ids) for kind, ids in held(cloud).items()} == {
        kinds.NETWORK: 1,
        kinds.SUBNET: 1,
        kinds.PORT: 1,
    }


def test_a_nested_stack_that_stops_using_another_is_still_cleaned_up_first(stacks, cloud):
    app = hot({"port": neutron("Port", network={"get_param": "net"})}, parameters={"net": {"type": "string"}})
    files = {"lan.yaml": lan("10.1.0.0/24"), "app.yaml": app}
    stack = stacks.create(
        hot({"lan": resource("lan.yaml"), "app": resource("app.yaml", net=attr("lan", "net"))}), files
    )
    stacks.update(stack, hot({"app": resource("app.yaml", net="private")}), files)
    deletions = stack.operation.events.filter(action="DELETE", address__in=["app.port", "lan"]).exclude(
        resource_id=None
    )
    assert [(one.address, one.status) for one in deletions][:3] == [
        ("app.port", "IN_PROGRESS"),
        ("app.port", "COMPLETE"),
        ("lan", "IN_PROGRESS"),
    ]


def test_a_refused_delete_fails_the_nested_stack_that_holds_it(stacks, cloud):
    stack = stacks.create(hot(DB), database())
    snapshot = pin(cloud, stacks.ids(stack)["db.disk"])
    stacks.update(stack, hot(DB), database(**MOVED))
    assert (stack.state, stacks.states(stack)["db"]) == ("UPDATE_FAILED", "UPDATE_FAILED")
    assert cause(stacks, stack).resource == "db.disk"
    assert "resources.db.resources.disk" in stack.reason
    cloud.delete(kinds.VOLUME_SNAPSHOT, snapshot)
    assert stacks.do("retry", stack).state == "UPDATE_COMPLETE"
    assert held(cloud) == {kinds.VOLUME: [stacks.ids(stack)["db.disk"]]}


def test_a_clean_up_that_has_destroyed_nothing_is_rolled_back(stacks, cloud):
    stack = stacks.create(hot({"disk": volume()}))
    pin(cloud, stacks.ids(stack)["disk"])
    before = wiring(cloud)
    stacks.update(stack, hot({"disk": volume(**MOVED)}), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)


def test_a_clean_up_that_has_destroyed_something_stands_and_is_what_later_rollbacks_return_to(stacks, cloud):
    stack = stacks.create(hot({"disk": volume(), "logs": volume()}))
    pin(cloud, stacks.ids(stack)["disk"])
    moved = {"disk": volume(**MOVED), "logs": volume(**MOVED)}
    stacks.update(stack, hot(moved), options=ROLLBACK)
    assert stack.state == "UPDATE_FAILED"
    assert "not-rolled-back" in codes_of(stacks, stack)
    before = stacks.ids(stack)
    stacks.update(stack, hot(failing_after(moved)))
    assert stacks.ids(stack) == before


def test_a_rollback_that_nobody_confirmed_leaves_what_an_earlier_update_made(stacks, cloud):
    stack = stacks.create(hot())
    extra = NETWORK | {"port": neutron("Port", network=ref("net")), "disk": volume()}
    stacks.update(stack, hot(failing_after(extra)))
    before = wiring(cloud)
    stacks.update(stack, hot(failing_after(extra | {"more": volume()})), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)
    assert "left-behind" in codes_of(stacks, stack)
    stacks.update(stack, hot())
    assert held(cloud) == {}


def test_a_cancels_plan_names_what_earlier_updates_made_and_the_scripts_that_it_reruns(
    stacks, cloud, settings
):
    settings.GRACE_SECONDS = 0

    def job(word):
        return {
            "job": resource(
                "SoftwareDeployment", server="far", signal_transport="NO_SIGNAL", input_values={"a": word}
            )
        }

    stack = stacks.create(hot(job("one")))
    stacks.update(stack, hot(failing_after(job("one") | {"disk": volume()})))
    operations.update(
        stacks.member,
        stack,
        blueprint(hot(job("two") | {"disk": volume(), "wait": WAIT | {"depends_on": "job"}})),
    )
    stacks.until(stack, "wait", status="IN_PROGRESS")
    plan = operations.plan_rollback(stacks.member, stack)
    assert [str(change.address) for change, loss in plan.losses if loss.holds_data] == ["disk"]
    assert [str(change.address) for change in plan.changes if change.runs_script] == ["job"]
    with pytest.raises(operations.UnconfirmedError):
        operations.cancel(stacks.member, stack, rollback=True, confirmed="another")
    assert stacks.do("cancel", stack, rollback=True, confirmed=plan.digest).state == "ROLLBACK_COMPLETE"
    assert held(cloud) == {}


def test_it_is_too_late_to_roll_back_once_the_clean_up_has_begun(stacks, settings):
    settings.GRACE_SECONDS = 0
    stack = stacks.create(hot({"slow": resource("TestResource", action_wait_secs={"delete": -1})}))
    operations.update(stacks.member, stack, blueprint(hot()))
    eventually(stack.all_resources.filter(action="DELETE").exists)
    with pytest.raises(operations.UnsupportedError, match="too late"):
        operations.cancel(stacks.member, stack, rollback=True)
    assert stacks.do("cancel", stack, rollback=False).state == "UPDATE_FAILED"


def rolling(member):
    return {"disks": group(2, member) | {"update_policy": {"rolling_update": {"max_batch_size": 1}}}}


def test_a_rolling_update_deletes_as_it_goes_and_its_plan_says_so(stacks, cloud):
    stack = stacks.create(hot(rolling(volume()) | {"other": volume()}))
    changed = rolling(volume(**MOVED)) | {"other": volume(**MOVED)}
    plan = preview(operations.plan_update(stacks.member, stack, blueprint(hot(changed))))
    assert {str(change.address): loss.irreversible for change, loss in plan.losses} == {
        "disks.0": True,
        "disks.1": True,
        "other": False,
    }
    stacks.update(stack, hot(failing_after(changed)))
    assert list(stack.all_resources.filter(retired=True).values_list("address", flat=True)) == ["other"]


def test_what_a_batch_cannot_yet_delete_waits_for_the_root(stacks, cloud):
    def template(cidr):
        subnet = neutron("Subnet", network=ref("net"), cidr=cidr)
        port = neutron("Port", network=ref("net"), fixed_ips=[{"subnet": attr("disks", "resource.0")}])
        return hot({"net": neutron("Net"), **rolling(subnet), "port": port})

    stack = stacks.create(template("10.1.%index%.0/24"))
    assert stacks.update(stack, template("10.2.%index%.0/24")).state == "UPDATE_COMPLETE"
    assert len(held(cloud)[kinds.SUBNET]) == 2


def test_a_broken_output_in_strict_mode_is_found_before_anything_is_deleted(stacks, cloud):
    stack = stacks.create(hot({"disk": volume()}))
    before = wiring(cloud)
    broken = {"size": {"list_join": [",", attr("disk", "size")]}}
    stacks.update(stack, hot({"disk": volume(**MOVED)}, broken), options=ROLLBACK, strict=True)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)


def test_a_nested_output_is_read_after_the_clean_up(stacks, cloud):
    parts = {
        "ip": neutron("FloatingIP", floating_network="public"),
        "port": neutron("Port", network="private"),
    }
    link = {"link": neutron("FloatingIPAssociation", floatingip_id=ref("ip"), port_id=ref("port"))}
    main, outputs = hot(DB, {"port": attr("db", "port")}), {"port": attr("ip", "port_id")}
    stack = stacks.create(main, {"db.yaml": hot(parts | link, outputs)})
    assert stacks.outputs(stacks.update(stack, main, {"db.yaml": hot(parts, outputs)})) == {"port": None}


def test_a_replacement_that_the_plan_did_not_name_is_not_made(stacks, cloud):
    parts = {"disk": volume(), "gate": resource("None")}
    stack = stacks.create(hot(parts))
    before, hook = wiring(cloud), {"resource_registry": {"resources": {"disk": {"hooks": "pre-update"}}}}
    operations.update(stacks.member, stack, blueprint(hot(parts), env=hook))
    stacks.until(stack, "disk", paused_at="pre-update")
    eventually(lambda: type(stack).objects.filter(pk=stack.pk, run__lease=None).exists())
    stack.all_resources.filter(name="disk").update(unhealthy=True)
    stacks.signal(stack, "disk", {"unset_hook": "pre-update"})
    assert (cause(stacks, stacks.wait(stack)).code, wiring(cloud)) == ("unplanned", before)


def test_a_plan_names_what_may_go_while_a_count_is_unknown(stacks, cloud):
    def template(word):
        count = resource("TestResource", value=word)
        return hot({"n": count, "disks": group(attr("n", "output"), volume())})

    stack = stacks.create(template("2"))
    plan = preview(operations.plan_update(stacks.member, stack, blueprint(template("1"))))
    assert [(str(change.address), change.certain) for change, _ in plan.losses] == [
        ("disks.0", False),
        ("disks.1", False),
    ]
    assert len(held(cloud)[kinds.VOLUME]) == 2
    stacks.update(stack, template("1"))
    assert len(held(cloud)[kinds.VOLUME]) == 1


def booting(**properties):
    device = {"volume_id": ref("disk"), "boot_index": 0, "delete_on_termination": True}
    return server(image=None, block_device_mapping_v2=[device], **properties)


def plan_for(stacks, stack, *files):
    return preview(operations.plan_update(stacks.member, stack, blueprint(*files)))


def deeds(plan):
    return {str(change.address): change.verb for change, _ in plan.losses}


def test_a_volume_that_the_stack_keeps_is_not_deleted_with_its_server(stacks, cloud):
    disk = {"disk": volume(image="debian") | {"deletion_policy": "Retain"}}
    stack = stacks.create(hot(disk))
    before = held(cloud)
    stacks.update(stack, hot(failing_after(disk | {"box": booting()})), options=ROLLBACK)
    assert (stack.state, held(cloud)) == ("ROLLBACK_COMPLETE", before)
    stacks.update(stack, hot(disk | {"box": booting()}))
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", before)


def test_a_plan_names_a_disk_that_a_rebuild_erases_and_a_port_that_goes_with_its_interface(stacks, cloud):
    parts = NETWORK | {"router": neutron("Router"), "port": neutron("Port", network=ref("net"))}
    link = neutron("RouterInterface", router=ref("router"), port=ref("port"))
    stack = stacks.create(hot(parts | {"link": link, "box": server()}))
    plan = plan_for(stacks, stack, hot(parts | {"box": server(image="new")}))
    assert deeds(plan) == {"link": "delete", "port": "delete", "box": "erase"}


@pytest.mark.parametrize("policy", ["REPLACE", "REBUILD"])
def test_a_plan_knows_that_a_server_on_a_volume_cannot_have_new_user_data(stacks, cloud, policy):
    def template(data):
        return hot(
            {"disk": volume(image="debian"), "box": booting(user_data=data, user_data_update_policy=policy)}
        )

    stack = stacks.create(template("one"))
    assert [one.resource for one in plan_for(stacks, stack, template("two")).failures] == ["box"]
    assert stacks.update(stack, template("two")).state == "UPDATE_FAILED"


def test_a_rollback_that_nobody_confirmed_rebuilds_no_server_that_the_plan_kept(stacks, cloud, writes):
    rebuilt = hot(failing_after({"box": server(image="new")}))
    stack = stacks.update(stacks.create(hot({"box": server()})), rebuilt)
    writes.clear()
    assert (stacks.update(stack, rebuilt, options=ROLLBACK).state, writes) == ("ROLLBACK_FAILED", [])
    assert "unplanned" in codes_of(stacks, stack)


@pytest.mark.parametrize("policy", ["REPLACE", "REBUILD"])
def test_user_data_that_was_ignored_is_rolled_back_with_no_harm(stacks, cloud, writes, policy):
    stack = stacks.create(hot({"box": server(user_data="one", user_data_update_policy=policy)}))
    writes.clear()
    ignored = {"box": server(user_data="two", user_data_update_policy="IGNORE")}
    assert (stacks.update(stack, hot(failing_after(ignored)), options=ROLLBACK).state, writes) == (
        "ROLLBACK_COMPLETE",
        [],
    )


def test_a_rollback_to_nothing_leaves_what_the_plan_kept(stacks, cloud, monkeypatch):
    def refuse(*arguments):
        raise ConflictError("It is in use.")

    with monkeypatch.context() as patch:
        patch.setattr(LocalCloud, "delete", refuse)
        stack = stacks.create(hot(failing_after({"disk": volume()})), options=ROLLBACK)
    before = held(cloud)
    assert (stacks.do("retry", stack).state, held(cloud)) == ("ROLLBACK_COMPLETE", before)


def test_a_plan_names_what_reads_an_attribute_that_another_resource_changes(stacks, cloud):
    box = {"box": server(user_data={"list_join": [",", attr("net", "subnets")]}) | {"depends_on": "subnet"}}
    stack = stacks.create(hot(NETWORK | box))
    more = {"more": neutron("Subnet", network=ref("net"), cidr="10.8.0.0/24")}
    changed = hot(NETWORK | more | {"box": box["box"] | {"depends_on": ["subnet", "more"]}})
    assert deeds(plan_for(stacks, stack, changed)) == {"box": "replace"}
    assert stacks.update(stack, changed).state == "UPDATE_COMPLETE"


def test_a_resize_puts_nothing_that_reads_the_servers_address_in_doubt(stacks, cloud):
    def template(flavor):
        return hot({"box": server(flavor=flavor), "client": server(user_data=attr("box", "first_address"))})

    stack = stacks.create(template("m1.tiny"))
    assert preview(operations.plan_update(stacks.member, stack, blueprint(template("m1.small")))).losses == []


RETAIN = {"deletion_policy": "Retain"}


@pytest.mark.parametrize("options", [None, ROLLBACK])
def test_retain_counts_although_its_update_never_reached_the_resource(stacks, cloud, options):
    def files(first, **more):
        return {"db.yaml": hot({"first": first, "disk": volume() | {"depends_on": "first", **more}})}

    stack = stacks.create(hot(DB), files(resource("TestResource")))
    before = held(cloud)
    stacks.update(stack, hot(DB), files(resource("TestResource", fail=True), **RETAIN), options=options)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", before)


@pytest.mark.parametrize("count", [1, 0, attr("n", "output")])
def test_retain_counts_for_the_members_that_the_same_update_drops_or_never_reaches(stacks, cloud, count):
    def deploy(operation, n, count, **policy):
        main = hot({"n": n, "disks": group(count, {"type": "db.yaml"})})
        return operation(main, {"db.yaml": hot({"disk": volume() | policy})})

    stack = deploy(stacks.create, resource("TestResource", value="2"), 2)
    before = held(cloud)
    deploy(partial(stacks.update, stack), resource("TestResource", value="1", fail=True), count, **RETAIN)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", before)


def test_retain_counts_for_what_the_same_update_switches_off(stacks, cloud):
    stack = stacks.create(hot({"disk": volume()}))
    before = held(cloud)
    stacks.update(stack, hot({"disk": volume() | RETAIN | {"condition": False}}))
    assert (stacks.ids(stack), held(cloud)) == ({}, before)


def test_retain_counts_for_what_the_same_update_replaces(stacks, cloud):
    stack = stacks.create(hot({"disk": volume()}))
    changed = hot({"disk": volume(**MOVED) | RETAIN})
    assert not preview(operations.plan_update(stacks.member, stack, blueprint(changed))).needs_consent
    stacks.update(stack, changed)
    assert len(held(cloud)[kinds.VOLUME]) == 2


def test_abandon_lists_what_was_replaced_and_still_exists(stacks, cloud):
    stack = stacks.create(hot(DB), database())
    old = stacks.ids(stack)["db.disk"]
    stacks.update(stack, hot(failing_after(DB)), database(**MOVED))
    exported = operations.abandon(stacks.member, stack)
    assert exported["left_over"] == [{"address": "db.disk", "type": "OS::Cinder::Volume", "resource_id": old}]
    stacks.wait(stack)
    del exported["resources"]["bad"]
    [warning] = stacks.report(adopt(stacks, hot(DB), exported, files=database(**MOVED))).diagnostics
    assert old in warning.message
