"""Trunks, QoS, RBAC, subnet pools, routes and port forwardings, through updates, rollbacks and mishaps."""

import pytest

from orchweb.cloud.local import LocalCloud
from orchweb.cloud.protocol import CloudAction, NotFoundError
from orchweb.engine.plan.validate import validate
from orchweb.stacks import operations
from tests.cloud import kinds
from tests.resources.infrastructure import NETWORK, cause, held, neutron, server
from tests.resources.support import ROLLBACK, adopt, failing_after, ref
from tests.support import blueprint, hot

PORTS = {name: neutron("Port", network="private") for name in ("parent", "other", "red", "blue")}
ROUTED = NETWORK | {
    "router": neutron("Router", external_gateway_info={"network": "public"}),
    "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
}
POLICY = {"qos": neutron("QoSPolicy")}


def trunk(parent="parent", **vlans):
    listed = [
        {"port": ref(name), "segmentation_type": "vlan", "segmentation_id": n} for name, n in vlans.items()
    ]
    return neutron("Trunk", port=ref(parent), sub_ports=listed)


def limit(direction="egress", max_kbps=100):
    return neutron("QoSBandwidthLimitRule", policy=ref("qos"), max_kbps=max_kbps, direction=direction)


def hop(number):
    return {"destination": f"10.{number}.0.0/24", "nexthop": "10.9.0.9"}


def route(number, router="router"):
    return neutron("ExtraRoute", router_id=ref(router), **hop(number))


def routes(*numbers):
    return neutron("ExtraRouteSet", router=ref("router"), routes=list(map(hop, numbers)))


def forwarded(address="10.9.0.5", name="ssh"):
    ends = {"floating_ip": ref("door"), "internal_port": ref("port"), "internal_ip_address": address}
    return {
        "door": neutron("FloatingIP", floating_network="public"),
        "port": neutron(
            "Port", network=ref("net"), fixed_ips=[{"subnet": ref("subnet"), "ip_address": address}]
        ),
        name: neutron(
            "FloatingIPPortForward", **ends, protocol="tcp", external_port=22, internal_port_number=22
        ),
    }


def picture(cloud):
    """What these types have brought about, apart from the ids of what a rollback may make again."""
    trunks = [
        [found["port_id"], sorted(map(str, found["sub_ports"]))] for found in cloud.objects(kinds.TRUNK)
    ]
    plain = [
        {key: value for key, value in found.items() if key != "id"}
        for kind in (kinds.BANDWIDTH_LIMIT, kinds.RBAC_POLICY, kinds.PORT_FORWARDING)
        for found in cloud.objects(kind)
    ]
    hops = [
        [found["id"], entry] for found in cloud.objects(kinds.ROUTER) for entry in found.get("routes", ())
    ]
    return sorted(map(str, trunks + plain + hops))


def share(target="b" * 32):
    return neutron(
        "RBACPolicy",
        object_type="network",
        object_id=ref("net"),
        action="access_as_shared",
        target_tenant=target,
    )


