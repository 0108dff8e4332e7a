"""Drift on the real services, whose own spellings and additions the local cloud may not have."""

from pathlib import Path

from orchweb.stacks import operations
from orchweb.stacks.models import Run
from tests.cloud.contract.support import until
from tests.cloud.openstack.support import REAL, real_cloud
from tests.resources.drift.rounds import find_and_repair_all
from tests.support import Stacks


class PatientStacks(Stacks):
    """A stack of every type can take minutes."""

    def wait(self, stack):
        until(Run.objects.filter(pk=stack.pk, operation=None).exists)
        return super().wait(stack)


def test_a_change_to_any_property_is_found_and_repaired(member, cloud, monkeypatch):
    monkeypatch.setattr("tests.cloud.contract.support.PATIENCE", 900)
    account = operations.add_cloud(member, Path(REAL).read_text(), entry="admin")
    find_and_repair_all(PatientStacks(member), real_cloud("admin"), operations.Options(cloud=account.name))
