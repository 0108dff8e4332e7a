"""Resources, their events and their signals."""

from datetime import UTC, datetime

from django.test import Client

from orchweb.stacks.models import Stack
from tests.api.support import AWAITING, ECHO, FAILING, SCRIPT_FAILURE, group, links, row_of, value
from tests.support import eventually, hot, resource


def test_a_resource_links_to_its_stacks_and_names_its_dependants(api):
    template = hot({"an inner": {"type": "e.yaml"}, "last": value({"get_attr": ["an inner", "said"]})})
    stack = api.create(template, files={"e.yaml": ECHO})
    found = api.resources(stack, nested_depth=1)
    inner, echo = found["an inner"], found["echo"]
    assert (inner["required_by"], "parent_resource" in inner) == (["last"], False)
    assert (echo["parent_resource"], links(echo)["stack"]) == ("an inner", links(inner)["nested"])
    assert links(inner)["nested"].endswith(inner["physical_resource_id"])
    assert api.get(links(inner)["self"])["resource"] == inner | {
        "description": "",
        "attributes": {"said": "hi"},
    }
    assert "could not be found in Stack" in api.refused("GET", f"{stack}/resources/nope", expect=404)


def test_the_database_writes_ids_and_times_as_the_encoder_does(api):
    stack = api.create(ECHO)
    row, moment = row_of(stack), datetime(2026, 12, 31, 23, 59, 59, 999_999, UTC)
    Stack.objects.filter(pk=row.pk).update(created_at=moment)
    row.resources.update(created_at=moment, updated_at=moment.replace(hour=3, microsecond=0))
    row.events.update(time=moment)
    echo, event = api.resources(stack)["echo"], api.get(f"{stack}/events")["events"][0]
    assert echo["creation_time"] == event["event_time"] == api.show(stack)["creation_time"]
    assert (echo["creation_time"], echo["updated_time"]) == ("2026-12-31T23:59:59Z", "2026-12-31T03:59:59Z")
    assert (event["id"], links(event)["stack"]) == (str(row.events.last().uuid), stack)


def test_attributes_and_metadata_are_shown(api):
    stack = api.create(
        hot({"many": group(2, "OS::Heat::Value", value=7), "one": value(1) | {"metadata": {"a": 1}}})
    )
    many = api.get(f"{stack}/resources/many", with_attr="value")["resource"]["attributes"]
    assert (many["value"], len(many["refs"])) == ([7, 7], 2)
    assert api.resources(stack, with_detail=True)["one"]["attributes"] == {"value": 1}
    assert api.get(f"{stack}/resources/one/metadata") == {"metadata": {"a": 1}}
    nested = links(api.resources(stack)["many"])["nested"]
    assert list(api.get(f"{nested}/template")["resources"]) == ["0", "1"]


def test_depth_counts_from_the_stack_that_is_asked(api):
    files = {"e.yaml": ECHO, "middle.yaml": hot({"low": {"type": "e.yaml"}})}
    stack = api.create(hot({"a": {"type": "middle.yaml"}, "a.b": {"type": "middle.yaml"}}), files=files)
    middle = links(api.resources(stack)["a"])["nested"]
    assert list(api.resources(stack, nested_depth=1)) == ["a", "a.b", "low"]
    assert [
        listed["resource_name"] for listed in api.get(f"{middle}/resources", nested_depth=1)["resources"]
    ] == [
        "low",
        "echo",
    ]


def test_an_unhealthy_resource_is_replaced_by_the_next_update(api):
    stack = api.create(hot({"random": resource("RandomString")}))
    before = api.resources(stack)["random"]["physical_resource_id"]
    api.call(
        "PATCH", f"{stack}/resources/{before}", {"mark_unhealthy": "true", "resource_status_reason": "ill"}
    )
    marked = api.resources(stack)["random"]
    assert (marked["resource_status"], marked["resource_status_reason"]) == ("CHECK_FAILED", "ill")
    api.change("PATCH", stack, body={})
    assert api.resources(stack)["random"]["physical_resource_id"] != before
    api.refused("PATCH", f"{stack}/resources/random", {})
    api.refused("PATCH", f"{stack}/resources/random", {"mark_unhealthy": True, "colour": "red"})


def test_events_are_sorted_filtered_and_paged(api):
    stack = api.create(hot({"inner": {"type": "f.yaml"}}), stack_name="top", files={"f.yaml": FAILING})

    def events(path="", **query):
        return api.get(f"{stack}{path}/events", **query)["events"]

    oldest_first = events(sort_dir="asc")
    assert [(event["resource_name"], event["resource_status"]) for event in oldest_first] == [
        ("top", "CREATE_IN_PROGRESS"),
        ("inner", "CREATE_IN_PROGRESS"),
        ("inner", "CREATE_FAILED"),
        ("top", "CREATE_FAILED"),
    ]
    assert events() == oldest_first[::-1]
    assert events(sort_dir="asc", marker=oldest_first[0]["id"], limit=2) == oldest_first[1:3]
    assert events("/resources/inner", sort_keys="event_time") == oldest_first[1:3]
    [deep] = events(nested_depth=1, resource_status="FAILED", resource_type="OS::Heat::TestResource")
    assert links(deep)["root_stack"] == stack
    assert api.get(links(deep)["self"])["event"]["resource_properties"]["fail"] is True
    api.refused("GET", f"{stack}/resources/nope/events", expect=404)
    api.refused("GET", f"{stack}/resources/inner/events/{deep['id']}", expect=404)


def test_a_signal_clears_a_hook(api):
    hooks = {"resource_registry": {"resources": {"echo": {"hooks": "pre-create"}}}}
    stack = api.start(ECHO, environment=hooks)
    eventually(lambda: "paused" in str(api.get(f"{stack}/events")))
    api.refused("POST", f"{stack}/resources/echo/signal", {"unset_hook": "pre-delete"})
    assert api.refused("POST", f"{stack}/resources/echo/signal") == "signal is not supported for resource."
    shown = api.change("POST", stack, "/resources/echo/signal", {"unset_hook": "pre-create"}, expect=200)
    assert shown["stack_status"] == "CREATE_COMPLETE"


def test_a_signal_url_needs_no_token_and_dies_with_its_resource(api):
    stack, guest = api.start(AWAITING), Client()
    [config] = eventually(lambda: api.get("/software_deployments/metadata/elsewhere")["metadata"])
    [url] = [entry["value"] for entry in config["inputs"] if entry["name"] == "deploy_signal_id"]

    def send(url, body, method="post"):
        return getattr(guest, method)(url, body, "application/json").status_code

    assert send(url[:-2], SCRIPT_FAILURE) == 404
    assert send(url, "{") == 400
    assert send(url, {"unset_hook": "pre-create"}) == 403
    assert send(url, SCRIPT_FAILURE | {"deploy_stderr": "a\0b"}, "put") == 200
    assert api.outputs(api.wait(stack)) == {"stderr": "a\0b"}
    api.change("DELETE", stack, expect=204)
    assert send(url, SCRIPT_FAILURE) == 404


def test_a_description_is_shown_and_follows_an_update_that_changes_nothing_else(api):
    stack = api.create(hot({"one": value(1) | {"description": "Old"}}))
    assert api.get(f"{stack}/resources/one")["resource"]["description"] == "Old"
    api.change("PUT", stack, body={"template": hot({"one": value(1) | {"description": "New"}})})
    shown = api.get(f"{stack}/resources/one")["resource"]
    assert (shown["description"], shown["resource_status"]) == ("New", "CREATE_COMPLETE")