OTHER_ROUTER = {
    "new": ROUTED["router"],
    "interface": neutron("RouterInterface", router=ref("new"), subnet=ref("subnet")),
}
CHANGES = {
    "trunk renamed": (PORTS, {"a": trunk(red=1)}, {"b": trunk(blue=1)}, 1),
    "trunk on another port": (PORTS, {"a": trunk(red=1)}, {"a": trunk("other", red=1)}, 1),
    "subports swapped": (
        PORTS,
        {"a": trunk(red=1), "b": trunk("other", blue=1)},
        {"a": trunk(blue=1), "b": trunk("other", red=1)},
        2,
    ),
    "rule renamed": (POLICY, {"a": limit()}, {"b": limit(max_kbps=5)}, 1),
    "rule takes a dropped one's place": (POLICY, {"a": limit(), "b": limit("ingress", 5)}, {"b": limit()}, 1),
    "rule makes room": (POLICY, {"a": limit()}, {"b": limit(max_kbps=5), "a": limit("ingress")}, 2),
    "sharing renamed": (NETWORK, {"a": share()}, {"b": share()}, 1),
    "route passes to a set": (ROUTED, {"a": route(1), "b": routes(2)}, {"b": routes(1, 3)}, 2),
    "sets trade routes": (ROUTED, {"a": routes(1), "b": routes(2)}, {"a": routes(2), "b": routes(1)}, 2),
    "forwarding renamed": (ROUTED, forwarded(), forwarded(name="shell"), 1),
    "forwarded address changes": (ROUTED, forwarded(), forwarded("10.9.0.6"), 1),
    "subnet moves to another router": (
        ROUTED | forwarded(),
        {"a": route(1)},
        OTHER_ROUTER | {"a": route(1, "new")},
        2,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("common", "first", "second", "count"), CHANGES.values(), ids=CHANGES)
def test_a_change_is_rolled_back_and_then_made(stacks, cloud, common, first, second, count):
    stack = stacks.create(hot(common | first))
    before = picture(cloud)
    stacks.update(stack, hot(failing_after(common | second)), options=ROLLBACK)
    assert (stack.state, picture(cloud)) == ("ROLLBACK_COMPLETE", before)
    assert stacks.update(stack, hot(common | second)).state == "UPDATE_COMPLETE", stack.reason
    assert len(picture(cloud)) == count
    assert (stacks.do("check", stack).state, stacks.report(stack).diagnostics) == ("CHECK_COMPLETE", [])
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_a_subport_that_another_added_stays(stacks, cloud):
    ids = stacks.ids(stack := stacks.create(hot(PORTS | {"a": trunk(red=1)})))
    theirs = {"port_id": ids["blue"], "segmentation_type": "vlan", "segmentation_id": 9}
    cloud.act(kinds.TRUNK, ids["a"], CloudAction.ADD_SUBPORTS, {"sub_ports": [theirs]})
    stacks.update(stack, hot(PORTS | {"a": trunk()}))
    assert cloud.get(kinds.TRUNK, ids["a"])["sub_ports"] == [theirs]


def test_a_like_rule_that_the_stack_did_not_make_is_neither_taken_nor_deleted(stacks, cloud):
    policy = cloud.create(kinds.QOS_POLICY, {"name": "gold"}, "token")["id"]
    fields = {"max_kbps": 100, "max_burst_kbps": 0, "direction": "egress"}
    theirs = cloud.create(kinds.BANDWIDTH_LIMIT, fields, "", parent=policy)
    stack = stacks.create(hot({"a": neutron("QoSBandwidthLimitRule", policy="gold", max_kbps=100)}))
    assert theirs["id"] in cause(stacks, stack).message
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert cloud.objects(kinds.BANDWIDTH_LIMIT) == [theirs]


def test_of_two_like_rules_in_one_stack_one_fails(stacks, cloud):
    stack = stacks.create(hot(POLICY | {"a": limit(), "b": limit()}))
    assert sorted(stacks.states(stack).values()) == ["CREATE_COMPLETE", "CREATE_COMPLETE", "CREATE_FAILED"]


def test_a_route_that_the_stack_did_not_add_is_neither_taken_nor_removed(stacks, cloud):
    router = stacks.ids(stack := stacks.create(hot(ROUTED)))["router"]
    cloud.update(kinds.ROUTER, router, {"routes": [hop(1)]})
    stacks.update(stack, hot(ROUTED | {"a": routes(2, 1)}))
    assert cause(stacks, stack).path == "resources.a.properties.routes[1].destination"
    assert stacks.update(stack, hot(ROUTED)).state == "UPDATE_COMPLETE"
    assert cloud.get(kinds.ROUTER, router)["routes"] == [hop(1)]


def test_no_route_is_lost_where_the_list_can_only_be_written_whole(stacks, cloud, monkeypatch):
    def act(cloud, kind, object_id, action, fields=None, real=LocalCloud.act):
        if action in (CloudAction.ADD_ROUTES, CloudAction.REMOVE_ROUTES):
            raise NotFoundError("The resource could not be found.")
        return real(cloud, kind, object_id, action, fields)

    monkeypatch.setattr(LocalCloud, "act", act)
    stack = stacks.create(hot(ROUTED | {f"r{number}": route(number) for number in range(12)}))
    stacks.update(stack, hot(ROUTED | {f"r{number}": route(number) for number in range(6, 18)}))
    present = cloud.get(kinds.ROUTER, stacks.ids(stack)["router"])["routes"]
    assert sorted(present, key=str) == sorted(map(hop, range(6, 18)), key=str)


def test_a_subnet_pool_cannot_shrink_but_the_files_from_before_a_failure_deploy(stacks, cloud):
    def pool(prefix):
        return {"pool": neutron("SubnetPool", prefixes=[prefix])}

    stack = stacks.create(hot(pool("10.64.0.0/16")))
    with pytest.raises(operations.InvalidError, match="cannot lose addresses"):
        stacks.update(stack, hot(pool("10.64.0.0/17")))
    stacks.update(stack, hot(failing_after(pool("10.64.0.0/15"))), options=ROLLBACK)
    assert stack.state == "ROLLBACK_COMPLETE"
    assert cloud.objects(kinds.SUBNET_POOL)[0]["prefixes"] == ["10.64.0.0/15"]
    assert "drift" not in {found.code for found in stacks.report(stacks.do("check", stack)).diagnostics}


def test_a_network_that_the_stack_shares_with_all_has_not_drifted(stacks, cloud):
    stack = stacks.create(hot(NETWORK | {"all": share("*")}))
    assert cloud.get(kinds.NETWORK, stacks.ids(stack)["net"])["shared"] is True
    assert stacks.report(stacks.do("check", stack)).diagnostics == []


def test_a_server_waits_for_the_trunk_on_its_port_and_for_no_other():
    resources = PORTS | {"box": server(networks=[{"port": ref("parent")}]), "a": trunk(), "b": trunk("other")}
    needed = validate(blueprint(hot(resources))).node.nodes["box"].dependencies
    assert {node.definition.name for node in needed} == {"parent", "a"}


@pytest.mark.parametrize(("number", "state"), [(1, "ADOPT_COMPLETE"), (2, "ADOPT_FAILED")])
def test_a_route_is_adopted_only_if_its_router_has_it(stacks, cloud, number, state):
    original = stacks.create(hot(ROUTED | {"route": route(1)}))
    exported = {"resources": {name: {"resource_id": found} for name, found in stacks.ids(original).items()}}
    stacks.do("abandon", original)
    stack = adopt(stacks, hot(ROUTED | {"route": route(number)}), exported)
    assert stack.state == state
    if number == 1:
        assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})
