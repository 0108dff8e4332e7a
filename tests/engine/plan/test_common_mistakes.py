"""Each of these slips is one error, on its own line, whose words say what to change."""

import pytest

from tests.hot.support import check, group, holding, output

VALUE = f"resources:\n  a: {holding(1)}\n"
JSON = "parameters: {j: {type: json, default: {}}}\n"


def reading_group(path):
    return f"resources:\n  g: {group('{type: child.yaml}')}\n  a: " + holding(f"{{get_attr: [g, {path}]}}")


CASES = {
    "indented outputs": (VALUE + "  outputs:\n    o: {value: 1}", 3, "section outputs is indented"),
    "indented resources": (
        "parameters:\n  resources:\n    a: {type: OS::Heat::None}\n" + output("{get_attr: [a, x]}"),
        2,
        "inside parameters",
    ),
    "indented resource": (
        "resources:\n  a:\n    type: OS::Heat::None\n    b: {type: OS::Heat::None}\n"
        + output("{get_attr: [b, x]}"),
        4,
        "Line it up with a",
    ),
    "outdented properties": (
        "resources:\n  a:\n    type: OS::Heat::Value\n  properties:\n    value: 1",
        4,
        "Indent it under a",
    ),
    "indented depends_on": (
        "resources: {a: {type: OS::Heat::Value, properties: {value: 1, depends_on: b}}}",
        1,
        "beside its type",
    ),
    "indented condition of a child": (
        "resources: {a: {type: child.yaml, properties: {condition: b}}}",
        1,
        "beside its type",
    ),
    "output without value": (
        VALUE + "outputs:\n  o: {get_attr: [a, value]}",
        4,
        "value. Put get_attr under it",
    ),
    "stray key in a property": (
        "resources:\n  g: " + group("{type: OS::Heat::None, depends_on: a}"),
        2,
        "The property resource_def of OS::Heat::ResourceGroup has no key depends_on",
    ),
    "missing key in a property": (
        "resources:\n  g: " + group("{}"),
        2,
        "resource_def of OS::Heat::ResourceGroup needs",
    ),
    "dotted attribute": (VALUE + output("{get_attr: a.value}"), 5, "[a, value]"),
    "dotted parameter": (JSON + f"resources: {{a: {holding('{get_param: j.k}')}}}", 2, "[j, k]"),
    "resource as parameter": (VALUE + f"  b: {holding('{get_param: a}')}", 3, "That is a resource"),
    "parameter as condition": (JSON + output("{if: [j, 1, 2]}"), 4, "That is a parameter"),
    "map as condition": (JSON + output("{if: [{get_param: j}, 1, 2]}"), 4, "must be true, false"),
    "unknown custom constraint, with no value": (
        "parameters:\n  p:\n    type: string\n    constraints: [custom_constraint: nova.flavour]",
        4,
        "Did you mean nova.flavor?",
    ),
    "names with commas": (VALUE + "  b: {type: OS::Heat::None, depends_on: 'a, c'}", 3, "items of a list"),
    "misspelt attribute of a group": (reading_group("ref"), 3, "Did you mean refs?"),
    "misspelt way into a group": (reading_group("resources.0.x"), 3, "Did you mean resource.0.x?"),
    "attribute of another kind of group": (reading_group("outputs_list, x"), 3, "AutoScalingGroup"),
    "bare index": (output("%index%"), 3, "Put quotes around"),
    "two documents": (VALUE + "---\n" + VALUE, 3, "may hold only one"),
    "merge conflict": (VALUE + "<<<<<<< HEAD\n  b: 1\n=======", 4, "Line 3 is left over from a merge"),
    "no-break indentation": ("resources:\n\xa0\xa0a: {type: OS::Heat::None}", 2, "no-break space"),
}


@pytest.mark.parametrize(("main", "line", "words"), CASES.values(), ids=CASES)
def test_a_common_slip_is_one_error_that_names_its_cause(main, line, words):
    [error] = check(main, files={"child.yaml": ""})
    assert (error.severity, error.line) == ("error", line)
    assert words in f"{error.message} {error.hint}"


def test_a_resource_may_have_the_name_of_a_section():
    assert check("resources:\n  outputs: {type: OS::Heat::None}\n  parameters: " + holding(1)) == []


def test_an_indented_registry_is_named_as_the_reason_for_an_unknown_type():
    environment = "parameter_defaults:\n  resource_registry: {A::B: OS::Heat::None}"
    [error] = check("resources: {a: {type: A::B}}", environment)
    assert "resource_registry indented" in error.hint


