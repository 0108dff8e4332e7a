"""Nothing is destroyed by surprise. The output of a test is its story."""

import os

import pytest

from tests.system.safety.play import faults_of
from tests.system.safety.site import ProgramSite
from tests.system.safety.story import seeds

EPISODES = int(os.environ.get("TEST_EPISODES", "3"))
USUAL = "22"
"""`.ci/run` plays more, which between them have each kind of group, of failure and of cancel."""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = ProgramSite(tmp_path_factory.mktemp("safety"), ORCHWEB_GRACE_SECONDS="0")
    with site.serving():
        yield site
    assert "Traceback" not in site.log.read_text()


@pytest.fixture(scope="module")
def cloud(site):
    with site.local_cloud() as cloud:
        yield cloud


@pytest.mark.parametrize("seed", seeds(USUAL))
def test_a_story_breaks_no_promise(site, cloud, seed):
    broken = sorted({fault.promise for fault in faults_of(site, cloud, seed, EPISODES)})
    assert not broken, ", ".join(broken)
