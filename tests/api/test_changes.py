"""Everything that can be done to a stack once it exists."""

import json

import pytest

from tests.api.support import AWAITING, ECHO, FAILING, group, links, text, value
from tests.resources.infrastructure import volume
from tests.support import eventually, hot, resource

PAIR = hot(
    outputs={"a": {"get_param": "a"}, "b": {"get_param": "b"}}, parameters={"a": text("-"), "b": text("-")}
)


def test_put_replaces_everything(api):
    stack = api.create(PAIR, parameters={"a": "1"}, tags="red")
    shown = api.change("PUT", stack, body={"template": PAIR, "parameters": {"b": "2"}})
    assert (shown["stack_status"], shown["tags"]) == ("UPDATE_COMPLETE", [])
    assert shown["updated_time"]
    assert api.outputs(stack) == {"a": "-", "b": "2"}


@pytest.mark.slow
@pytest.mark.parametrize("first", [{"parameters": {"a": "1"}}, {"environment": {"parameters": {"a": "1"}}}])
@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ({}, {"a": "1", "b": "-"}),
        ({"parameters": {"b": "2"}}, {"a": "1", "b": "2"}),
        ({"environment": {"parameters": {"a": "3"}}}, {"a": "3", "b": "-"}),
        ({"environment_files": ["e"], "files": {"e": "parameter_defaults: {b: x}"}}, {"a": "1", "b": "x"}),
        ({"clear_parameters": ["a"]}, {"a": "-", "b": "-"}),
        ({"parameters": {"a": None}}, {"a": "-", "b": "-"}),
        ({"template": ECHO}, {"said": "hi"}),
    ],
)
def test_patch_keeps_what_it_leaves_out(api, first, patch, expected):
    stack = api.create(PAIR, tags="red", **first)
    for body in (patch, {}):
        assert api.change("PATCH", stack, body=body)["tags"] == ["red"]
        assert api.outputs(stack) == expected


def test_patch_keeps_the_registry_and_the_hooks_under_a_new_environment(api):
    registry = {"My::Echo": "e.yaml", "resources": {"inner": {"restricted_actions": "replace"}}}
    stack = api.create(
        hot({"inner": {"type": "My::Echo"}}, {"said": {"get_attr": ["inner", "said"]}}),
        files={"e.yaml": ECHO},
        environment={"resource_registry": registry},
    )
    api.change("PATCH", stack, body={"environment": {"parameter_defaults": {"word": "yo"}}})
    assert api.outputs(stack) == {"said": "yo"}
    assert "inner" in api.get(f"{stack}/environment")["resource_registry"]["resources"]
    assert list(api.get(f"{stack}/files")) == ["e.yaml"]


def test_a_refused_update_leaves_the_stack_as_it_was(api):
    template = hot(parameters={"a": text("1", immutable=True)})
    stack = api.create(template, tags="red")
    before = api.show(stack)
    message = api.refused("PUT", stack, {"template": template, "parameters": {"a": "2"}, "tags": "blue"})
    assert message.startswith("The following parameters are immutable and may not be updated: a\n")
    assert api.refused("PUT", stack, {}) == "No template specified"
    assert api.show(stack) == before


def test_a_preview_of_a_create_lists_nested_stacks_as_lists_and_makes_nothing(api):
    template = hot({"one": value(1), "many": group(2, "e.yaml")})
    answer = api.call(
        "POST", "/stacks/preview", {"stack_name": "s", "template": template, "files": {"e.yaml": ECHO}}
    )
    single, [[first], [second]] = answer["stack"]["resources"]
    assert (single["resource_name"], single["properties"]["value"]) == ("one", 1)
    assert (first["stack_name"], second["parent_resource"]) == ("s-many-0", "1")
    assert {change["resource"] for change in answer["changes"]} >= {"one", "many.1.echo"}
    assert answer.keys() == {"stack", "changes"}
    assert api.get("/stacks")["stacks"] == []


def test_a_preview_of_an_update_sorts_resources_by_their_fate(api):
    def template(n, extra):
        same = {"same": value(0), "inner": resource("e.yaml", word=str(n))}
        return hot(
            same | {"random": resource("RandomString", length=n), extra: value(0)}, {"x": {"get_param": "y"}}
        )

    stack = api.create(template(8, "old"), files={"e.yaml": ECHO})

    def fates(**query):
        answer = api.call("PATCH", f"{stack}/preview", {"template": template(9, "new")}, **query)
        assert "inner.echo" in [change["resource"] for change in answer["changes"]]
        assert [diagnostic["severity"] for diagnostic in answer["diagnostics"]] == ["warning"]
        return {
            fate: [change["resource_name"] for change in found]
            for fate, found in answer["resource_changes"].items()
        }

    expected = {"unchanged": ["same"], "replaced": ["random"], "added": ["new"], "deleted": ["old"]}
    assert fates() == expected | {"updated": ["inner"]}
    assert fates(show_nested=True) == expected | {"updated": ["inner", "echo"]}
    assert api.show(stack)["stack_status"] == "CREATE_COMPLETE"


def test_actions_suspend_resume_and_check(api):
    stack = api.create(ECHO)
    for action in ("suspend", "resume", "check"):
        shown = api.change("POST", stack, "/actions", {action: None}, expect=200)
        assert shown["stack_status"] == f"{action.upper()}_COMPLETE"
    assert api.refused("POST", f"{stack}/actions", {}) == "No action specified"
    assert (
        api.refused("POST", f"{stack}/actions", {"check": None, "resume": None})
        == "Multiple actions specified"
    )
    assert api.refused("POST", f"{stack}/actions", {"dance": None}).startswith("Invalid action dance")
    assert "not supported" in api.refused("POST", f"{stack}/actions", {"cancel_update": None})


