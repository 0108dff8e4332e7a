from orchweb.resources.designate import RECORD_SET, ZONE
from tests.resources.infrastructure import cause, record_set, zone
from tests.resources.support import ROLLBACK, attr, failing_after
from tests.support import eventually, hot


def test_a_zone_and_its_records_are_changed_renamed_and_rolled_back(stacks, far, cloud, name):
    def answers():
        found = cloud.objects(RECORD_SET, parent=ids["zone"], name=f"www.{domain}", type="A")
        return [(entry["id"], sorted(entry["records"]), entry["description"]) for entry in found]

    domain, long = f"{name}.example.", "x" * 160
    first = {"zone": zone(name=domain, description=long), "www": record_set(description="Web")}
    stack = stacks.create(hot(first, {"serial": attr("zone", "serial")}), options=far)
    ids = stacks.ids(stack)
    assert stacks.outputs(stack)["serial"] > 0
    assert cloud.get(ZONE, ids["zone"])["description"] == long
    assert answers() == (before := [(ids["www"], ["192.0.2.1"], "Web")])

    second = {"zone": zone(name=domain, ttl=60), "web": record_set(records=["192.0.2.2", "192.0.2.3"])}
    assert stacks.update(stack, hot(failing_after(second)), options=ROLLBACK).state == "ROLLBACK_COMPLETE"
    assert answers() == before
    assert stacks.update(stack, hot(second)).state == "UPDATE_COMPLETE"
    assert answers() == [(ids["www"], ["192.0.2.2", "192.0.2.3"], "Web")]
    assert cloud.get(ZONE, ids["zone"])["ttl"] == 60
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert cloud.objects(ZONE, name=domain) == []


def test_what_another_made_is_neither_taken_nor_deleted(stacks, far, cloud, name):
    domain = f"{name}.example."
    theirs = cloud.create(ZONE, zone(name=domain)["properties"], "theirs")["id"]
    fields = {"name": f"www.{domain}", "type": "A", "records": ["192.0.2.1"]}
    www = cloud.create(RECORD_SET, fields, "theirs", parent=theirs)["id"]
    for twin in (zone(name=domain), record_set(zone=domain)):
        stack = stacks.create(hot({"twin": twin}), options=far)
        assert "Duplicate" in (found := cause(stacks, stack)).message
        assert found.path.endswith("name")
        assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert cloud.get(RECORD_SET, www, parent=theirs)["action"] != "DELETE"
    assert (
        len(
            list(
                cloud.client.pages(
                    ZONE.route.service, f"/zones/{theirs}/recordsets", "recordsets", {"limit": 1}
                )
            )
        )
        == 3
    )
    cloud.delete(ZONE, theirs)
    eventually(lambda: cloud.get(ZONE, theirs) is None)
