from datetime import timedelta

import pytest

from orchweb.resources import base
from orchweb.resources.base import Wait


@pytest.mark.parametrize(("seconds", "left"), [(5, 3), (1, 0), (0, 0), (None, None)])
def test_a_wait_that_began_earlier_has_less_left(monkeypatch, seconds, left):
    moment = base.now()
    monkeypatch.setattr(base, "now", lambda: moment)
    assert Wait("it", seconds).counted_from(moment - timedelta(seconds=2)) == Wait("it", left)
