from uuid import uuid4

import pytest

from tests.cli.support import Site


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A running `orchweb serve`, for the tests that need not stop it."""
    site = Site(tmp_path_factory.mktemp("site"))
    with site.serving():
        yield site


@pytest.fixture
def name():
    return f"stack-{uuid4().hex[:8]}"
