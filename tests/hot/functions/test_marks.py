import pytest

from orchweb.hot.values import Secret, Unknown, reveal
from tests.hot.functions.support import PARAMETERS, PASSWORD, evaluate, problem_of, value_of

CALLS = [
    "list_join: [',', [a, X]]",
    "str_split: ['-', X]",
    "digest: [md5, X]",
    "str_replace: {template: a, params: {a: X}}",
    "str_replace_strict: {template: a, params: {a: X}}",
    "str_replace_vstrict: {template: a, params: {a: X}}",
    "make_url: {host: db, password: X}",
    "repeat: {template: a, for_each: {a: [X]}}",
    "map_replace: [{a: b}, {keys: {a: X}}]",
    "filter: [[a], [X]]",
    "list_concat_unique: [[X]]",
    "contains: [a, X]",
    "yaql: {expression: $.data.toUpper(), data: X}",
    "if: [always, X, a]",
]


@pytest.mark.parametrize("source", CALLS)
def test_a_secret_argument_gives_the_same_result_marked_secret(source):
    assert value_of(source.replace("X", "{get_param: password}")) == Secret(
        value_of(source.replace("X", PASSWORD))
    )


@pytest.mark.parametrize("source", CALLS)
def test_an_unknown_argument_gives_an_unknown_result(source):
    assert value_of(source.replace("X", "{get_param: later}")) == PARAMETERS["later"]


def test_merging_keeps_marks_on_the_items_that_have_them():
    secret, unknown = PARAMETERS["password"], PARAMETERS["later"]
    merged = value_of("map_merge: [{a: {get_param: password}}, {b: {get_param: later}, c: 1}]")
    assert merged == {"a": secret, "b": unknown, "c": 1}
    assert value_of("list_concat: [[{get_param: password}], [{get_param: later}, 1]]") == [secret, unknown, 1]


def test_a_path_into_a_secret_gives_a_secret():
    assert value_of("get_param: [keys, a]", parameters={"keys": Secret({"a": "b"})}) == Secret("b")


def test_a_list_is_unknown_while_an_item_may_be_absent():
    assert isinstance(value_of("[a, {if: [maybe, b]}]"), Unknown)
    assert reveal(value_of("[a, {if: [maybe, b, c]}]"))[0] == "a"


@pytest.mark.parametrize(
    "source",
    [
        "list_join: [',', X]",
        "digest: [X, a]",
        "map_merge: [[X]]",
        "list_concat: [{a: X}]",
        "make_url: {port: X}",
        "get_param: X",
        "if: [X, a, b]",
        "yaql: {expression: int($.data), data: X}",
        "yaql: {expression: '{a => 1}[$.data]', data: X}",
    ],
)
def test_a_message_masks_a_secret(source):
    problem = problem_of(source.replace("X", "{get_param: password}"))
    assert "******" in problem
    assert PASSWORD not in problem


def test_independent_mistakes_are_all_reported_and_their_consequences_are_not():
    outcome = evaluate("list_join: [',', [{get_param: nope}, {digest: [md5, {str_split: []}]}]]")
    assert outcome.codes == ["unknown-parameter", "bad-argument"]
