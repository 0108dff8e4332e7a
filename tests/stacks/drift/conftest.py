import pytest

from orchweb.stacks.drift import schedule
from tests.cloud import kinds
from tests.cloud.openstack.conftest import far as far
from tests.cloud.openstack.conftest import stand_in as stand_in
from tests.resources.conftest import cloud as cloud
from tests.resources.infrastructure import neutron
from tests.support import hot, resource
from tests.webhooks.conftest import receiver as receiver
from tests.webhooks.conftest import webhook as webhook
from tests.webhooks.support import remove_webhooks

SITE = {"site.yaml": hot({"net": neutron("Net", name="ours")})}
MAIN = hot({"site": resource("site.yaml")})


@pytest.fixture
def member(join):
    """An admin, whose project is left with nothing for the workers to do."""
    yield (admin := join(role="admin"))
    schedule.set_schedule(admin, None)
    remove_webhooks(admin)


@pytest.fixture
def stack(stacks):
    return stacks.create(MAIN, SITE)


@pytest.fixture
def rename(stacks, cloud, stack):
    return lambda name: cloud.update(kinds.NETWORK, stacks.ids(stack)["site.net"], {"name": name})
