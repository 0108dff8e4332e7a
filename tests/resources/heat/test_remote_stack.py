from datetime import timedelta

import pytest

from orchweb.stacks import reports
from tests.resources.support import attr, diagnostics, ref, refusal
from tests.support import eventually, hot, resource

CHILD = hot(
    {"thing": resource("My::Thing", value={"get_param": "word"})},
    {"said": attr("thing", "value"), "on": {"get_param": "on"}},
    parameters={"word": {"type": "string"}, "on": {"type": "boolean", "default": False}},
)
ENV = {"resource_registry": {"My::Thing": "OS::Heat::Value"}, "parameter_defaults": {"word": "default"}}
BROKEN = hot({"thing": resource("Value", valeu=1)})
FROM_FILE = {"get_file": "child.yaml"}


def parent(template=FROM_FILE, sections=None, **properties):
    outputs = {"id": ref("remote"), "name": attr("remote", "stack_name"), "all": attr("remote", "outputs")}
    return hot({"remote": resource("Stack", template=template, **properties)}, outputs, **sections or {})


def test_it_shares_its_parents_environment_and_takes_parameters_as_a_root_does(stacks):
    main = parent(parameters={"on": "yes"}, context={"region_name": "RegionOne"})
    stack = stacks.create(main, {"child.yaml": CHILD}, ENV)
    child = stacks.resource(stack, "remote.thing").stack
    expected = {"id": str(child.pk), "name": child.name, "all": {"said": "default", "on": True}}
    assert stacks.outputs(stack) == expected


def test_it_is_updated_in_place(stacks):
    stack = stacks.create(parent(), {"child.yaml": CHILD}, ENV)
    before = stacks.ids(stack)["remote"]
    stacks.update(stack, parent(CHILD.replace("thing", "other"), parameters={"word": "new"}), env=ENV)
    assert stacks.ids(stack).keys() == {"remote", "remote.other"}
    assert (stacks.outputs(stack)["id"], stacks.outputs(stack)["all"]["said"]) == (before, "new")


def test_a_mistake_is_shown_in_the_file_that_get_file_names():
    [error] = diagnostics(parent(), {"a-copy.yaml": BROKEN, "child.yaml": BROKEN})
    assert (error.file, error.snippet.strip()) == ("child.yaml", "valeu: 1")
    assert [frame.resource for frame in error.trace] == ["remote"]


def test_a_mistake_in_inline_text_names_the_property():
    [error] = diagnostics(parent(BROKEN))
    assert error.file == "main.yaml (resources.remote.properties.template)"
    assert error.snippet.strip() == "valeu: 1"


@pytest.mark.parametrize("text", [BROKEN + "description: pin", "[pin"])
def test_text_that_holds_a_secret_is_never_shown(text):
    sections = {"parameters": {"text": {"type": "string", "hidden": True}}}
    [error] = diagnostics(parent({"get_param": "text"}, sections), parameters={"text": text})
    assert "valeu: 1" not in error.snippet
    assert "pin" not in error.snippet


def test_the_outputs_of_a_secret_template_are_secret(stacks):
    sections = {"parameters": {"text": {"type": "string", "hidden": True}}}
    stack = stacks.create(parent({"get_param": "text"}, sections), parameters={"text": hot({}, {"pin": 12})})
    assert stacks.outputs(stack)["all"] == {"pin": 12}
    assert reports.report(stack, revealed=False).outputs["all"] == "******"


def test_a_template_that_holds_itself_is_a_circle():
    [error] = diagnostics(parent({"get_file": "main.yaml"}))
    assert error.code == "cycle"


@pytest.mark.parametrize("name", ["region_name", "credential_secret_id"])
def test_another_cloud_is_refused_by_name_though_the_template_is_valid(stacks, name):
    main = parent(hot(), context={name: "Elsewhere"})
    error = refusal(stacks, main)
    assert error.path == f"resources.remote.properties.context.{name}"
    assert f'{name} "Elsewhere"' in error.message
    assert [diagnostic.severity for diagnostic in diagnostics(main)] == ["note"]


def test_its_own_time_limit_ends_the_waits_inside_it(stacks):
    child = hot(
        {
            "deployment": resource("SoftwareDeployment", server="silent"),
            "handle": resource("WaitConditionHandle"),
        }
    )
    stack = stacks.start(parent(child, timeout=1))
    stacks.until(stack, "remote.deployment", status="IN_PROGRESS")
    eventually(type(stack).objects.filter(pk=stack.pk, run__lease=None).exists)
    remote = stacks.resource(stack, "remote")
    stack.all_resources.filter(pk=remote.pk).update(started_at=remote.started_at - timedelta(minutes=1))
    stacks.signal(stack, "remote.handle")
    [error] = stacks.report(stacks.wait(stack)).diagnostics
    assert (error.code, error.resource) == ("timed-out", "remote.deployment")
