import json

from hypothesis import given
from hypothesis import strategies as st

from orchweb.hot import values
from orchweb.hot.values import Secret, StatsCache, Unknown


def nested(leaves):
    return st.recursive(
        leaves, lambda parts: st.lists(parts) | st.dictionaries(st.text(max_size=2), parts), max_leaves=8
    )


LEAVES = st.none() | st.integers() | st.sampled_from(["", "é", "long " * 50])
MARKED = nested(LEAVES | nested(LEAVES).map(Secret) | st.just(Unknown("elsewhere")))


@given(MARKED)
def test_what_is_remembered_agrees_with_a_fresh_look(part):
    cache = StatsCache()
    for value in (part, [part, {"again": part}]):
        assert values.measure(value, cache) == values.measure(value)
        assert cache.reveal(value) == values.reveal(value)
        plain = cache.reveal(values.settled(value))
        assert json.loads(cache.as_json(plain)) == json.loads(cache.as_json(plain)) == plain


@given(nested(LEAVES), st.integers(1, 5))
def test_the_quick_look_at_depth_agrees_with_the_measure(data, levels):
    assert values.is_deeper(data, levels) == (values.measure(data).depth > levels)


def test_a_large_value_with_a_secret_is_revealed_once():
    cache, shared = StatsCache(), {"password": Secret("xyz"), "text": "long " * 50}
    assert cache.reveal([shared])[0] is cache.reveal({"again": shared})["again"]


def test_a_value_is_measured_with_its_marks():
    later = Unknown("later")
    stats = values.measure({"ab": [Secret("xyz"), later]})
    assert stats == values.ValueStats(4 * values.NODE_BYTES + len("abxyz"), 3, True, later)


def test_marks_below_the_levels_that_are_read_are_passed_over():
    assert values.measure([Secret(["a"])], levels=2).secret
    assert not values.measure([[Secret("a")]], levels=2).secret


def test_a_vast_value_is_given_up_on():
    value = ["x"]
    for _ in range(60):
        value = [value, value]
    assert values.measure(value, max_size=1_000).size > 1_000
