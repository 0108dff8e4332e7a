import pytest

from orchweb.hot.versions import MITAKA, OCATA
from tests.hot.functions.support import problem_of, value_of


def repeat(template, for_each, **more):
    return {"repeat": {"template": template, "for_each": for_each, **more}}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        pytest.param(
            repeat("XY", {"X": ["a", "b"], "Y": ["1", "2"]}), ["a1", "a2", "b1", "b2"], id="product"
        ),
        pytest.param(
            repeat("XY", {"X": ["a", "b"], "Y": ["1", "2"]}, permutations=False),
            ["a1", "b2"],
            id="side by side",
        ),
        pytest.param(repeat({"X": ["X", 1]}, {"X": ["a"]}), [{"a": ["a", 1]}], id="keys and depths"),
        pytest.param(repeat("X", {"X": ["Y"], "Y": ["z"]}), ["z"], id="inserted text is replaced again"),
        pytest.param(repeat("X", {"X": {"b": 1, "a": 2}}), ["b", "a"], id="the keys of a map"),
        pytest.param(repeat("X", {"X": ["a"], "Y": None}), [], id="null is empty"),
        pytest.param(repeat("X", {"X": ["a"], "Y": None}, permutations=False), [], id="and of any length"),
        pytest.param(repeat(7, {"X": [1, None]}), [7, 7], id="items matter only to text"),
        pytest.param(repeat({"get_param": "name"}, {"e": ["o"]}), ["wob"], id="calls are evaluated first"),
    ],
)
def test_the_template_is_copied_for_each_item(source, expected):
    assert value_of(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "repeat: {template: X}",
            "malformed-call: repeat takes a map with for_each and template. Add for_each.",
        ),
        (repeat("X", ["a"]), "malformed-call"),
        (repeat("X", {"X": []}, permutations={"get_param": "flag"}), "malformed-call"),
        (repeat("X", {}), "bad-argument: repeat needs a map with at least one placeholder"),
        (repeat("X", {"X": "ab"}), 'bad-argument: repeat needs a list for X, not "ab".'),
        (repeat("X", {"X": [80]}), "bad-argument: repeat can put only text in place of X, not 80."),
        (repeat("X", {"X": {"a": 1}}, permutations=False), "bad-argument: repeat needs a list"),
        (repeat("X", {"X": ["a"], "Y": []}, permutations=False), "their lengths are 0, 1."),
    ],
)
def test_a_mistake_is_named(source, expected):
    assert expected in problem_of(source)


def test_a_map_cannot_be_walked_before_newton():
    assert "from heat_template_version 2016-10-14" in problem_of(repeat("X", {"X": {"a": 1}}), MITAKA)


def test_permutations_is_ignored_before_pike():
    assert value_of(repeat("XY", {"X": ["a", "b"], "Y": ["1"]}, permutations=False), OCATA) == ["a1", "b1"]


@pytest.mark.parametrize(
    "source",
    [
        pytest.param(repeat(None, {key: list("0123456789") for key in "abcdefghij"}), id="copies"),
        pytest.param(
            repeat("a", {old: [new * 100] for old, new in zip("abcdef", "bcdefg", strict=True)}), id="text"
        ),
    ],
)
def test_a_result_past_the_limit_is_never_built(source):
    assert problem_of(source, value_bytes=100_000).endswith("ORCHWEB_MAX_VALUE_BYTES.")
