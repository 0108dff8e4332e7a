"""`tests/system/openstack/services/test_drift.py` does the same on a real cloud."""

import pytest

from tests.resources.drift.rounds import find_and_repair_all, unbuilt, uncovered


def test_each_updatable_property_is_changed_by_some_round():
    assert uncovered() == set(), "Add each to a round, or say in NOT_COMPARED why it cannot drift."


def test_the_stack_has_each_cloud_type():
    assert unbuilt() == set()


@pytest.mark.slow
def test_a_change_to_any_property_is_found_and_repaired(stacks, cloud):
    find_and_repair_all(stacks, cloud)
