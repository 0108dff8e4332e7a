import json

from hypothesis import given
from hypothesis import strategies as st

from orchweb.hot import values
from orchweb.hot.evaluation.statistics import StatsCache
from orchweb.hot.values import Secret, Unknown


def nested(leaves):
    return st.recursive(
        leaves, lambda parts: st.lists(parts) | st.dictionaries(st.text(max_size=2), parts), max_leaves=8
    )


LEAVES = st.none() | st.integers() | st.sampled_from(["", "é", "long " * 50])
MARKED = nested(LEAVES | nested(LEAVES).map(Secret) | st.just(Unknown("elsewhere")))


@given(MARKED)
def test_what_is_remembered_agrees_with_a_fresh_look(part):
    surveyor = StatsCache()
    for value in (part, [part, {"again": part}]):
        assert surveyor.measure(value) == values.measure(value)
        assert surveyor.reveal(value) == values.reveal(value)
        plain = surveyor.reveal(values.settled(value))
        assert json.loads(surveyor.as_json(plain)) == json.loads(surveyor.as_json(plain)) == plain
