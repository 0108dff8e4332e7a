"""Links follow their objects through renames, changes of form, replacements and rollbacks."""

from itertools import permutations

import pytest

from orchweb.cloud.local.services.routers import FloatingIPs
from orchweb.stacks import operations
from tests.cloud import kinds
from tests.cloud.support import public_key
from tests.resources.infrastructure import (
    BALANCER,
    CORE,
    NETWORK,
    attachment,
    held,
    neutron,
    octavia,
    server,
    volume,
    wiring,
)
from tests.resources.support import ROLLBACK, attr, failing_after, ref
from tests.support import hot, resource

IP = {"ip": neutron("FloatingIP", floating_network="public")}
PORT = {"port": neutron("Port", network="private")}
ON_PORT = {"box": server(networks=[{"port": ref("port")}])}
BINDINGS = {
    "property": PORT
    | ON_PORT
    | {"ip": neutron("FloatingIP", floating_network="public", port_id=ref("port"))},
    "association": PORT
    | ON_PORT
    | IP
    | {"link": neutron("FloatingIPAssociation", floatingip_id=ref("ip"), port_id=ref("port"))},
    "server": PORT | IP | {"box": server(networks=[{"port": ref("port"), "floating_ip": ref("ip")}])},
}
ROUTERS = {"one": neutron("Router"), "two": neutron("Router")}


def key(**properties):
    return {"key": resource("OS::Nova::KeyPair", name="ops", **properties)}


def on(entry, **properties):
    return {"box": server(networks=[entry], **properties)}


def fixed_port(**properties):
    return neutron("Port", network="private", fixed_ips=[{"ip_address": "10.0.0.40"}], **properties)


def interface(router):
    return neutron("RouterInterface", router=ref(router), subnet=ref("subnet"))


def renamed(resources, name):
    return {f"{label}2" if label == name else label: definition for label, definition in resources.items()}


def assert_settled(stacks, stack, resources, writes):
    writes.clear()
    assert (stacks.update(stack, hot(resources)).state, writes) == ("UPDATE_COMPLETE", [])
    assert (stacks.do("check", stack).state, stacks.report(stack).diagnostics) == ("CHECK_COMPLETE", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["association", "gateway", "interface", "mount", "member", "monitor", "rule"]
)
def test_a_rename_keeps_the_link_and_so_does_its_rollback(stacks, cloud, writes, name):
    stack = stacks.create(hot(CORE))
    before, changed = wiring(cloud), renamed(CORE, name)
    stacks.update(stack, hot(failing_after(changed)), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)
    assert (stacks.update(stack, hot(changed)).state, wiring(cloud)) == ("UPDATE_COMPLETE", before)
    assert_settled(stacks, stack, changed, writes)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


def test_a_link_moves_into_a_nested_stack(stacks, cloud):
    stack = stacks.create(hot(BINDINGS["association"]))
    before, texts = wiring(cloud), {name: {"type": "string"} for name in ("ip", "port")}
    link = neutron("FloatingIPAssociation", floatingip_id={"get_param": "ip"}, port_id={"get_param": "port"})
    main = hot(BINDINGS["association"] | {"link": resource("link.yaml", ip=ref("ip"), port=ref("port"))})
    stacks.update(stack, main, {"link.yaml": hot({"it": link}, parameters=texts)})
    assert (stack.state, wiring(cloud)) == ("UPDATE_COMPLETE", before)


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new"), [(old, new) for old in BINDINGS for new in BINDINGS if old != new])
def test_a_floating_ip_stays_bound_when_another_type_takes_that_over(stacks, cloud, writes, old, new):
    stack = stacks.create(hot(BINDINGS[old]))
    before = wiring(cloud)
    stacks.update(stack, hot(failing_after(BINDINGS[new])), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)
    assert (stacks.update(stack, hot(BINDINGS[new])).state, wiring(cloud)) == ("UPDATE_COMPLETE", before)
    assert_settled(stacks, stack, BINDINGS[new], writes)


