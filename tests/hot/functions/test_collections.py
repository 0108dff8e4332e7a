import pytest

from tests.hot.functions.support import problem_of, value_of


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("list_concat: [[a], null, [[b], a]]", ["a", ["b"], "a"]),
        ("list_concat_unique: [[b, a], [b, 1, true, '1']]", ["b", "a", 1, "1"]),
        ("list_concat_unique: [[{a: 1, b: [2]}], [{b: [2], a: 1}, [], {}]]", [{"a": 1, "b": [2]}, [], {}]),
        ("filter: [[null, [a]], [a, null, [a]]]", ["a"]),
        ("filter: [null, [a]]", ["a"]),
        ("filter: [a, null]", None),
        ("filter: [[a], '']", ""),
        ("contains: [a, [a]]", True),
        ("contains: ['1', [1]]", False),
        ("contains: [ell, hello]", True),
        ("map_merge: [{a: {x: 1}, b: 1}, null, {a: {y: 2}, b: null}]", {"a": {"y": 2}, "b": None}),
        ("map_merge: ''", {}),
        ("map_replace: [{a: x, b: [x]}, {keys: {a: c}, values: {x: z}}]", {"c": "z", "b": ["x"]}),
        ("map_replace: [{a: 1, b: 2}, {keys: {a: a, b: null}}]", {"a": 1, "b": 2}),
        ("map_replace: [{a: 1}, {keys: {a: 7}, values: {'1': x}}]", {"7": 1}),
        ("map_replace: [null, null]", {}),
    ],
)
def test_lists_and_maps_are_combined(source, expected):
    assert value_of(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("list_concat: a", "bad-argument: list_concat takes a list of lists"),
        ("list_concat_unique: [[a], b]", 'bad-argument: list_concat_unique can join only lists, not "b".'),
        ("filter: [[a]]", "malformed-call: filter takes [values to drop, list]."),
        ("filter: [a, [a]]", "bad-argument: filter needs a list of values to drop"),
        ("filter: [[a], {a: 1}]", "bad-argument: filter needs a list to filter"),
        ("contains: [a]", "malformed-call"),
        ("contains: [a, {a: 1}]", "bad-argument: contains needs a list or text"),
        ("contains: [1, '123']", "bad-argument: contains can search text only for text"),
        ("map_merge: {a: 1}", "bad-argument: map_merge takes a list of maps"),
        ("map_merge: [{}, '']", 'bad-argument: map_merge needs a map here, not "".'),
        ("map_replace: [{}]", "bad-argument: map_replace takes [map, replacements]"),
        (
            "map_replace: [{}, {key: {}}]",
            'bad-argument: map_replace can replace keys and values, but not "key".',
        ),
        (
            "map_replace: [{a: 1, b: 2}, {keys: {a: b, b: a}}]",
            'bad-argument: map_replace cannot rename a to "b"',
        ),
        (
            "map_replace: [{a: 1, b: 2}, {keys: {a: c, b: c}}]",
            'bad-argument: map_replace cannot rename b to "c"',
        ),
        ("map_replace: [{a: 1}, {keys: {a: [b]}}]", "bad-argument: map_replace cannot make a key"),
    ],
)
def test_a_mistake_is_named(source, expected):
    assert problem_of(source).startswith(expected)
