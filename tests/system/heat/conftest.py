"""These tests fill the throwaway Heat in TEST_HEAT_URL. `.ci/check-heat` starts one, and runs them."""

import os

import pytest

collect_ignore_glob = [] if os.environ.get("TEST_HEAT_URL") else ["test_*.py"]


@pytest.fixture(scope="session")
def heat():
    from tests.system.heat.support import RealHeat

    return RealHeat(os.environ["TEST_HEAT_URL"])


@pytest.fixture(autouse=True)
def _variables(heat, monkeypatch):
    for name in [name for name in os.environ if name.startswith("OS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OS_AUTH_TYPE", "none")
    monkeypatch.setenv("OS_ENDPOINT", heat.url)