def test_a_gateway_stays_when_the_router_takes_it_over(stacks, cloud):
    old = {
        "router": neutron("Router"),
        "way": neutron("RouterGateway", router_id=ref("router"), network="public"),
    }
    stack = stacks.create(hot(old))
    stacks.update(stack, hot({"router": neutron("Router", external_gateway_info={"network": "public"})}))
    assert cloud.get(kinds.ROUTER, stacks.ids(stack)["router"])["external_gateway_info"]


def routed(router, *more):
    parts = NETWORK | {
        "router": router,
        "link": interface("router"),
        "port": neutron("Port", network=ref("net")),
    }
    return parts | dict(more)


def test_a_gateway_goes_last_when_its_router_drops_it(stacks, cloud):
    floating = ("ip", neutron("FloatingIP", floating_network="public", port_id=ref("port")))
    gateway = ("way", neutron("RouterGateway", router_id=ref("router"), network="public"))
    own = routed(neutron("Router", external_gateway_info={"network": "public"}), floating)
    stack = stacks.create(hot(own))
    before = wiring(cloud)
    stacks.update(stack, hot(routed(neutron("Router"), floating, gateway)))
    assert (stack.state, wiring(cloud)) == ("UPDATE_COMPLETE", before)
    stacks.update(stack, hot(own))
    assert stacks.update(stack, hot(routed(neutron("Router")))).state == "UPDATE_COMPLETE"
    assert cloud.get(kinds.ROUTER, stacks.ids(stack)["router"])["external_gateway_info"] is None


def test_a_server_that_gives_a_port_back_gets_one_of_its_own(stacks, cloud):
    stack = stacks.update(stacks.create(hot(PORT | ON_PORT)), hot(on({"network": "private"})))
    assert [port["device_id"] for port in cloud.objects(kinds.PORT)] == [stacks.ids(stack)["box"]]


DISKS = {"box": server(), "other": server(), "disk": volume()}
PORTS_ONE_FIXED = {"p": PORT["port"], "q": fixed_port()}
OWN_PORT = {"subnet": "private-subnet", "fixed_ip": "10.0.0.40"}
CHANGES = {
    "a server with a floating IP": (
        IP | on({"network": "private", "floating_ip": ref("ip")}),
        IP | on({"network": "private", "floating_ip": ref("ip")}, user_data="new"),
    ),
    "a server on a port": (PORT | ON_PORT, PORT | on({"port": ref("port")}, user_data="new")),
    "a server's name": (BINDINGS["server"], renamed(BINDINGS["server"], "box")),
    "a server with a port of its own": (on(OWN_PORT), on(OWN_PORT, user_data="new")),
    "a port with an address": (
        {"port": fixed_port()} | ON_PORT,
        {"port": fixed_port(mac_address="fa:16:3e:00:00:01")} | ON_PORT,
    ),
    **{
        f"a port with an address and a floating IP, bound by {form}": (
            parts | {"port": fixed_port()},
            parts | {"port": fixed_port(mac_address="fa:16:3e:00:00:01")},
        )
        for form, parts in BINDINGS.items()
    },
    "a server with a port of its own and a floating IP": (
        IP | on(OWN_PORT | {"floating_ip": ref("ip")}),
        IP | on(OWN_PORT | {"floating_ip": ref("ip")}, user_data="new"),
    ),
    "a port's address, which another had": (PORTS_ONE_FIXED, {"p": fixed_port()}),
    "a port's name": ({"port": fixed_port()}, {"port2": fixed_port()}),
    "a floating IP's name": (BINDINGS["property"], renamed(BINDINGS["property"], "ip")),
    "an attachment's name and server": (
        DISKS | {"mount": attachment()},
        DISKS | {"moved": attachment("other")},
    ),
    "an association's name and port": (
        BINDINGS["association"] | {"spare": PORT["port"]},
        PORT
        | ON_PORT
        | IP
        | {
            "spare": PORT["port"],
            "moved": neutron("FloatingIPAssociation", floatingip_id=ref("ip"), port_id=ref("spare")),
        },
    ),
    "a key pair": (key(public_key=public_key()), key(public_key=public_key(2))),
    "a key pair's name": (key(save_private_key=True), renamed(key(save_private_key=True), "key")),
}


