"""Neutron's extensions, L7 policies, flavors and volume types. The judge tries each of their properties."""

from uuid import uuid4

from tests.cli.support import write
from tests.cloud import kinds
from tests.cloud.contract.support import until
from tests.cloud.openstack.stand_in import serving
from tests.cloud.openstack.support import REAL, real_cloud
from tests.resources.infrastructure import EVERYTHING, NETWORK, QUALITY, neutron, server, volume
from tests.resources.support import ref
from tests.support import hot, resource
from tests.system.openstack.support import CloudSite, Tripwire


def deploy(site, resources):
    main = hot(resources, {name: ref(name) for name in resources})
    return site.deploy(write(site.folder, {"main.yaml": main}) / "main.yaml")


def test_a_member_is_told_what_needs_an_administrator(site, census):
    report = deploy(
        site,
        {name: EVERYTHING[name] for name in ("size", "tier", "qos", "wire", "net")}
        | {
            "ranges": neutron("SubnetPool", prefixes=["10.64.0.0/16"], shared=True),
            "share": neutron("RBACPolicy", **EVERYTHING["share"]["properties"] | {"target_tenant": "*"}),
        },
    )
    assert {found["path"] for found in report["diagnostics"]} == {
        *(f"resources.{name}.type" for name in ("size", "tier", "qos", "wire")),
        *("resources.ranges.properties.shared", "resources.share.properties.target_tenant"),
    }
    assert all("needs an administrator's credentials" in found["message"] for found in report["diagnostics"])
    site.delete()
    assert census.new() == {}


def test_routes_and_forwardings_follow_their_subnet_to_another_router(site, cloud, census):
    def routed(router):
        hops = {
            f"route{n}": neutron(
                "ExtraRoute", router_id=ref(router), destination=f"10.{n}.1.0/24", nexthop="10.9.0.9"
            )
            for n in range(6)
        }
        kept = ("inner", "trunk", "door", "share", "lb", "listener", "reject", "hidden")
        return (NETWORK | hops | {name: EVERYTHING[name] for name in kept}) | {
            router: neutron("Router", external_gateway_info={"network": "public"}),
            "forward": EVERYTHING["forward"] | {"depends_on": "interface"},
            "interface": neutron("RouterInterface", router=ref(router), subnet=ref("subnet")),
            "port": neutron(
                "Port", network=ref("net"), name=router, mac_address=f"fa:16:3e:00:00:0{router[0]}"
            ),
            "ranges": neutron("SubnetPool", prefixes=["10.64.0.0/16"], address_scope=scope),
        }

    scope = cloud.create(kinds.ADDRESS_SCOPE, {"name": "scope", "ip_version": 4}, "")["id"]
    for router in ("alpha", "beta"):
        report = deploy(site, routed(router))
        assert [found for found in report["diagnostics"] if found["severity"] == "error"] == []
        ids = report["outputs"]
        assert len(cloud.get(kinds.ROUTER, ids[router])["routes"]) == 6
        assert cloud.get(kinds.FLOATING_IP, ids["door"])["router_id"] == ids[router]
        assert cloud.get(kinds.TRUNK, ids["trunk"])["sub_ports"][0]["port_id"] == ids["inner"]
    assert cloud.get(kinds.SUBNET_POOL, ids["ranges"])["address_scope_id"] == scope
    site.delete()
    cloud.delete(kinds.ADDRESS_SCOPE, scope)
    assert census.new() == {}


def test_an_administrators_stack_survives_kills_and_its_server_follows_its_flavor(tmp_path, cloud):
    def offered(ram):
        size = resource(
            "OS::Nova::Flavor", name=name, flavorid=name, ram=ram, vcpus=1, disk=1, is_public=False
        )
        return (NETWORK | QUALITY) | {
            "size": size,
            "box": server(flavor=ref("size"), image="cirros", networks=[{"subnet": ref("subnet")}]),
            "tier": resource("OS::Cinder::VolumeType", name=name, metadata={"multiattach": "<is> True"}),
            "disk": volume(volume_type=ref("tier")),
        }

    name, admin = f"made-{uuid4().hex[:8]}", real_cloud("admin")
    wire = Tripwire(["flavors", "types", "bandwidth_limit_rules"])
    site = CloudSite(tmp_path, http_proxy=wire.url, no_proxy="", NO_PROXY="", ORCHWEB_LEASE_SECONDS="10")
    with serving(wire):
        while wire.left:
            with site.serving() as process:
                is_first, wire.victim = wire.victim is None, process
                if is_first:
                    site.run("cloud", "add", "admin", "--file", REAL, "--default").check_returncode()
                    site.start(hot(offered(64)))
                until(lambda process=process: process.poll() is not None or not wire.left)
            until(lambda: not wire.relaying)

        with site.serving():
            created = site.outcome()
            assert (created["status"], created["diagnostics"]) == ("CREATE_COMPLETE", [])
            updated = deploy(site, offered(128))
            assert updated["diagnostics"] == []
            ids = updated["outputs"]
            assert admin.get(kinds.SERVER, ids["box"])["flavor"]["ram"] == 128
            assert admin.get(kinds.VOLUME, ids["disk"])["multiattach"] is True
            assert len(admin.get(kinds.QOS_POLICY, ids["qos"])["rules"]) == 4
            site.delete()
    assert [admin.objects(kind, name=name) for kind in (kinds.FLAVOR, kinds.VOLUME_TYPE)] == [[], []]
    assert admin.get(kinds.QOS_POLICY, ids["qos"]) is None
