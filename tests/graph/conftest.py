import pytest

from orchweb.graph.layout import cache
from tests.graph.support import failed_cluster, without_graphviz


@pytest.fixture
def failed(stacks):
    return failed_cluster(stacks)


@pytest.fixture(autouse=True)
def no_remembered_layouts():
    cache.clear()
    yield
    cache.clear()


@pytest.fixture
def no_graphviz(monkeypatch, tmp_path):
    for name, value in without_graphviz(tmp_path).items():
        monkeypatch.setenv(name, value)
