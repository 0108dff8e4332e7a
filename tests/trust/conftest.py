import logging
from logging.handlers import BufferingHandler

import pytest

from tests.trust.world import World, new_member


@pytest.fixture(scope="session")
def log(backend):
    """Keeps all that orchweb and Django log, down to INFO, while the world is built and visited."""
    root, handler = logging.getLogger(), BufferingHandler(capacity=10**9)
    level = root.level
    root.addHandler(handler)
    root.setLevel(logging.INFO)
    yield handler.buffer
    root.setLevel(level)
    root.removeHandler(handler)


@pytest.fixture(scope="session")
def world(log):
    return World(new_member())
