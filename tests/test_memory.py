import gc

import pytest

from orchweb.cli.server.memory import collect_after_work


@pytest.mark.parametrize(
    ("processor_times", "collections"),
    [
        ([0, 0.01, 0.02, 0.03], 0),
        ([0, 3, 6, 9], 0),
        ([0, 3, 6, 6.01, 6.02, 6.03], 1),
        ([0, 0.6, 0.61, 1.2, 1.21, 3, 3.01], 2),
    ],
)
def test_garbage_is_collected_once_work_has_ended(monkeypatch, processor_times, collections):
    calls = []
    monkeypatch.setattr(gc, "collect", lambda: calls.append(None))
    collect_after_work(processor_times)
    assert len(calls) == collections
