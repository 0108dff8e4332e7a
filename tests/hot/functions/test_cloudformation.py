import pytest

from orchweb.hot.versions import FIRST, JUNO
from tests.hot.functions.support import evaluate, problem_of, value_of


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Ref: server", "server-id"),
        ("Ref: name", "web"),
        ("Fn::Select: ['1', [a, b]]", "b"),
        ("Fn::Select: [2, [a, b]]", ""),
        ("Fn::Select: [k, {k: v}]", "v"),
        ("Fn::Select: [x, {k: v}]", ""),
        ("""Fn::Select: [k, '{"k": 1}']""", 1),
        ("Fn::Select: [0, null]", ""),
        ("Fn::Select: [0, '']", ""),
        ("Fn::Join: ['-', [a, null, b]]", "a--b"),
        ("Fn::Split: [',', 'a,b']", ["a", "b"]),
        ("Fn::Replace: [{$x: 1}, $x!]", "1!"),
        ("Fn::Base64: plain", "plain"),
        (
            "Fn::MemberListToMap: [K, V, [.member.10.K=a, .member.10.V=x=y, "
            ".member.2.K=a, .member.2.V=z, .member.3.K=b]]",
            {"a": "x=y"},
        ),
    ],
)
def test_the_first_version_has_the_cloudformation_forms(source, expected):
    assert value_of(source, FIRST) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Ref: nmae", 'unknown-parameter: There is no resource or parameter "nmae". Did you mean name?'),
        ("Ref: {get_param: name}", "malformed-call"),
        ("Fn::Select: [0]", "malformed-call"),
        ("Fn::Select: [x, [a]]", "bad-argument"),
        ("Fn::Select: [0, {k: v}]", "bad-argument"),
        ("Fn::Select: [0, not json]", "bad-argument"),
        ("Fn::Join: [',', [1]]", "bad-argument: Fn::Join cannot join 1"),
        ("Fn::Split: [{get_param: name}, a]", "bad-argument: Fn::Split needs its delimiter written out"),
        ("Fn::Replace: [a, b]", "malformed-call"),
        ("Fn::Base64: 1", "bad-argument"),
        ("Fn::MemberListToMap: [1, V, []]", "malformed-call"),
        ("Fn::MemberListToMap: [K, V, [a]]", "bad-argument"),
        ("Fn::ResourceFacade: metadata", "malformed-call"),
    ],
)
def test_a_mistake_is_named(source, expected):
    assert problem_of(source, FIRST).startswith(expected)


def test_ref_prefers_a_resource_to_a_parameter_of_the_same_name():
    assert value_of("Ref: server", FIRST, parameters={"server": "parameter"}) == "server-id"


def test_the_facade_has_its_old_spellings():
    assert value_of("Fn::ResourceFacade: UpdatePolicy", FIRST, facade={"update_policy": {"a": 1}}) == {"a": 1}


def test_the_zones_are_assumed_with_a_warning():
    outcome = evaluate("Fn::GetAZs: ''", FIRST)
    assert outcome.value == ["nova"]
    assert [problem.severity for problem in outcome.problems] == ["warning"]


def test_a_withdrawn_function_names_its_successor():
    assert problem_of("Fn::Join: [a, []]", JUNO) == (
        "unavailable-function: Fn::Join was withdrawn in version 2014-10-16. Use list_join instead."
    )
