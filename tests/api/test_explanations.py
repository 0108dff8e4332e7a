"""What the API explains: things that Heat's users have had to report as bugs, and where values come from."""

import json

import pytest
import yaml

from tests.api.support import AWAITING, ECHO, FAILING, SCRIPT_FAILURE, group, links, text, value
from tests.support import eventually, hot, resource

BOTTOM = hot(outputs={"workers": {"get_param": "Wrkers"}}, parameters={"Workers": text("2")})
LATE = hot(
    {"test": resource("TestResource", value="a")},
    {"workers": {"str_split": [",", {"get_attr": ["test", "output"]}, 5]}},
)
MIDDLE = hot({"low": {"type": "bottom.yaml"}}, {"workers": {"get_attr": ["low", "workers"]}})
READ = {"get_attr": ["mid", "workers"]}


def files(bottom):
    return {"middle.yaml": MIDDLE, "bottom.yaml": bottom}


def test_a_failed_stack_shows_its_outputs_with_stderr(api):
    stack = api.start(AWAITING)
    eventually(lambda: api.resources(stack, status="IN_PROGRESS", name="install"))
    shown = api.change("POST", stack, "/resources/install/signal", SCRIPT_FAILURE, expect=200)
    assert (shown["stack_status"], api.outputs(stack)) == ("CREATE_FAILED", {"stderr": "no space left\n"})
    deployment = api.resources(stack)["install"]["physical_resource_id"]
    assert (
        api.get(f"/software_deployments/{deployment}")["software_deployment"]["output_values"]
        == SCRIPT_FAILURE
    )
    [cause] = api.get(f"{stack}/diagnosis")["diagnostics"]
    assert (cause["code"], cause["deploy_stderr"]) == ("deployment-failed", "no space left\n")


def test_an_output_of_what_was_never_built_is_null_and_says_why(api):
    server = resource("OS::Nova::Server", "broken", flavor="m1.tiny", image="any")
    resources = {"broken": resource("TestResource", fail=True), "server": server}
    stack = api.create(hot(resources, {"address": {"get_attr": ["server", "first_address"]}}))
    output = api.get(f"{stack}/outputs/address")["output"]
    assert (output["output_value"], "output_error" in output) == (None, False)
    assert output["output_reason"] == "The resource server was never started."


def test_validation_warns_of_a_broken_output_at_the_innermost_template(api):
    body = {"template": hot({"mid": {"type": "middle.yaml"}}, {"workers": READ}), "files": files(BOTTOM)}
    [warning] = [
        diagnostic
        for diagnostic in api.call("POST", "/validate", body)["diagnostics"]
        if diagnostic["output"]
    ]
    assert (warning["severity"], warning["file"]) == ("warning", "bottom.yaml")
    assert "bottom.yaml, line" in api.refused("POST", "/validate", body | {"strict": True})
    quiet = api.call("POST", "/validate", body | {"ignore": [warning["code"]]})
    assert warning not in quiet.get("diagnostics", [])


@pytest.mark.parametrize(("bottom", "says"), [(BOTTOM, "Wrkers"), (LATE, "str_split")])
def test_output_error_names_the_innermost_file_the_output_and_the_error(api, bottom, says):
    stack = api.create(hot({"mid": {"type": "middle.yaml"}}, {"count": READ}), files=files(bottom))
    shown = api.show(stack)
    [output] = shown["outputs"]
    assert (shown["stack_status"], output["output_value"]) == ("CREATE_COMPLETE", None)
    assert all(part in output["output_error"] for part in ("bottom.yaml", "workers", says))


def test_a_childs_output_error_names_its_file_however_the_request_was_made(api):
    template = hot({"mid": {"type": "bottom.yaml"}}, {"count": READ})

    def error(bottom, **fields):
        return api.show(api.create(template, files=files(bottom), **fields))["outputs"][0]["output_error"]

    assert error(BOTTOM).startswith("Error in output workers of bottom.yaml, line 10: ")
    bare = api.create(template, files=files(BOTTOM))
    assert "bottom.yaml" in api.get(f"{bare}/outputs/count")["output"]["output_error"]
    assert "bottom.yaml" in error(BOTTOM, template_name="main.yaml")
    assert "bottom.yaml" in error(json.dumps(yaml.safe_load(BOTTOM)))


def test_a_resource_that_reads_a_broken_output_fails_and_the_reason_names_the_output(api):
    stack = api.create(hot({"mid": {"type": "middle.yaml"}, "user": value(READ)}), files=files(LATE))
    [(name, failed)] = api.resources(stack, status="FAILED", nested_depth=5).items()
    assert name == "user"
    for reason in (failed["resource_status_reason"], api.show(stack)["stack_status_reason"]):
        assert all(part in reason for part in ("bottom.yaml", "workers", "str_split"))


def test_in_strict_mode_the_stack_that_owns_a_broken_output_fails(api):
    stack = api.create(hot({"mid": {"type": "middle.yaml"}}), files=files(LATE), strict=True)
    assert list(api.resources(stack, status="FAILED", nested_depth=5)) == ["mid", "low"]


def test_filters_find_resources_whatever_they_depend_on_or_lie_under(api):
    resources = {"base": value(1), "inner": resource("f.yaml", "base"), "after": resource("None", "inner")}
    stack = api.create(hot(resources), files={"f.yaml": FAILING})

    def found(**query):
        return list(api.resources(stack, nested_depth=5, **query))

    assert found(status="FAILED") == ["inner", "broken"]
    assert found(status="create_complete") == ["base", "fine"]
    assert found(status="COMPLETE", action="INIT") == ["after"]
    assert found(name=["broken", "after"]) == ["after", "broken"]
    assert found(type="TestResource") == ["broken"]
    assert found(status="SLEEPY") == []
    assert api.resources(stack, name="base")["base"]["required_by"] == ["inner"]


