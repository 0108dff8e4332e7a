"""A short run of the state machine in `tests.system.safety`."""

import pytest

from tests.system.safety.play import faults_of
from tests.system.safety.story import seeds


@pytest.mark.parametrize("seed", seeds("10"))
def test_a_story_breaks_no_promise(site, cloud, seed):
    broken = sorted({fault.promise for fault in faults_of(site, cloud, seed, length=2)})
    assert not broken, ", ".join(broken)
