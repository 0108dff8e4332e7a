"""The body of a validation, and the wording of refusals."""

import pytest

from tests.api.support import ECHO, group, text, value
from tests.support import hot, resource


def test_a_clean_template_gets_heats_body_and_no_more(api):
    constraints = [{"length": {"min": 1}, "description": "Not empty."}, {"allowed_values": ["a", "b"]}]
    template = hot(
        {"inner": resource("e.yaml", word={"get_param": "word"})},
        description="Says a word.",
        parameters={"word": text("a", label="Word", constraints=constraints, tags=["t"])},
        parameter_groups=[{"label": "All", "parameters": ["word"]}],
    )
    body = {"template": template, "files": {"e.yaml": ECHO}, "parameters": {"word": "b"}}
    word = {
        "Type": "String",
        "Description": "",
        "NoEcho": "false",
        "Label": "Word",
        "Default": "a",
        "Value": "b",
    }
    rules = {
        "Tags": ["t"],
        "MinLength": 1,
        "AllowedValues": ["a", "b"],
        "ConstraintDescription": "Not empty.",
    }
    assert api.call("POST", "/validate", body) == {
        "Description": "Says a word.",
        "Parameters": {"word": word | rules},
        "ParameterGroups": [{"label": "All", "parameters": ["word"]}],
        "Environment": {
            "parameters": {"word": "b"},
            "parameter_defaults": {},
            "resource_registry": {"e.yaml": "e.yaml", "resources": {}},
            "event_sinks": [],
        },
    }


def test_nested_validation_shows_no_hidden_value_however_short(api):
    safe = hot(parameters={"code": text("@1", hidden=True), "plain": text(), "other": text(hidden=True)})
    template = hot(
        {"safe": resource("safe.yaml", plain={"get_param": "pin"})},
        parameters={"pin": text("@2", hidden=True)},
    )
    body = {
        "template": template,
        "files": {"safe.yaml": safe},
        "parameters": {"pin": "@3"},
        "environment": {"parameter_defaults": {"other": "@4"}},
    }
    answer = api.call("POST", "/validate", body, show_nested=True)
    assert answer["NestedParameters"]["safe"]["Parameters"]["plain"]["Value"] == "******"
    assert "@" not in str(answer)


@pytest.mark.parametrize("show_nested", [False, True])
def test_an_unknown_property_between_nested_templates_is_refused(api, show_nested):
    files = {"middle.yaml": hot({"low": resource("e.yaml", extra=1)}), "e.yaml": ECHO}
    body = {"template": hot({"mid": {"type": "middle.yaml"}}), "files": files}
    message = api.refused("POST", "/validate", body, show_nested=show_nested)
    assert message.startswith("middle.yaml, line 6")
    assert "e.yaml has no parameter extra" in message


NESTED = {"bad.yaml": hot({"random": resource("RandomString", length="BAD")})}
CIRCLE = hot({"a": resource("None", "b"), "b": resource("None", "a")})
MISTAKES = [
    ("a: [", "syntax", "main.yaml, line "),
    ("heat_template_version: 1999", "bad-version", "The template version is invalid\nmain.yaml, line 1"),
    (hot(resource={}), "unknown-key", "The template section is invalid: resource\nmain.yaml, line 2"),
    (
        hot({"a": {"type": "gone.yaml"}}),
        "missing-file",
        "main.yaml, line 4 (resources.a.type): There is no file",
    ),
    (CIRCLE, "cycle", "Circular Dependency Found\nmain.yaml, line "),
    (hot({"a": resource("Valeu")}), "unknown-type", "Did you mean OS::Heat::Value?"),
    (
        hot(parameters={"p": text()}),
        "missing-parameter",
        "The Parameter (p) was not provided.\nmain.yaml, line 3",
    ),
    (
        hot({"a": value({"get_param": "p"})}),
        "unknown-parameter",
        "Property error: : resources.a.properties.value: : The Parameter (p) was not provided.\nmain.yaml",
    ),
    (
        hot({"g": group(2, "bad.yaml")}),
        "wrong-type",
        "resources.g<nested_stack>.resources.0<bad.yaml>.resources.random: : Value 'BAD' is not an integer\n",
    ),
    (
        hot({"far": resource("Stack", template=ECHO, context={"region_name": "Mars"})}),
        "unsupported-feature",
        "main.yaml, line 11 (resources.far.properties.context.region_name): orchweb makes stacks on their",
    ),
]


@pytest.mark.parametrize(("template", "code", "says"), MISTAKES, ids=[code for _, code, _ in MISTAKES])
def test_a_mistake_is_refused_with_its_place_and_no_stack_is_made(api, template, code, says):
    body = {"stack_name": "s", "template": template, "template_name": "main.yaml", "files": NESTED}
    assert says in api.refused("POST", "/stacks", body)
    found = api.call("POST", "/stacks/preview", body, expect=400)["diagnostics"][0]
    assert (found["code"], bool(found["file"] and found["line"])) == (code, True)
    assert api.get("/stacks", show_deleted=True)["stacks"] == []


def test_a_name_must_be_well_formed_and_free(api):
    api.create(ECHO, stack_name="web")
    taken = api.refused("POST", "/stacks", {"stack_name": "web", "template": ECHO}, expect=409)
    assert taken.startswith("The Stack (web) already exists.")
    assert api.refused("POST", "/stacks", {"stack_name": "1/", "template": ECHO}).startswith(
        "Invalid stack name"
    )


@pytest.mark.parametrize(
    ("concrete", "says"),
    [
        (hot(outputs={"out": 1}), "Required property size for facade My::Thing missing in provider"),
        (hot(parameters={"size": text("L")}), "Attribute out for facade My::Thing missing in provider"),
    ],
)
def test_a_template_for_one_resource_must_fit_the_template_of_its_type(api, concrete, says):
    body = {
        "template": hot({"one": {"type": "My::Thing"}}),
        "files": {"usual.yaml": hot(outputs={"out": 1}, parameters={"size": text()}), "own.yaml": concrete},
        "environment": {
            "resource_registry": {"My::Thing": "usual.yaml", "resources": {"one": {"My::Thing": "own.yaml"}}}
        },
    }
    answer = api.call("POST", "/validate", body, expect=400)
    assert answer["error"]["message"].startswith(f"{says}\nown.yaml, line ")
    assert answer["diagnostics"][0]["file"] == "own.yaml"
    body["files"]["own.yaml"] = hot(outputs={"out": 2}, parameters={"size": text("L")})
    api.call("POST", "/validate", body)


@pytest.mark.parametrize("name", ["far.yaml", "file:///far.yaml"])
def test_a_remote_stacks_unknown_section_is_located(api, name):
    template = hot({"far": resource("Stack", template={"get_file": name})})
    message = api.refused("POST", "/validate", {"template": template, "files": {name: hot(resource={})}})
    assert message.startswith(f"The template section is invalid: resource\n{name}, line 2")
