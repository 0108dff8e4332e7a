import pytest

from orchweb.graph.layout.boxes import cache
from tests.graph.support import failed_cluster, without_graphviz
from tests.support import Stacks, new_member


@pytest.fixture(scope="package")
def failed(backend):
    """Tests share it, so none may change it."""
    return failed_cluster(Stacks(new_member()))


@pytest.fixture(autouse=True)
def no_remembered_layouts():
    cache.clear()
    yield
    cache.clear()


@pytest.fixture
def no_graphviz(monkeypatch, tmp_path):
    for name, value in without_graphviz(tmp_path).items():
        monkeypatch.setenv(name, value)
