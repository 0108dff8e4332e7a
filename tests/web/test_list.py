from django.db import connection
from django.test.utils import CaptureQueriesContext

from orchweb.stacks.models import Stack
from orchweb.web.views import listing
from tests.support import eventually, hot, resource
from tests.web.support import text_of

FAILING = hot({"bad": resource("TestResource", fail=True)})


def test_a_failed_stack_is_listed_with_its_cause_and_no_nested_stack_is(client, failed):
    text = text_of(client.post("/project/", {"project": failed.project_id}, follow=True))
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


def test_an_inspected_stack_is_labelled_with_its_origin_and_found_by_it(client, stacks):
    ours, theirs = stacks.create(hot(description="Our shop")), stacks.create(hot())
    Stack.objects.filter(pk=theirs.pk).update(origin="heat.example.org")
    assert f"{theirs.name} inspected from heat.example.org" in text_of(client.get("/"))
    for query, found in (
        ({"status": "inspected"}, theirs),
        ({"q": "example"}, theirs),
        ({"q": "shop our"}, ours),
    ):
        assert [stack for stack in (ours, theirs) if stack.name in client.get("/", query).text] == [found]


def test_each_filter_counts_the_stacks_that_match_the_search(client, stacks):
    _, bad = stacks.create(hot()), stacks.create(FAILING)
    assert "All 2 Failed 1 In progress 0 Complete 1" in text_of(client.get("/"))
    assert "All 1 Failed 1 In progress 0 Complete 0" in text_of(client.get("/", {"q": bad.name}))


def test_an_output_that_missed_a_key_two_templates_down_is_flagged_until_that_is_mended(client, stacks):
    def passing_on(child):
        return hot({"inner": {"type": child}}, {"url": {"get_attr": ["inner", "url"]}})

    def files(key):
        found = {"url": {"get_attr": ["v", "value", key]}}
        return {
            "a.yaml": passing_on("b.yaml"),
            "b.yaml": hot({"v": resource("Value", value={"host": 1})}, found),
        }

    stack = stacks.create(passing_on("a.yaml"), files("hots"))
    stacks.do("check", stack)
    text = text_of(client.get("/"))
    assert 'get_attr finds no "hots" here, and gives null. b.yaml:' in text
    assert "empty output" in text
    stacks.update(stack, passing_on("a.yaml"), files("host"))
    assert "empty output" not in text_of(client.get("/"))
