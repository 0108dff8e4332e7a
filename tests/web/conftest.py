import pytest

from orchweb.accounts.models import Membership, Role
from orchweb.stacks.graph import graph_of
from tests.graph.support import failed_cluster
from tests.support import Stacks, new_member
from tests.web.support import client_of, text_of, url_of


@pytest.fixture
def client(member):
    return client_of(member)


@pytest.fixture(scope="package")
def shared_failure(backend):
    return failed_cluster(Stacks(new_member()))


@pytest.fixture
def failed(shared_failure, member):
    """A failed stack in a second project of the member's. Tests share it, so none may change it."""
    Membership.objects.create(user=member.user, project=shared_failure.project, role=Role.MEMBER)
    return shared_failure


@pytest.fixture
def no_grace(settings):
    """A cancel abandons a wait for a signal at once."""
    settings.GRACE_SECONDS = 0


@pytest.fixture
def panel(client):
    """The text of the details of a stack, or of the node at an address."""

    def panel(stack, address=None, client=client, **query):
        if address:
            query["node"] = next(
                node.id for node in graph_of(stack).nodes.values() if node.address == address
            )
        return text_of(client.get(url_of(stack), query), "panel")

    return panel
