import pytest

from orchweb.hot.versions import KILO
from tests.hot.functions.support import problem_of, value_of


def call(template, params, name="str_replace"):
    return {name: {"template": template, "params": params}}


@pytest.mark.parametrize(
    ("template", "params", "expected"),
    [
        pytest.param("$a $ab", {"$a": "1", "$ab": "2"}, "1 2", id="longer keys first"),
        pytest.param("abc", {"bc": "2", "ab": "1"}, "1c", id="then in sorted order"),
        pytest.param("abcd", {"ab": "1", "bcd": "2"}, "a2", id="even if a shorter one starts earlier"),
        pytest.param("aa b", {"aa": "b", "b": "c"}, "b c", id="inserted text is not searched"),
        pytest.param("aXXXb", {"XXX": "", "ab": "!"}, "ab", id="nor is text across an insertion"),
        pytest.param(
            "x y z", {"x": None, "y": True, "z": 1.5}, " True 1.5", id="scalars as Python spells them"
        ),
        pytest.param(
            "x", {"x": {"b": [1], "a": "é"}}, '{"a": "\\u00e9", "b": [1]}', id="maps as sorted JSON"
        ),
        pytest.param("x", {"y": 1}, "x", id="an unused key is harmless"),
    ],
)
def test_keys_are_replaced(template, params, expected):
    assert value_of(call(template, params)) == expected


def test_thousands_of_keys_are_replaced():
    params = {f"<{number}>": "." for number in range(2000)}
    assert value_of(call("".join(params), params)) == "." * 2000


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("str_replace: [a]", "malformed-call: str_replace takes a map with template and params."),
        ("str_replace: {template: a, parms: {}}", "Is parms a misspelling of params?"),
        (
            "str_replace: {template: a, params: null}",
            "malformed-call: str_replace takes a map as its params.",
        ),
        (call(1, {}), "bad-argument: str_replace needs text as its template, not 1."),
        (call("a", {"get_param": "name"}), 'bad-argument: str_replace needs a map as its params, not "web".'),
        (call("a", {"": "b"}), "bad-argument: str_replace cannot search for an empty key."),
        (call("a", {"a": 1, "b": 2}, "str_replace_strict"), "finds no place for b"),
        (call("ab", {"ab": 1, "a": 2}, "str_replace_strict"), "finds no place for a in"),
        (call("a", {"b": 1}, "str_replace_vstrict"), "finds no place for b"),
    ],
)
def test_a_mistake_is_named(source, expected):
    assert expected in problem_of(source)


@pytest.mark.parametrize("empty", [None, "", [], {}])
def test_only_vstrict_refuses_an_empty_value(empty):
    assert "nothing to put for x" in problem_of(call("x", {"x": empty}, "str_replace_vstrict"))
    assert value_of(call("x", {"x": empty}, "str_replace_strict")) in ("", "[]", "{}")


def test_zero_and_false_are_not_empty():
    assert value_of(call("x y", {"x": 0, "y": False}, "str_replace_vstrict")) == "0 False"


def test_an_early_version_refuses_a_list_even_if_it_is_unused():
    assert "from heat_template_version 2015-10-15" in problem_of(call("a", {"b": []}), KILO)


def test_replacements_cannot_multiply_past_the_limit():
    assert "size of this result" in problem_of(call("x" * 1000, {"x": "y" * 1000}), value_bytes=100_000)
