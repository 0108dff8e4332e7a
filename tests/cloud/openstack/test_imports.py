import pytest

from orchweb.accounts.models import Membership, Role
from orchweb.stacks import operations
from tests.resources.infrastructure import neutron
from tests.support import blueprint, hot

MAIN = hot({"net": neutron("Net", name="lan")})


def test_the_owner_in_another_project_is_named_only_to_its_members(stacks, far, stand_in, join):
    owner, stranger = stacks.create(MAIN, options=far), join(role=Role.ADMIN)
    cloud = operations.add_cloud(stranger, stand_in.clouds_yaml()).name

    def refusal():
        options = operations.Options(cloud=cloud, imports=stacks.ids(owner))
        with pytest.raises(operations.InvalidError) as raised:
            operations.create(stranger, "second", blueprint(MAIN), options)
        return str([diagnostic.to_json() for diagnostic in raised.value.diagnostics])

    assert "a stack of another project owns it" in (told := refusal())
    assert owner.name not in told
    Membership.objects.create(user=stranger.user, project=owner.project, role=Role.READER)
    assert f"the stack {owner} of the project {owner.project} owns it" in refusal()


def test_a_cloud_that_refuses_the_read_refuses_the_import_and_nothing_is_stored(member, far, stand_in):
    net = stand_in.add("networks", name="lan")["id"]
    stand_in.fail("GET", net, 403)
    with pytest.raises(operations.UnsupportedError, match="could not be asked"):
        operations.create(
            member, "it", blueprint(MAIN), operations.Options(cloud=far.cloud, imports={"net": net})
        )
    assert not member.project.stacks.filter(origin="").exists()