def test_the_registry_reaches_every_level_and_a_stand_in_may_use_its_own_type(api):
    wrapper = hot(
        {"real": value({"list_join": ["-", ["wrapped", {"get_param": "value"}]]})},
        {"value": {"get_attr": ["real", "value"]}},
        parameters={"value": text()},
    )
    stack = api.create(
        hot({"many": group(1, "e.yaml")}, {"said": {"get_attr": ["many", "said"]}}),
        files={"e.yaml": ECHO, "wrapper.yaml": wrapper},
        environment={"resource_registry": {"OS::Heat::Value": "wrapper.yaml"}},
    )
    assert api.outputs(stack) == {"said": ["wrapped-hi"]}
    assert "nested" not in links(api.resources(stack, nested_depth=5)["real"])


TREE = {
    "template": hot(
        {
            "source": value("x"),
            "fed": resource("e.yaml", word={"get_attr": ["source", "value"]}),
            "many": group({"get_param": "count"}, "e.yaml", word={"get_param": "word"}),
        },
        parameters={"count": {"type": "number"}, "word": text()},
    ),
    "files": {"e.yaml": ECHO},
}


def test_nested_validation_needs_no_values_and_says_what_an_unknown_will_come_from(api):
    answer = api.call("POST", "/validate", TREE, show_nested=True)
    nested = answer["NestedParameters"]
    fed = nested["fed"]["Parameters"]["word"]
    assert (fed["Value"], fed["ValueKnown"]) == ('{"get_attr": ["source", "value"]}', False)
    assert nested["many"]["NestedParameters"]["0"]["Parameters"]["word"]["ValueKnown"] is False
    assert "Value" not in answer["Parameters"]["word"]


def test_nested_validation_accepts_values(api):
    answer = api.call(
        "POST", "/validate", TREE | {"parameters": {"count": 2, "word": "yo"}}, show_nested=True
    )
    members = answer["NestedParameters"]["many"]["NestedParameters"]
    assert list(members) == ["0", "1"]
    assert members["1"]["Parameters"]["word"]["Value"] == answer["Parameters"]["word"]["Value"] == "yo"
    assert "ValueKnown" not in members["1"]["Parameters"]["word"]


def test_reasons_give_a_path_and_no_line_in_a_file_that_a_client_flattened(api):
    resources = {"mid": {"type": "middle.yaml"}, "user": value(READ)}
    shown = api.show(api.create(hot(resources), files=files(json.dumps(yaml.safe_load(LATE)))))
    assert "bottom.yaml, at outputs.workers.value" in shown["stack_status_reason"]
    assert "line" not in shown["stack_status_reason"]


HIDDEN = {"word": {"type": "string", "hidden": True, "default": "open sesame"}}


def test_a_trace_is_masked_until_a_member_asks_and_always_for_a_reader(api, reader):
    stack = api.create(hot(outputs={"out": {"get_param": "word"}}, parameters=HIDDEN))

    def default(caller, query):
        step = caller.get(f"{stack}/provenance?path=outputs.out{query}")["provenance"]
        while step["sources"]:
            step = step["sources"][0]
        return step["kind"], step["value"]

    assert default(api, "") == default(reader, "&reveal=true") == ("default", "******")
    assert default(api, "&reveal=true") == ("default", "open sesame")
    missing = api.call("GET", f"{stack}/provenance?path=outputs.oot", expect=404)
    assert "The outputs are: out." in missing["error"]["message"]


GIVEN = {"pw": "q~7", "user": "ann"}
DB = {"type": "db.yaml", "properties": GIVEN}
HOLDERS = {
    "pw": DB,
    "resource_def": resource("ResourceGroup", resource_def=DB),
    "resource_def.properties.pw": resource("ResourceGroup", resource_def=DB),
    "resource_properties": resource("ResourceChain", resources=["db.yaml"], resource_properties=GIVEN),
    "parameters.pw": resource("Stack", template={"get_file": "db.yaml"}, parameters=GIVEN),
    "parameters": resource(
        "Stack", template={"get_file": "db.yaml"}, parameters=GIVEN | {"pw": {"if": [True, "q~7", ""]}}
    ),
}


@pytest.mark.parametrize("path", HOLDERS)
def test_a_trace_masks_a_short_literal_that_a_hidden_parameter_gets(api, reader, path):
    files = {"db.yaml": hot(parameters={"pw": HIDDEN["word"], "user": {"type": "string"}})}
    url = f"{api.create(hot({'it': HOLDERS[path]}), files=files)}/provenance?path=it.properties.{path}"
    assert "q~7" in str(api.get(f"{url}&reveal=true"))
    assert "q~7" not in (shown := str(reader.get(url)))
    assert ("'ann'" in shown) != path.endswith("pw")


def test_a_trace_masks_a_short_parameter_that_is_passed_to_a_hidden_one(api, reader):
    main = hot(
        {"it": resource("db.yaml", word={"get_param": "pin"})},
        parameters={"pin": {"type": "string", "default": "q~7"}},
    )
    url = f"{api.create(main, files={'db.yaml': hot(parameters=HIDDEN)})}/provenance?path=parameters.pin"
    assert "q~7" in str(api.get(f"{url}&reveal=true"))
    assert "q~7" not in str(reader.get(url))
