from functools import partial
from random import Random

from django.db import connection

from orchweb.stacks.drift.reading import owned
from tests.support import hot, resource


def test_an_id_of_any_length_is_stored_and_found(stacks):
    stack, long = stacks.create(hot({"r": resource("None")})), Random(0).randbytes(50_000).hex()
    stack.resources.update(physical_id=long)
    assert owned(stack, [long, long[:-1]]) == {long}


def test_finding_the_owners_of_ids_does_not_read_every_resource(stacks):
    if connection.vendor != "sqlite":
        return  # Only SQLite counts its steps.
    ids, steps = [f"id{number}" for number in range(20)], []
    for count in (1, 200):
        stack = stacks.create(hot({f"r{number}": resource("None") for number in range(count)}))
        taken = []
        connection.connection.set_progress_handler(partial(taken.append, None), 1)
        try:
            owned(stack, ids)
        finally:
            connection.connection.set_progress_handler(None, 1)
        steps.append(len(taken))
    assert steps[1] < 2 * steps[0]
