"""The judge overlooks what a cloud chose, and nothing that a template asked for."""

import pytest

from tests.system.judge.cases import trials_in
from tests.system.judge.facts import disagreements, facts_of

PORT = {"Neutron::Port": {"network": "private", "fixed_ips": [{"ip_address": "10.0.0.50"}]}}
[TRIAL] = trials_in("service", {"cases": {"case": {"resources": {"port": PORT}, "then": [{"port": {}}]}}})


def step(number, address="10.0.0.50", **fields):
    port_id = f"0000000{number}-0000-4000-8000-000000000000"
    port = {"id": port_id, "fixed_ips": [{"ip_address": address}], **fields}
    resource = {"id": port_id, "type": "OS::Neutron::Port", "status": "CREATE_COMPLETE"}
    return {"verdict": "complete", "resources": {"port": resource}, "objects": [["port", "", port]]}


def places(theirs, ours, between="heat"):
    facts = (
        facts_of(
            {"stack": "judged1", "names": {}, "steps": dict(zip(("create", "update1"), steps, strict=False))},
            TRIAL,
        )
        for steps in (theirs, ours)
    )
    return [found.at for found in disagreements(between, *facts)]


def test_ids_generated_names_and_chosen_addresses_may_differ():
    theirs = step(1, "10.0.0.7", name="judged1-port-abcdefghijkl")
    assert places([theirs], [step(2, "10.0.0.8", name="judged1-port-mnopqrstuvwx")]) == []


def test_an_address_that_was_asked_for_may_not():
    assert places([step(1)], [step(2, "10.0.0.8")]) == ["create/objects/port/fixed_ips/0/ip_address"]


def test_a_replacement_is_told_from_an_update():
    assert "update1/fates/port" in places([step(1), step(1)], [step(2), step(3)])


@pytest.mark.parametrize(("between", "expected"), [("heat", ["create/objects/port/mtu"]), ("local", [])])
def test_only_the_local_cloud_may_lack_a_field(between, expected):
    assert places([step(1, mtu=1450)], [step(2)], between) == expected


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"), [("failed", "refused", []), ("refused", "failed", ["create/verdict"])]
)
def test_orchweb_may_find_a_mistake_sooner_than_heat_but_not_later(theirs, ours, expected):
    assert places(*([{"verdict": verdict, "resources": {}}] for verdict in (theirs, ours))) == expected
