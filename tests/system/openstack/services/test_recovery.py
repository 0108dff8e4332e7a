from orchweb.resources.aodh import ALARM
from orchweb.resources.barbican import SECRET
from orchweb.resources.designate import RECORD_SET, ZONE
from orchweb.resources.swift import CONTAINER
from tests.cloud.contract.support import until
from tests.cloud.openstack.stand_in import serving
from tests.resources.infrastructure import aodh, record_set, zone
from tests.resources.support import ref
from tests.support import hot, resource
from tests.system.openstack.support import CloudSite, Tripwire

KINDS = (ALARM, CONTAINER, SECRET, ZONE)


def test_a_kill_after_each_create_makes_nothing_twice_and_takes_no_lookalike(tmp_path, cloud, name):
    def everything():
        return {found["id"] for kind in KINDS for found in cloud.objects(kind)}

    secret = {"name": name, "payload": "the same for both", "payload_content_type": "text/plain"}
    lookalike = cloud.create(SECRET, secret, "theirs")["id"]
    before = everything()
    resources = {
        "alarm": aodh("EventAlarm"),
        "box": resource("OS::Swift::Container", name=name),
        "secret": resource("OS::Barbican::Secret", **secret),
        "zone": zone(name=f"{name}.example."),
        "www": record_set(),
    }
    wire = Tripwire(["alarms", name, "secrets", "zones", "recordsets"])
    site = CloudSite(tmp_path, http_proxy=wire.url, no_proxy="", NO_PROXY="", ORCHWEB_LEASE_SECONDS="10")
    with serving(wire):
        is_first = True
        while wire.left:
            with site.serving() as wire.victim:
                if is_first:
                    site.add_cloud()
                    site.start(hot(resources, {key: ref(key) for key in resources}))
                until(lambda: wire.victim.poll() is not None)
            until(lambda: not wire.relaying)
            is_first = False

        with site.serving():
            ids = site.outcome()["outputs"]
            www = ids.pop("www")
            assert everything() - before == set(ids.values())
            assert [found["id"] for found in cloud.objects(RECORD_SET, parent=ids["zone"], type="A")] == [www]
            site.delete()
    assert everything() == before
    cloud.delete(SECRET, lookalike)
