import gc
import sys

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


def test_a_busy_process_collects_each_time_that_it_has_grown_by_half(monkeypatch):
    held, collected_at = [100], []

    def readings():
        for second, blocks in enumerate([100, 140, 160, 200, 250, 300]):
            held.append(blocks)
            yield second

    monkeypatch.setattr(sys, "getallocatedblocks", lambda: held[-1])
    monkeypatch.setattr(gc, "collect", lambda: collected_at.append(held[-1]))
    collect_after_work(readings())
    assert collected_at == [160, 250]
