"""Each of these slips is one error, on its own line, whose words say what to change."""

import pytest

from tests.hot.support import check, group, holding, output

VALUE = f"resources:\n  a: {holding(1)}\n"
JSON = "parameters: {j: {type: json, default: {}}}\n"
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