@pytest.mark.parametrize(
    ("action", "status"),
    [("cancel_update", "ROLLBACK_COMPLETE"), ("cancel_without_rollback", "UPDATE_FAILED")],
)
def test_a_running_update_refuses_a_check_and_can_be_cancelled(api, action, status):
    stack = api.create(ECHO)
    api.call("PUT", stack, {"template": AWAITING}, expect=202)
    assert "already has an action" in api.refused("POST", f"{stack}/actions", {"check": None}, expect=409)
    api.call("POST", f"{stack}/actions", {action: None})
    eventually(lambda: api.show(stack)["stack_status"] == status)


def test_retry_redoes_only_what_failed_and_each_operation_is_kept(api):
    stack = api.create(FAILING, template_name="main.yaml")
    fine = api.resources(stack)["fine"]
    assert api.change("POST", stack, "/retry")["stack_status"] == "UPDATE_FAILED"
    assert api.resources(stack)["fine"]["physical_resource_id"] == fine["physical_resource_id"]
    api.change("PUT", stack, body={"template": ECHO, "parameters": {"word": "yo"}})
    assert "nothing to retry" in api.refused("POST", f"{stack}/retry")

    last, _, first = api.get(f"{stack}/operations")["operations"]
    assert (last["action"], last["status"], last["parameters"]) == ("UPDATE", "COMPLETE", {"word": "yo"})
    assert (first["user"], first["status"], first["files"]) == (
        api.member.user.username,
        "FAILED",
        ["main.yaml"],
    )
    assert api.get(f"{stack}/operations", marker=last["id"], limit=5)["operations"][1] == first
    assert api.get(links(first)["events"])["events"][-1]["resource_status"] == "CREATE_FAILED"
    detail = api.get(links(first)["self"])["operation"]
    assert detail["sources"] == {"main.yaml": FAILING}
    assert [diagnostic["resource"] for diagnostic in detail["diagnostics"]] == ["broken"]


def test_a_snapshot_can_be_restored_and_deleted(api):
    stack = api.create(ECHO)
    taken = api.call("POST", f"{stack}/snapshots", {"name": "before"})
    assert (taken["name"], taken["status"]) == ("before", "IN_PROGRESS")
    api.change("PATCH", api.wait(stack), body={"parameters": {"word": "yo"}})
    url = f"{stack}/snapshots/{taken['id']}"
    assert api.get(f"{stack}/snapshots")["snapshots"] == [api.get(url)["snapshot"]]
    assert (
        api.change("POST", stack, f"/snapshots/{taken['id']}/restore")["stack_status"] == "RESTORE_COMPLETE"
    )
    assert api.outputs(stack) == {"said": "hi"}
    api.call("DELETE", url, expect=204)
    api.refused("GET", url, expect=404)


@pytest.mark.parametrize("spell", [json.dumps, dict])
def test_an_abandoned_stack_is_adopted_with_its_values(api, spell):
    outputs = {"random": {"get_attr": ["random", "value"]}, "said": {"get_attr": ["inner", "said"]}}
    resources = {"random": resource("RandomString"), "inner": resource("e.yaml", word={"get_param": "word"})}
    template = hot(resources, outputs, parameters={"word": text()})
    stack = api.create(template, files={"e.yaml": ECHO}, parameters={"word": "yo"})
    before, exported = api.outputs(stack), api.get(f"{stack}/export")
    assert api.call("DELETE", f"{stack}/abandon") == exported
    adopted = api.create(None, adopt_stack_data=spell(exported))
    assert (api.show(adopted)["stack_status"], api.outputs(adopted)) == ("ADOPT_COMPLETE", before)


def test_a_restricted_update_is_an_event_in_heats_words(api):
    stack = api.create(hot({"test": resource("TestResource", value="a")}))
    registry = {"resource_registry": {"resources": {"test": {"restricted_actions": "update"}}}}
    body = {"template": hot({"test": resource("TestResource", value="b")}), "environment": registry}
    assert api.change("PUT", stack, body=body)["stack_status"] == "UPDATE_FAILED"
    [latest] = api.get(f"{stack}/resources/test/events", limit=1)["events"]
    assert latest["resource_status_reason"] == "update is restricted for resource."


DISK = hot({"disk": volume()})


def test_protection_is_shown_to_all_and_binds_heats_routes(api, reader):
    stack = api.create(DISK)
    assert "resources" in api.refused("POST", f"{stack}/protect", {"addresses": ["disk"]})
    api.call("POST", f"{stack}/protect", {"resources": ["disk"]})
    assert reader.get(f"{stack}/protection") == {"protection": {"whole_stack": False, "resources": ["disk"]}}
    assert "disk is protected" in api.refused("PUT", stack, {"template": hot()}, expect=409)
    assert "is protected" in api.refused("DELETE", stack, expect=409)
    api.call("POST", f"{stack}/unprotect", {})
    assert api.change("PUT", stack, body={"template": hot()})["stack_status"] == "UPDATE_COMPLETE"


def test_a_confirmation_holds_for_its_own_plan_alone(api, reader):
    stack = api.create(DISK)
    digest = api.get(f"{stack}/plan", operation="delete")["digest"]
    reader.refused("GET", f"{stack}/plan", operation="delete", expect=403)
    api.change("PUT", stack, body={"template": hot({"disk": volume(), "more": volume()})})
    plan = api.call("DELETE", stack, confirmed=digest, expect=409)["plan"]
    assert [(change["resource"], change["holds_data"]) for change in plan["changes"]] == [
        ("disk", True),
        ("more", True),
    ]
    api.call("DELETE", stack, confirmed=plan["digest"], expect=204)
