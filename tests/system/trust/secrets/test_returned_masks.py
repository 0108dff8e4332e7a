"""`******`, sent back as a hidden parameter's value, never becomes the value."""

import json

import pytest

from orchweb.accounts.models import Role
from orchweb.hot.values import MASK
from tests.api.support import Api, text
from tests.support import hot, new_member, resource

VALUES = {
    "string": "plover-anvil",
    "number": 48213,
    "boolean": True,
    "json": {"user": "plover", "ports": [1, 2]},
    "comma_delimited_list": ["plover", "anvil"],
}
MAIN = hot(
    outputs={kind: {"get_param": kind} for kind in VALUES},
    parameters={kind: {"type": kind, "hidden": True} for kind in VALUES},
)
MASKS = dict.fromkeys(VALUES, MASK)
CHILD = {"db.yaml": hot(parameters={"pw": text(hidden=True)})}


@pytest.fixture
def api(member):
    return Api(member)


def refusal(api, method, path, body):
    return [diagnostic["code"] for diagnostic in api.call(method, path, body, expect=400)["diagnostics"]]


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
@pytest.mark.parametrize(
    "sent",
    [
        {"parameters": MASKS},
        {"parameters": MASKS | {"json": f'"{MASK}"', "comma_delimited_list": [MASK]}},
        {"environment": {"parameters": MASKS}},
        {"environment": {"parameter_defaults": MASKS}},
        {
            "parameters": MASKS,
            "files": {"env.yaml": json.dumps({"parameters": {"string": MASK}})},
            "environment_files": ["env.yaml"],
        },
    ],
)
def test_an_update_keeps_the_value(api, method, sent):
    stack, body = api.create(MAIN, parameters=VALUES), {"template": MAIN} | sent
    assert api.change(method, stack, body=body)["stack_status"] == "UPDATE_COMPLETE"
    assert api.outputs(stack) == VALUES
    api.change("PATCH", stack, body={})
    assert api.outputs(stack) == VALUES


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_a_preview_sees_no_change(api, method):
    main = hot({"it": resource("Value", value={"get_param": "pw"})}, parameters={"pw": text(hidden=True)})
    stack = api.create(main, parameters={"pw": "plover-anvil"})
    plan = api.call(method, f"{stack}/preview", {"template": main, "parameters": {"pw": MASK}})
    assert [change["resource_name"] for change in plan["resource_changes"]["unchanged"]] == ["it"]


@pytest.mark.parametrize(
    "sent", [{"json": {"user": MASK}}, {"json": '{"a": ["******"]}'}, {"comma_delimited_list": f"a,{MASK}"}]
)
def test_a_mask_within_a_value_is_refused(api, sent):
    stack = api.create(MAIN, parameters=VALUES)
    assert refusal(api, "PATCH", stack, {"parameters": sent}) == ["masked-secret"]


@pytest.mark.parametrize("path", ["/stacks", "/stacks/preview"])
@pytest.mark.parametrize(
    "sent",
    [
        {"template": MAIN, "parameters": VALUES | {"string": MASK}},
        {"template": hot(parameters={"pw": text(MASK, hidden=True)})},
        {"template": hot({"db": resource("db.yaml", pw=MASK)})},
        {"template": hot({"db": resource("db.yaml")}), "environment": {"parameter_defaults": {"pw": MASK}}},
    ],
)
def test_a_create_has_no_value_to_keep_and_is_refused(api, path, sent):
    assert refusal(api, "POST", path, {"stack_name": "a", "files": CHILD} | sent) == ["masked-secret"]


def test_a_nested_template_s_value_is_not_replaced(api):
    stack = api.create(hot({"db": resource("db.yaml", pw="plover-anvil")}), files=CHILD)
    as_read = Api(new_member(api.member.project, Role.READER)).get(f"{stack}/template")
    assert refusal(api, "PATCH", stack, {"template": as_read}) == ["masked-secret"]


@pytest.mark.parametrize("resources", [{}, {"it": resource("RandomString")}])
def test_a_reader_s_export_cannot_be_adopted(api, resources):
    main = hot(resources, parameters={} if resources else {"pw": text(hidden=True)})
    stack = api.create(main, parameters={} if resources else {"pw": "plover-anvil"})
    exported = Api(new_member(api.member.project, Role.READER)).get(f"{stack}/export")
    assert "mask" in api.refused("POST", "/stacks", {"stack_name": "a", "adopt_stack_data": exported})


def test_a_parameter_that_is_not_hidden_may_be_asterisks(api):
    main = hot(outputs={"rule": {"get_param": "rule"}}, parameters={"rule": text()})
    stack = api.create(main, parameters={"rule": "-"})
    api.change("PATCH", stack, body={"parameters": {"rule": MASK}})
    assert api.outputs(stack) == {"rule": MASK}
