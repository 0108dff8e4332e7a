from pathlib import Path

from tests.cloud import kinds
from tests.cloud.contract.support import until
from tests.cloud.openstack.stand_in import serving
from tests.system.openstack.support import CloudSite, Tripwire

SHOP = Path(__file__).parent / "shop"
ONE_EACH = dict.fromkeys(
    [
        *(
            kinds.NETWORK,
            kinds.SUBNET,
            kinds.ROUTER,
            kinds.SECURITY_GROUP,
            kinds.FLOATING_IP,
            kinds.VOLUME,
        ),
        *(kinds.LOAD_BALANCER, kinds.LISTENER, kinds.POOL, kinds.HEALTH_MONITOR),
    ],
    1,
)


def counts(made):
    return {kind: len(objects) for kind, objects in made.items()}


def ids(made, kind):
    return {found["id"] for found in made[kind]}


def test_a_nested_stack_survives_kills_is_updated_and_leaves_nothing(tmp_path, census):
    wire = Tripwire(["networks", "volumes", "loadbalancers", "floatingips", "servers", "members"])
    site = CloudSite(tmp_path, http_proxy=wire.url, no_proxy="", NO_PROXY="", ORCHWEB_LEASE_SECONDS="10")
    with serving(wire):
        is_first = True
        while wire.left:
            with site.serving() as process:
                wire.victim = process
                if is_first:
                    site.add_cloud()
                    files = {path.name: path.read_text() for path in SHOP.iterdir()}
                    site.start(files.pop("main.yaml"), files)
                until(lambda process=process: process.poll() is not None or not wire.left)
            until(lambda: not wire.relaying)
            is_first = False

        with site.serving():
            created, made = site.outcome(), census.new()
            assert (created["status"], created["diagnostics"]) == ("CREATE_COMPLETE", [])
            # Besides the servers' ports, there is the router's and the load balancer's.
            assert counts(made) == ONE_EACH | {kinds.SERVER: 3, kinds.PORT: 5}
            assert created["outputs"]["address"] == made[kinds.FLOATING_IP][0]["floating_ip_address"]
            assert (made[kinds.VOLUME][0]["status"], len(made[kinds.POOL][0]["members"])) == (
                "in-use",
                3,
            )

            updated = site.deploy(
                SHOP / "main.yaml", flavor="m1.small", size=2, count=2, algorithm="SOURCE_IP"
            )
            assert (updated["status"], updated["diagnostics"]) == ("UPDATE_COMPLETE", [])
            now = census.new()
            assert counts(now) == ONE_EACH | {kinds.SERVER: 2, kinds.PORT: 4}
            assert all(ids(now, kind) <= ids(made, kind) for kind in now)
            assert {
                (server["status"], server["flavor"]["original_name"]) for server in now[kinds.SERVER]
            } == {("ACTIVE", "m1.small")}
            assert (now[kinds.VOLUME][0]["size"], now[kinds.VOLUME][0]["status"]) == (2, "in-use")
            assert now[kinds.POOL][0]["lb_algorithm"] == "SOURCE_IP"

            site.delete()
    assert census.new() == {}
