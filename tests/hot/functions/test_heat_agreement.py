"""Corners in which a comparison with Heat showed what the right answer is."""

import pytest

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import validate
from orchweb.hot.versions import OCATA
from tests.hot.functions.support import evaluate


def findings(body, version="wallaby", **parameters):
    files = {"main.yaml": f"heat_template_version: {version}\n{body}", "a.sh": ""}
    result = validate(Blueprint(files, "main.yaml", parameters=parameters))
    return [f"{diagnostic.severity} {diagnostic.code}" for diagnostic in result.diagnostics]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("{get_file: {list_join: ['.', [a, sh]]}}", []),
        ("{get_file: {list_join: ['.', [b, sh]]}}", ["warning missing-file"]),
        ("{get_file: {a: 1}}", ["warning bad-argument"]),
        ("{get_attr: [r, value, [a]]}", ["error malformed-call"]),
        ("{get_attr: [r, 1]}", ["error unknown-attribute"]),
    ],
)
def test_a_mistake_in_an_output_is_an_error_only_if_heat_refuses_the_template(value, expected):
    assert findings(f"outputs: {{o: {{value: {value}}}}}") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("filter: [BAD, []]", []),
        ("str_replace: {template: a, params: {}, other: BAD}", "a"),
        ("repeat: {template: X, for_each: {X: [a]}, permutations: BAD}", ["a"]),
    ],
)
def test_an_argument_that_heat_does_not_evaluate_only_has_to_be_well_formed(source, expected):
    outcome = evaluate(source.replace("BAD", "{get_param: nope}"), OCATA)
    assert (outcome.value, [problem.severity for problem in outcome.problems]) == (expected, ["warning"])
    assert evaluate(source.replace("BAD", "{list_join: a}"), OCATA).problems[0].is_error


def test_an_unknown_key_in_an_output_is_only_a_warning():
    assert findings("outputs: {o: {value: 1, condition: false}}", "2014-10-16") == ["warning unknown-key"]
    assert findings("outputs: {o: {valeu: 1}}") == ["error unknown-key"]


@pytest.mark.parametrize(
    ("kind", "constraint", "default", "given", "expected"),
    [
        ("string", "length: {max: 2.0}", "a", None, ["error bad-definition"]),
        ("string", "length: {min: 1}", "12", None, ["error wrong-type"]),
        ("string", "length: {min: 1}", "a", 12, ["error wrong-type"]),
        ("string", "allowed_pattern: .*", "true", None, ["error wrong-type"]),
        ("string", "allowed_values: ['12']", "12", None, []),
        ("string", "custom_constraint: dns_name", '"a-\\n"', None, []),
        ("comma_delimited_list", "allowed_values: [a]", "''", None, ["error constraint"]),
        ("comma_delimited_list", "allowed_values: [a]", "[]", "", []),
        ("comma_delimited_list", "length: {min: 1}", "''", "a", []),
    ],
)
def test_constraints_see_a_value_as_heat_does(kind, constraint, default, given, expected):
    declaration = f"{{type: {kind}, default: {default}, constraints: [{{{constraint}}}]}}"
    assert findings(f"parameters: {{p: {declaration}}}", p=given) == expected
