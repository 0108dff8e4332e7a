import logging
from io import StringIO

import pytest

from orchweb.logs import JsonFormatter
from tests.support import new_member
from tests.system.trust.world import World


@pytest.fixture(scope="package")
def log(backend):
    """All that would be logged at the most talkative level, while the world is built and visited."""
    ours, handler = logging.getLogger("orchweb"), logging.StreamHandler(StringIO())
    level = ours.level
    handler.setFormatter(JsonFormatter())
    logging.root.addHandler(handler)
    ours.setLevel(logging.DEBUG)
    yield handler.stream
    ours.setLevel(level)
    logging.root.removeHandler(handler)


@pytest.fixture(scope="package")
def world(log):
    return World(new_member(role="admin"))
