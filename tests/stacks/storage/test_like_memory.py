"""The database and the engine's in-memory store give the same story."""

from random import Random

import pytest

from orchweb.stacks.operations import Options
from tests.engine.apply.support import InMemory
from tests.stacks.operations.generated import design


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_same_deployments_end_alike_on_both_stores(stacks, tmp_path, seed):
    random, in_memory, stored = Random(seed), InMemory(tmp_path), None
    for _ in range(6):
        files, rollback = design(random, failures=0.12, waits=0).blueprint, random.random() < 0.6
        options = Options(disable_rollback=not rollback)
        stored = (
            stacks.update(stored, files, options=options) if stored else stacks.create(files, options=options)
        )

        assert in_memory.deploy(files, rollback=rollback) == stored.state
        assert in_memory.history == [operation.state for operation in stored.operations.all()]
        if stored.status == "COMPLETE":  # What a failure stops depends on the order of the calls.
            assert in_memory.states.keys() == stacks.states(stored).keys()
