from concurrent.futures import ThreadPoolExecutor

import pytest

from orchweb.hot.functions import yaql
from orchweb.hot.functions.yaql import pool
from tests.hot.functions.support import problem_of, value_of


def query(expression, data=None):
    return {"yaql": {"expression": expression, "data": data}}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (query("$.data.sum()", [1, 2, 3]), 6),
        (query("$.data.where($ != null).select($.toUpper())", ["é", None]), ["É"]),
        (query("$.data[0]", {"get_param": "ports"}), "80"),
        (query({"list_join": [" + ", ["1", "2"]]}), 3),
        ({"yaql": {"expression": "$.data"}}, {}),
        (query("'{0}:{port:>3}'.format(web, port => 80)"), "web: 80"),
        (query("format('{}-{}', a, b)"), "a-b"),
        (query("'{0[a.b]}'.format($.data)", {"a.b": 1}), "1"),
        (query("{1 => [2, 2].toSet()}"), {"1": [2]}),
        (query("datetime(2020, 1, 2)"), "2020-01-02T00:00:00.000000"),
    ],
)
def test_a_query_gives_plain_json(source, expected):
    assert value_of(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("yaql: $.data", "malformed-call"),
        ("yaql: {expression: '1', date: 1}", "Is date a misspelling of data?"),
        (query(1), "malformed-call: yaql takes text as its expression."),
        (query("1 +"), "malformed-call: yaql takes an expression in valid yaql. Parse error"),
        (query({"list_join": ["", ["1 +"]]}), "bad-argument: The yaql query failed: Parse error"),
        (query({"get_param": "ports"}), "bad-argument: yaql needs text as its expression"),
        (query("$.data.b", {"a": 1}), "bad-argument: The yaql query failed: there is no key 'b'."),
        (query("$.data.frob()", "private"), 'Unknown method "frob" for this kind of value.'),
        (query("[].first()"), "too few or too many items"),
        (query("float('nan')"), "bad-argument"),
        (query("regex('a')"), "which JSON cannot express"),
        (query(r"'\ud800'"), "bad-argument"),
        (query("def(f, f()) -> f()"), "bad-argument"),
    ],
)
def test_a_mistake_is_named(source, expected):
    assert expected in problem_of(source)


@pytest.mark.parametrize("field", ["{0.__class__}", "{0[0].real}", "{0[0]:{0.count}}"])
def test_format_cannot_read_python_attributes(field):
    assert "cannot read attributes" in problem_of(query(f"'{field}'.format([1])"))


@pytest.mark.parametrize(
    "expression",
    [
        "('a' * 60 + 'b').matches('(a+)+$')",
        "pow(9, pow(9, 9))",
        "range(100000).select(range(100000).sum()).sum()",
        "let(range(60).aggregate([$1, $1], 0), range(60).aggregate([$1, $1], 0)) -> $1 = $2",
    ],
)
def test_a_slow_query_is_stopped_in_any_thread_and_the_next_one_runs(expression):
    with ThreadPoolExecutor(1) as threads:
        problem = threads.submit(problem_of, query(expression), yaql_seconds=0.1).result()
    assert problem.endswith("ORCHWEB_MAX_YAQL_SECONDS.")
    assert value_of(query("1 + 1")) == 2


@pytest.mark.parametrize(
    "expression",
    [
        "'a' * 10000000000",
        "[1] * 10000000000",
        "range(10000000000)",
        "shiftBitsLeft(1, 100000000000)",
        "'{0:>10000000000}'.format(1)",
        "['a' * 5000] * 100",
    ],
)
def test_a_large_value_is_refused(expression):
    assert problem_of(query(expression), value_bytes=10_000).endswith("ORCHWEB_MAX_VALUE_BYTES.")


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as threads:
        answers = threads.map(lambda number: value_of(query(f"{number} + $.data", number)), range(100))
    assert list(answers) == list(range(0, 200, 2))


def test_a_worker_that_died_while_idle_is_replaced():
    value_of(query("1"))
    for worker in pool._idle:
        worker.process.kill()
        worker.process.wait()
    assert value_of(query("1")) == 1


def test_a_repeated_query_is_computed_once_for_each_distinct_data(monkeypatch):
    asked = []
    monkeypatch.setattr(yaql, "ask", lambda *request: asked.append(request) or pool.ask(*request))
    data = [1, True, 1.0, 1, True]
    assert repr(value_of([query("$.data", item) for item in data])) == repr(data)
    assert sum(bool(text) for _, text, _ in asked) == 3


@pytest.mark.parametrize("expression", ["random()", "call('ran' + 'dom', [], {})", "now()"])
def test_a_query_of_chance_or_time_is_computed_afresh(expression):
    assert len(set(value_of([query(expression)] * 2))) == 2


def test_an_error_that_quotes_half_a_surrogate_pair_is_text():
    assert "'?'" in problem_of(query(r"1 '\ud800'"))
