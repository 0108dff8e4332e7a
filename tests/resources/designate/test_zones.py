"""On the local cloud. `tests/system/openstack/services` has the real Designate."""

import pytest

from orchweb.stacks import operations
from tests.resources.infrastructure import cause, record_set, zone
from tests.resources.support import diagnostics
from tests.support import blueprint, hot


@pytest.mark.parametrize(
    ("properties", "code", "is_error"),
    [
        ({"email": ""}, "missing-property", True),
        ({"type": "SECONDARY"}, "missing-property", True),
        ({"masters": ["192.0.2.1"], "primaries": ["192.0.2.2"]}, "constraint", True),
        ({"name": "shop.example"}, "constraint", False),
    ],
)
def test_mistakes_in_a_zone_are_found_without_a_cloud(properties, code, is_error):
    assert [(found.code, found.is_error) for found in diagnostics(hot({"zone": zone(**properties)}))] == [
        (code, is_error)
    ]


def test_a_zone_is_never_deleted_to_make_way_for_its_replacement(stacks, cloud, writes):
    stack = stacks.create(hot({"zone": zone()}))
    gold = zone(attributes={"tier": "gold"})
    [foreseen] = operations.plan_update(stacks.member, stack, blueprint(hot({"zone": gold}))).failures
    assert "loses its records" in foreseen.message
    for name in ("zone", "moved"):
        assert cause(stacks, stacks.update(stack, hot({name: gold}))).message == foreseen.message
    assert writes == ["create zone"]


def test_a_check_notices_changed_records(stacks, cloud):
    stack = stacks.create(hot({"zone": zone(), "www": record_set()}))
    cloud.update("record set", stacks.ids(stack)["www"], {"records": ["192.0.2.9"]})
    assert [found.message for found in stacks.report(stacks.do("check", stack)).diagnostics] == [
        'www has drifted: records lacks "192.0.2.1".',
        'www has drifted: records has "192.0.2.9", which the template does not.',
    ]


def test_a_rehearsal_assumes_the_zone(stacks):
    main = hot({"www": record_set(zone="shop.example.", name="www.shop.example.")})
    stack = stacks.create(main, options=operations.Options(rehearse=True))
    assert (stack.state, [found.code for found in stacks.report(stack).diagnostics]) == (
        "CREATE_COMPLETE",
        ["assumed"],
    )