@pytest.mark.slow
@pytest.mark.parametrize("back", ["rollback", "update"])
@pytest.mark.parametrize("change", CHANGES)
def test_what_is_taken_back_gets_back_all_that_was_taken_from_it(stacks, cloud, writes, change, back):
    old, new = CHANGES[change]
    stack = stacks.create(hot(old))
    before = wiring(cloud)
    stacks.update(stack, hot(failing_after(new)), options=ROLLBACK if back == "rollback" else None)
    assert [diagnostic.resource for diagnostic in stacks.report(stack).diagnostics] == ["bad"]
    if back == "update":
        stacks.update(stack, hot(old))
    assert (stack.status, wiring(cloud)) == ("COMPLETE", before)
    assert stacks.update(stack, hot(new)).state == "UPDATE_COMPLETE"
    assert_settled(stacks, stack, new, writes)
    assert (stacks.do("delete", stack).state, held(cloud)) == ("DELETE_COMPLETE", {})


@pytest.mark.parametrize("form", BINDINGS)
def test_a_floating_ip_is_bound_again_although_the_update_failed_before_it(stacks, cloud, form):
    stack = stacks.create(hot(BINDINGS[form] | {"port": fixed_port()}))
    before, changed = wiring(cloud), failing_after({"port": fixed_port(mac_address="fa:16:3e:00:00:01")})
    held_up = {name: definition | {"depends_on": "bad"} for name, definition in BINDINGS[form].items()}
    stacks.update(stack, hot(held_up | changed), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)


def test_a_server_that_is_taken_back_has_the_address_that_nova_gave_it(stacks, cloud):
    outputs = {"address": attr("box", "first_address")}
    stack = stacks.create(hot(on({"network": "private"}), outputs))
    before = stacks.outputs(stack), stacks.ids(stack)
    taking = on({"network": "private", "fixed_ip": before[0]["address"]}, user_data="new")
    stacks.update(stack, hot(failing_after(taking), outputs), options=ROLLBACK)
    assert (stacks.outputs(stack), stacks.ids(stack)) == before


def test_a_subnet_moves_to_another_router_and_back(stacks, cloud):
    def router_of_subnet():
        [port] = cloud.objects(kinds.PORT, network_id=stacks.ids(stack)["net"])
        return port["device_id"]

    stack = stacks.create(hot(NETWORK | ROUTERS | {"link": interface("one")}))
    moved = NETWORK | ROUTERS | {"link": interface("two")}
    stacks.update(stack, hot(failing_after(moved)), options=ROLLBACK)
    assert (stack.state, router_of_subnet()) == ("ROLLBACK_COMPLETE", stacks.ids(stack)["one"])
    assert stacks.update(stack, hot(moved)).state == "UPDATE_COMPLETE"
    assert router_of_subnet() == stacks.ids(stack)["two"]


def test_a_pool_member_is_replaced_at_the_same_address_and_made_again_by_a_rollback(stacks, cloud):
    def monitored():
        return [member.get("monitor_port") for member in cloud.objects(kinds.POOL_MEMBER)]

    member = octavia("PoolMember", pool=ref("pool"), address="10.0.0.9", protocol_port=80, monitor_port=81)
    stack = stacks.create(hot(BALANCER))
    stacks.update(stack, hot(failing_after(BALANCER | {"member": member})), options=ROLLBACK)
    assert (stack.state, monitored()) == ("ROLLBACK_COMPLETE", [None])
    assert (stacks.update(stack, hot(BALANCER | {"member": member})).state, monitored()) == (
        "UPDATE_COMPLETE",
        [81],
    )


def floating(**properties):
    return neutron("FloatingIP", floating_network="public", **properties)


def joined(ip, port):
    return neutron("FloatingIPAssociation", floatingip_id=ref(ip), port_id=ref(port))


def plugged(*ports):
    return server(networks=[{"port": ref(port)} for port in ports])


