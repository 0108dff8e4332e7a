import pytest

from orchweb.hot.values import Unknown
from orchweb.hot.versions import ROCKY
from tests.hot.functions.support import evaluate, problem_of, value_of


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("always", True),
        ("null", True),
        ("{get_param: flag}", True),
        ("{equals: [1, true]}", True),
        ("{equals: [1, '1']}", False),
        ("{not: never}", True),
        ("{and: [always, {not: always}]}", False),
        ("{or: [never, false, true]}", True),
        ("{or: [always, undefined]}", True),
        ("{or: [maybe, always]}", True),
        ("{and: [maybe, never]}", False),
        ("{contains: ['80', {get_param: ports}]}", True),
        ("{yaql: {expression: $.data.len() > 2, data: {get_param: ports}}}", False),
    ],
)
def test_a_condition_is_decided(condition, expected):
    assert value_of(f"if: [{condition}, true, false]") is expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("alwys", 'bad-condition: There is no condition "alwys". Did you mean always?'),
        ("loop", "bad-condition: The condition loop depends on itself."),
        ("text", 'bad-condition: The condition text must be true or false, not "web".'),
        ("{equals: [1]}", "malformed-call"),
        ("{and: [always]}", "malformed-call"),
        ("{not: null}", "malformed-call"),
        (
            "{equals: [{get_resource: server}, a]}",
            "unavailable-function: get_resource cannot be used in a condition.",
        ),
    ],
)
def test_a_mistake_is_named(condition, expected):
    conditions = {"loop": {"not": "loop"}, "text": {"get_param": "name"}}
    assert problem_of(f"if: [{condition}, a, b]", conditions=conditions).startswith(expected)


def test_the_other_branch_is_never_checked():
    assert value_of("if: [always, a, {list_join: oops}]") == "a"


def test_mistakes_under_an_unknown_condition_are_warnings():
    outcome = evaluate("if: [maybe, a, {list_join: oops}]")
    assert isinstance(outcome.value, Unknown)
    assert [problem.severity for problem in outcome.problems] == ["warning"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("if: [never, a]", None),
        ("[a, {if: [never, b]}, {if: [always, c]}]", ["a", "c"]),
        ("{a: {if: [always, {if: [never, b]}]}}", {}),
        ("str_split: [',', 'a,b', {if: [never, 0]}]", ["a", "b"]),
        ("contains: [{if: [never, a]}, [null]]", True),
        ("filter: [{if: [never, [a]]}, [a]]", ["a"]),
        ("list_join: [',', {if: [never, [a]]}]", ""),
        ("repeat: {for_each: {X: [a]}, template: {if: [never, X]}}", [None]),
        ("yaql: {expression: $.data, data: {if: [never, a]}}", None),
    ],
)
def test_a_false_if_with_two_arguments_drops_its_item_unless_a_function_needs_it(source, expected):
    assert value_of(source) == expected


def test_if_needs_three_arguments_before_wallaby():
    assert "left out from heat_template_version 2021-04-16" in problem_of("if: [always, a]", ROCKY)


def test_a_name_after_an_unknown_operand_may_never_be_looked_up():
    outcome = evaluate("if: [{or: [maybe, undefined]}, a, b]")
    assert [problem.severity for problem in outcome.problems] == ["warning"]


@pytest.mark.parametrize("condition", ["{contains: [a, null]}", "broken", "{and: [broken, broken]}"])
def test_a_problem_says_that_it_arose_in_a_condition(condition):
    outcome = evaluate(f"if: [{condition}, a, b]", conditions={"broken": {"get_param": "nope"}})
    assert [problem.extras.in_condition for problem in outcome.problems] == [True]
