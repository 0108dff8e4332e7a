"""Drift on the real services, whose own spellings and additions the local cloud may not have."""

from pathlib import Path

from orchweb.stacks import operations
from tests.cloud.openstack.support import REAL, real_cloud
from tests.resources.drift.every_property import find_and_repair_all


def test_a_change_to_any_property_is_found_and_repaired(stacks, member, cloud):
    account = operations.add_cloud(member, Path(REAL).read_text(), entry="admin")
    find_and_repair_all(stacks, real_cloud("admin"), operations.Options(cloud=account.name))