PORTS = {"p": PORT["port"], "q": PORT["port"]}
IPS = PORTS | {"f": floating(), "g": floating()}
FOUR = {"a": server(), "b": server(), "d": volume(), "e": volume()}
ARRANGEMENTS = [
    [
        IPS | {"x": joined("f", "p"), "y": joined("g", "q")},
        IPS | {"x": joined("g", "p"), "y": joined("f", "q")},
        IPS | {"x": joined("g", "p")},
        IPS | {"g": floating(port_id=ref("p"))},
    ],
    [
        FOUR | {"x": attachment("a", "d"), "y": attachment("b", "e")},
        FOUR | {"x": attachment("a", "e"), "y": attachment("b", "d")},
    ],
    [PORTS | {"a": plugged("p"), "b": plugged("q")}, PORTS | {"a": plugged("q"), "b": plugged("p")}],
    [
        {"p": neutron("Port", network="private", fixed_ips=[{"ip_address": "10.0.0.41"}]), "q": fixed_port()},
        {"p": fixed_port()},
    ],
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"), [pair for family in ARRANGEMENTS for pair in permutations(family, 2)]
)
def test_links_change_hands_between_resources_that_stay(stacks, cloud, writes, old, new):
    stack = stacks.create(hot(old))
    before = wiring(cloud)
    stacks.update(stack, hot(failing_after(new)), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)
    stacks.update(stack, hot(failing_after(new)), options=operations.Options(disable_rollback=True))
    assert (stacks.update(stack, hot(old)).state, wiring(cloud)) == ("UPDATE_COMPLETE", before)
    assert stacks.update(stack, hot(new)).state == "UPDATE_COMPLETE"
    assert_settled(stacks, stack, new, writes)


def test_a_floating_ip_follows_its_subnet_to_a_new_router(stacks, cloud):
    old = routed(
        neutron("Router", external_gateway_info={"network": "public"}), ("ip", floating(port_id=ref("port")))
    )
    stack = stacks.update(
        stacks.create(hot(old)), hot(renamed(old, "router") | {"link": interface("router2")})
    )
    [bound], ids = cloud.objects(kinds.FLOATING_IP), stacks.ids(stack)
    assert (stack.state, bound["port_id"], bound["router_id"]) == (
        "UPDATE_COMPLETE",
        ids["port"],
        ids["router2"],
    )


def test_a_link_that_a_rival_undoes_as_it_is_made_is_made_again(stacks, cloud, monkeypatch):
    stack = stacks.create(hot(IPS | {"old": joined("f", "p")}))
    update, lost = FloatingIPs.update, []

    def undone_once(self, body, fields):
        return update(self, body, fields) if lost else lost.append(fields)

    monkeypatch.setattr(FloatingIPs, "update", undone_once)
    assert stacks.update(stack, hot(IPS | {"new": joined("f", "q")})).state == "UPDATE_COMPLETE"
    ids = stacks.ids(stack)
    assert (len(lost), cloud.get(kinds.FLOATING_IP, ids["f"])["port_id"]) == (1, ids["q"])


def test_nothing_is_taken_from_a_resource_that_stays(stacks, cloud):
    stack = stacks.create(hot(DISKS | {"mount": attachment()}))
    before = wiring(cloud)
    stacks.update(stack, hot(DISKS | {"mount": attachment(), "second": attachment("other")}))
    assert (stack.state, wiring(cloud)) == ("UPDATE_FAILED", before)


def test_a_rename_that_has_lost_nothing_is_rolled_back_when_a_later_delete_is_refused(stacks, cloud):
    key = resource("OS::Nova::KeyPair", name="ops", save_private_key=True)
    stack = stacks.create(hot({"disk": volume(), "key": key | {"depends_on": "disk"}}))
    cloud.create(kinds.VOLUME_SNAPSHOT, {"volume_id": stacks.ids(stack)["disk"]}, "")
    before, private = wiring(cloud), stacks.resource(stack, "key").attributes["private_key"]
    stacks.update(stack, hot({"renamed": key}), options=ROLLBACK)
    assert (stack.state, wiring(cloud)) == ("ROLLBACK_COMPLETE", before)
    assert stacks.resource(stack, "key").attributes["private_key"] == private
