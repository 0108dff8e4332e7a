import pytest

from tests.engine.apply.support import InMemory


@pytest.fixture
def stack(tmp_path):
    return InMemory(tmp_path)
