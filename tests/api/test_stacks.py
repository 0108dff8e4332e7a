"""Creating, finding, listing and deleting stacks."""

from urllib.parse import quote

import pytest

from tests.api.support import ECHO, FAILING, links, row_of, text, value
from tests.support import hot


def names(api, **query):
    return [stack["stack_name"] for stack in api.get("/stacks", **query)["stacks"]]


def test_create_answers_with_the_place_of_the_stack(api):
    response = api.send("POST", "/stacks", {"stack_name": "web", "template": ECHO})
    stack = response.json()["stack"]
    assert response.status_code == 201
    assert response["Location"] == links(stack)["self"] == f"{api.endpoint}/stacks/web/{stack['id']}"


def test_a_nested_stack_has_the_time_out_of_its_root(api):
    api.create(hot({"inner": {"type": "e.yaml"}}), files={"e.yaml": ECHO}, timeout_mins=7)
    stacks = api.get("/stacks", show_nested=True, timeout_mins=7)["stacks"]
    [nested] = (stack for stack in stacks if stack["parent"])
    assert api.get(f"/stacks/{nested['stack_name']}/{nested['id']}")["stack"]["timeout_mins"] == 7


def test_show_has_heats_keys(api):
    stack = api.create(ECHO, stack_name="web", tags="a,b", timeout_mins="7", parameters={"word": "yo"})
    shown = api.show(stack)
    assert shown.pop("creation_time").endswith("Z")
    assert shown == {
        "id": str(row_of(stack).pk),
        "links": [{"href": stack, "rel": "self"}],
        "stack_name": "web",
        "description": "No description",
        "template_description": "No description",
        "stack_status": "CREATE_COMPLETE",
        "stack_status_reason": "Stack CREATE completed successfully",
        "updated_time": None,
        "deletion_time": None,
        "stack_owner": api.member.user.username,
        "parent": None,
        "cloud": "local",
        "rehearse": False,
        "drifted": False,
        "origin": None,
        "stack_user_project_id": api.member.project_id,
        "tags": ["a", "b"],
        "timeout_mins": 7,
        "disable_rollback": True,
        "capabilities": [],
        "notification_topics": [],
        "parameters": {
            "OS::stack_id": str(row_of(stack).pk),
            "OS::stack_name": "web",
            "OS::project_id": api.member.project_id,
            "word": "yo",
        },
        "outputs": [{"output_key": "said", "description": "No description given", "output_value": "yo"}],
    }
    assert "outputs" not in api.get(stack, resolve_outputs="False")["stack"]
    assert api.get("/stacks/detail")["stacks"] == [api.show(stack)]


@pytest.mark.parametrize(
    ("kind", "given", "shown"),
    [
        ("number", "3", "3"),
        ("boolean", "yes", "True"),
        ("comma_delimited_list", ["a", "b"], "a,b"),
        ("json", {"a": [1]}, '{"a": [1]}'),
        ("json", ["a", "b"], '["a", "b"]'),
        ("json", [], "[]"),
    ],
)
def test_parameters_are_shown_as_text(api, kind, given, shown):
    stack = api.create(hot(parameters={"it": {"type": kind}}), parameters={"it": given})
    assert api.show(stack)["parameters"]["it"] == shown


def test_a_name_an_id_and_an_arn_lead_to_the_stack(api):
    stack = api.create(ECHO, stack_name="web")
    stack_id = row_of(stack).pk
    arn = quote(f"arn:openstack:heat::{api.member.project_id}:stacks/web/{stack_id}", safe="")
    for name in ("web", stack_id, arn):
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            response = api.send(method, f"/stacks/{name}")
            assert (response.status_code, response["Location"]) == (302, stack)
        assert api.send("GET", f"/stacks/{name}/resources?name=a")["Location"] == f"{stack}/resources?name=a"
    assert api.refused("GET", "/stacks/nope", expect=404) == "The Stack (nope) could not be found."
    api.refused("GET", f"/stacks/other/{stack_id}", expect=404)


def test_a_deleted_stack_is_found_by_its_id_alone(api):
    stack = api.create(ECHO, stack_name="web")
    shown = api.change("DELETE", stack, expect=204)
    assert (shown["stack_status"], "outputs" in shown) == ("DELETE_COMPLETE", False)
    assert shown["deletion_time"]
    assert (names(api), names(api, show_deleted=True)) == ([], ["web"])
    api.refused("GET", "/stacks/web", expect=404)
    api.refused("DELETE", stack, expect=404)


