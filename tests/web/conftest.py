import pytest

from orchweb.graph.model import Graph
from tests.graph.support import failed_cluster
from tests.web.support import client_of, text_of, url_of


@pytest.fixture
def client(member):
    return client_of(member)


@pytest.fixture
def failed(stacks):
    return failed_cluster(stacks)


@pytest.fixture
def panel(client):
    """The text of the details of a stack, or of the node at an address."""

    def panel(stack, address=None, client=client, **query):
        if address:
            query["node"] = next(one.id for one in Graph.of(stack).nodes.values() if one.address == address)
        return text_of(client.get(url_of(stack), query), "panel")

    return panel
