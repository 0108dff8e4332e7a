import collections.abc  # noqa: F401 (yaql uses it, but does not import it)
from itertools import product

import yaql

from orchweb.hot.functions.yaql.shortcuts import with_shortcuts

DATA = {
    "map": {"a": 1, "b": None},
    "maps": [{"a": 1}, {"a": [2]}],
    "list": [0, 1],
    "text": "ab",
    "none": None,
}
HOLDERS = [f"$.{name}" for name in DATA] + ["1", "'a'", "$.list.select($)", "set(1)", "{a => 1}", "$missing"]
STEPS = [
    *(".a", ".nothing", "?.a", ".len()", ".$", "[0]", "[-1]", "[9]", "['a']", "[true]", "[null]", "['z', 5]"),
    *(
        ".get('a')",
        ".get(b, 3)",
        ".get('z', default => 3)",
        ".get()",
        ".get([1])",
        " = null",
        " != 1",
        " = a",
    ),
    *(".where($ != null).select($.get('a'))", ".select([$, $1][1])"),
]


def test_shortcuts_give_what_yaql_alone_gives():
    engine, context = yaql.YaqlFactory().create(), yaql.create_context()

    def outcome(statement):
        try:
            return repr(statement.evaluate(DATA, context.create_child_context()))
        except Exception as error:
            return type(error)

    for query in map("".join, product(HOLDERS, STEPS)):
        assert outcome(with_shortcuts(engine(query))) == outcome(engine(query)), query