def test_lists_are_filtered(api):
    api.create(ECHO, stack_name="a", tags="red,big")
    api.create(FAILING, stack_name="b", tags=["red"])
    parent = api.create(hot({"inner": {"type": "e.yaml"}}), stack_name="c", files={"e.yaml": ECHO})
    api.create(ECHO, stack_name="d", tags="hidden")
    assert names(api) == ["c", "b", "a"]
    assert names(api, show_hidden=True) == ["d", "c", "b", "a"]
    assert names(api, name=["a", "b"]) == names(api, tags="red") == ["b", "a"]
    assert names(api, status="FAILED") == names(api, stack_status="CREATE_FAILED") == ["b"]
    assert names(api, action="UPDATE") == names(api, username="nobody") == []
    assert names(api, tags="red,big") == names(api, tags_any="big,blue") == ["a"]
    assert names(api, not_tags="red,big") == ["c", "b"]
    assert names(api, not_tags_any="red,big") == ["c"]
    [nested] = names(api, show_nested=True, owner_id=row_of(parent).pk)
    assert nested.startswith("c-inner-")
    assert api.get("/stacks", with_count=True, limit=1)["count"] == 3
    api.refused("GET", "/stacks", global_tenant=True, expect=403)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, "dacb"),
        ({"sort_keys": "stack_name"}, "abcd"),
        ({"sort_keys": ["stack_status", "stack_name"], "sort_dir": "desc"}, "dcba"),
        ({"sort_dir": "asc"}, "bcad"),
    ],
)
def test_following_next_links_gives_each_stack_once(api, query, expected):
    for name in "bcad":
        api.create(hot(), stack_name=name)
    pages = [api.get("/stacks", limit=2, **query)]
    while "links" in pages[-1]:
        pages.append(api.get(links(pages[-1])["next"]))
    assert "".join(stack["stack_name"] for page in pages for stack in page["stacks"]) == expected


def test_a_stack_gives_back_what_it_was_made_from(api):
    template = hot({"inner": {"type": "My::Echo"}}, parameters={"size": text()})
    environment = {"resource_registry": {"My::Echo": "e.yaml"}, "parameter_defaults": {"word": "yo"}}
    stack = api.create(template, files={"e.yaml": ECHO}, environment=environment, parameters={"size": "L"})
    assert api.get(f"{stack}/template")["resources"] == {"inner": {"type": "My::Echo"}}
    assert api.get(f"{stack}/files") == {"e.yaml": ECHO}
    assert api.get(f"{stack}/environment") == {
        "parameters": {"size": "L"},
        "parameter_defaults": {"word": "yo"},
        "resource_registry": {"My::Echo": "e.yaml", "resources": {}},
        "event_sinks": [],
        "encrypted_param_names": [],
    }
    nested = links(api.resources(stack)["inner"])["nested"]
    assert list(api.get(f"{nested}/template")["resources"]) == ["echo"]
    assert api.get(f"{nested}/environment")["parameters"] == {"word": "yo"}


def test_outputs_are_listed_and_shown_whatever_their_names(api):
    stack = api.create(hot(outputs={"a/b c": [1]}))
    summary = {"output_key": "a/b c", "description": "No description given"}
    assert api.get(f"{stack}/outputs") == {"outputs": [summary]}
    assert api.get(f"{stack}/outputs/a%2Fb%20c") == {"output": summary | {"output_value": [1]}}
    assert api.refused("GET", f"{stack}/outputs/x", expect=404) == "Specified output key x not found."


def test_the_graph_comes_in_three_forms(api):
    stack = api.create(hot({"first": value(1), "second": value({"get_attr": ["first", "value"]})}))
    assert len(api.get(f"{stack}/graph")["edges"]) == 1
    for form, kind, start in (("dot", "text/vnd.graphviz", b"digraph"), ("svg", "image/svg+xml", b"<svg")):
        response = api.send("GET", f"{stack}/graph?as={form}")
        assert response["Content-Type"].startswith(kind)
        assert start in response.content
        assert b"second" in response.content
    api.refused("GET", f"{stack}/graph?as=png")


def test_a_template_is_fetched_only_from_an_allowed_host(api, live, monkeypatch):
    body = {"template_url": f"{live}/healthz"}
    assert "not in ORCHWEB_TEMPLATE_HOSTS" in api.refused("POST", "/validate", body)
    monkeypatch.setenv("ORCHWEB_TEMPLATE_HOSTS", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert f"{live}/healthz, line 1" in api.refused("POST", "/validate", body)