def passing(kind, definition):
    """A parameter with no value, as @ in a resource's definition."""
    main = f"parameters: {{p: {{type: {kind}}}}}\nresources:\n  a: " + definition.replace(
        "@", "{get_param: p}"
    )
    child = "parameters: {flag: {type: boolean, default: no}, text: {type: string, default: 'true'}}\n"
    child += "resources: {b: {type: OS::Heat::TestResource, properties: {fail: {get_param: text}}}}"
    return check(main, files={"child.yaml": child})


@pytest.mark.parametrize(
    ("kind", "definition"),
    [
        ("string", "{type: OS::Heat::ResourceChain, properties: {resources: @}}"),
        ("comma_delimited_list", "{type: OS::Heat::RandomString, properties: {length: @}}"),
        ("number", group("{type: OS::Heat::TestResource, properties: {fail: @}}")),
        ("number", "{type: child.yaml, properties: {flag: @}}"),
    ],
)
def test_a_parameter_with_no_value_is_refused_where_no_value_of_its_type_would_do(kind, definition):
    [error] = passing(kind, definition)
    assert (error.severity, error.code, error.file, error.line) == ("error", "wrong-type", "main.yaml", 3)
    assert f"a parameter of type {kind}" in error.message


@pytest.mark.parametrize(
    ("kind", "definition"),
    [
        ("string", "{type: OS::Heat::TestResource, properties: {fail: @, wait_secs: @}}"),
        ("json", "{type: OS::Heat::TestResource, properties: {fail: @, value: @}}"),
        ("comma_delimited_list", "{type: OS::Heat::RandomString, properties: {salt: {get_param: [p, 0]}}}"),
        ("number", "{type: child.yaml, properties: {text: @}}"),
    ],
)
def test_a_parameter_with_no_value_passes_where_its_type_may_do(kind, definition):
    assert passing(kind, definition) == []


@pytest.mark.parametrize(
    ("given", "words"), [("a", 'it is "a"'), ("{get_resource: a}", "a is an OS::Heat::Value")]
)
@pytest.mark.parametrize(
    ("kind", "properties", "severity"),
    [
        ("SoftwareDeployment", "server: s, config", "error"),
        ("WaitCondition", "timeout: 1, handle", "error"),
        (
            "ScalingPolicy",
            "adjustment_type: exact_capacity, scaling_adjustment: 1, auto_scaling_group_id",
            "warning",
        ),
    ],
)
def test_what_cannot_be_the_id_that_a_property_needs_is_found_at_once(
    kind, properties, severity, given, words
):
    main = VALUE + f"  b: {{type: OS::Heat::{kind}, properties: {{{properties}: {given}}}}}"
    [found] = check(main, deploying=True)
    assert (found.severity, found.code, found.line) == (severity, "unknown-object", 3)
    assert words in found.message
    assert [one.severity for one in check(main)] == ["warning"]


@pytest.mark.parametrize(
    ("rule", "severity", "meant"),
    [
        ("hook: pre-create", "warning", "hooks"),
        ("restricted_action: [replace]", "error", "restricted_actions"),
    ],
)
def test_a_misspelt_hook_or_restriction_is_reported(rule, severity, meant):
    [found] = check(VALUE, f"resource_registry: {{resources: {{a: {{{rule}}}}}}}")
    assert (found.severity, found.hint) == (severity, f"Did you mean {meant}?")


@pytest.mark.parametrize(
    ("definition", "character"),
    [
        ("{type: OS::Heat::RandomString, properties: {\xa0length: 1}}", "U+00A0 (no-break space)"),
        ("{type: OS::Heat::RandomString, properties: {length: {\xa0get_param: j}}}", "U+00A0"),
        ("{type: OS::Heat::None\u200b}", "U+200B (zero width space)"),
        ("{type: OS::Heat::None, depends_on: a\u3000}", "U+3000"),
    ],
)
def test_a_name_that_only_looks_right_has_its_invisible_character_named(definition, character):
    [found] = check(f"{JSON}{VALUE}  b: {definition}")
    assert character in found.hint


@pytest.mark.parametrize(
    ("needed", "path"), [("{get_resource: a}", "depends_on"), ("[a, {get_resource: a}]", "depends_on[1]")]
)
def test_a_call_in_depends_on_is_pointed_at(needed, path):
    [found] = check(f"{VALUE}  b: {{type: OS::Heat::None, depends_on: {needed}}}")
    assert (found.path, found.hint) == (
        f"resources.b.{path}",
        "Write the name alone. No function works here.",
    )
