import re
from dataclasses import replace

from django.db import connection
from django.test.utils import CaptureQueriesContext

from orchweb import examples
from orchweb.stacks.models import Stack
from orchweb.web.views import listing
from tests.support import eventually, hot, resource
from tests.web.support import stack_at, text_of

FAILING = hot({"bad": resource("TestResource", fail=True)})


def test_a_failed_stack_is_listed_with_its_cause_and_no_nested_stack_is(client, failed):
    text = text_of(client.get("/"))
    assert f"{failed.name} The script exited with status 3. software/install.yaml:12 CREATE_FAILED" in text
    assert text.count(failed.name) == 1


def test_a_running_stack_is_listed_with_its_progress(client, stacks):
    stack = stacks.start(
        hot({"done": resource("None"), "wait": resource("SoftwareDeployment", server="far")})
    )
    eventually(lambda: "1 of 2 resources" in text_of(client.get("/")))
    stacks.do("delete", stack)


def test_the_list_is_searched_filtered_and_paged(client, stacks, monkeypatch):
    good, bad = stacks.create(hot()), stacks.create(FAILING)

    def listed(**query):
        return [stack for stack in (good, bad) if f"/stacks/{stack.pk}/" in client.get("/", query).text]

    assert listed(status="failed") == [bad]
    assert listed(q=good.name.upper()) == [good]
    assert listed(q="%") == []
    monkeypatch.setattr(listing, "PAGE_SIZE", 1)
    assert (listed(), listed(page=2), listed(page="x", status="x")) == ([bad], [good], [bad])


def test_more_stacks_take_no_more_queries(client, stacks):
    def queries():
        stacks.create(FAILING)
        with CaptureQueriesContext(connection) as captured:
            client.get("/")
        return len(captured)

    assert queries() == queries() == queries()


def test_an_example_gets_a_new_name_each_time(client):
    names = [stack_at(client.post("/examples/web-shop/")).name for _ in range(3)]
    assert names == ["web-shop", "web-shop-2", "web-shop-3"]
    assert client.post("/examples/nothing/").status_code == 404


def test_a_complete_stack_with_a_broken_output_is_flagged(client, stacks):
    stack = stacks.wait(stack_at(client.post("/examples/monitoring/")))
    assert "CREATE_COMPLETEbroken output" in text_of(client.get("/"))
    assert [one.file for one in stacks.report(stack).diagnostics] == ["parts/store.yaml"]


def test_the_environment_example_reaches_every_depth(client, stacks):
    report = stacks.report(stacks.wait(stack_at(client.post("/examples/web-shop/"))))
    assert (report.outputs["database"], report.diagnostics) == ("staging database on m1.tiny", [])


def test_the_script_example_has_real_outputs(client, stacks):
    report = stacks.report(stacks.wait(stack_at(client.post("/examples/static-site/"))))
    assert (report.status, report.outputs["bytes"], report.diagnostics) == ("CREATE_COMPLETE", "78", [])


def test_the_cluster_example_is_mended_by_the_parameter_that_its_stderr_names(stacks):
    stack = stacks.create(
        replace(examples.EXAMPLES["message-queue"].blueprint(), parameters={"base_port": 9200})
    )
    report = stacks.report(stack)
    assert (report.status, report.diagnostics) == ("CREATE_COMPLETE", [])
    assert [one[-4:] for one in report.outputs["client_settings"]["brokers"]] == ["9200", "9201", "9202"]


def test_bundled_scripts_name_no_path_outside_their_directory_and_evaluate_nothing():
    assert len(examples.scripts()) == 3
    for script in examples.scripts():
        assert not re.search(r"""\beval\b|\.\.|~|[\s"'>=]/""", script.removeprefix("#!/bin/sh\n"))


def test_an_inspected_stack_is_labelled_with_its_origin_and_found_by_it(client, stacks):
    ours, theirs = stacks.create(hot(description="Our shop")), stacks.create(hot())
    Stack.objects.filter(pk=theirs.pk).update(origin="heat.example.org")
    assert f"{theirs.name} inspected from heat.example.org" in text_of(client.get("/"))
    for query, found in (
        ({"status": "inspected"}, theirs),
        ({"q": "example"}, theirs),
        ({"q": "shop our"}, ours),
    ):
        assert [one for one in (ours, theirs) if one.name in client.get("/", query).text] == [found]


def test_each_filter_counts_the_stacks_that_match_the_search(client, stacks):
    _, bad = stacks.create(hot()), stacks.create(FAILING)
    assert "All 2 Failed 1 In progress 0 Complete 1" in text_of(client.get("/"))
    assert "All 1 Failed 1 In progress 0 Complete 0" in text_of(client.get("/", {"q": bad.name}))


def test_an_unchanged_poll_takes_two_queries(client, stacks):
    stacks.create(FAILING)
    headers = {"If-None-Match": client.get("/")["ETag"], "X-Live": "1"}
    with CaptureQueriesContext(connection) as captured:
        assert client.get("/", headers=headers).status_code == 304
    assert len(captured) <= 2
    stacks.create(hot())
    assert client.get("/", headers=headers).status_code == 200
