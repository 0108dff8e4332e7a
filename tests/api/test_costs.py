"""What reads cost, counted in queries or calls."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from orchweb.stacks.models import Event, Resource
from tests.api.support import ECHO, group, links
from tests.growth import outgrowing
from tests.resources.support import attr
from tests.support import hot, resource


def test_lists_and_shows_cost_the_same_however_much_there_is_and_read_no_template(api, reader):
    def grow(count):
        template = hot({"many": group(count, "e.yaml")}, {f"o{n}": n for n in range(count)})
        return api.create(template, files={"e.yaml": ECHO}, tags="t")

    def costs(stack):
        found = {}
        nested = links(api.resources(stack)["many"])["nested"]
        parts = ["", "/outputs", "/operations", "/diagnosis", "/resources/many", "/events?nested_depth=5"]
        parts += ["/resources?nested_depth=5", "/resources?nested_depth=5&with_detail=true"]
        urls = [
            "/stacks?show_nested=true",
            "/stacks/detail?show_nested=true",
            f"{nested}/resources?nested_depth=2",
        ]
        for index, url in enumerate([*urls, *(stack + part for part in parts)]):
            for caller in (api, reader):
                with CaptureQueriesContext(connection) as queries:
                    caller.get(url)
                assert "sourcefile" not in str(queries.captured_queries)
                found[index, caller] = sum(query["sql"].startswith("SELECT") for query in queries)
        return found

    few = costs(grow(1))
    assert costs(grow(6)) == few
    assert max(few.values()) <= 10


def test_a_poll_takes_two_queries_and_a_long_list_makes_no_instance_for_a_row(api, monkeypatch):
    stack = api.create(hot({"many": group(3, "e.yaml")}), files={"e.yaml": ECHO})

    def cost(path):
        with CaptureQueriesContext(connection) as queries:
            api.get(stack + path)
        return len(queries)

    paths = ["?resolve_outputs=false", "", "/resources?nested_depth=5", "/events?nested_depth=5"]
    for model in (Resource, Event):
        monkeypatch.setattr(model, "from_db", None)
    assert list(map(cost, paths)) == [2, 3, 4, 3]


def test_lists_decrypt_nothing(api):
    stack = api.create(ECHO)
    with CaptureQueriesContext(connection) as queries:
        for url in (
            "/stacks",
            f"{stack}/resources",
            f"{stack}/events",
            f"{stack}/outputs",
            "/software_configs",
        ):
            api.get(url)
    assert not re.search(
        r'\."(parameters|properties|attributes|value|config)"', str(queries.captured_queries)
    )


def test_a_preview_walks_a_list_once_for_all_the_members_that_get_it(api):
    def work(count):
        member = resource("Value", value=attr("hosts", "value"))
        hosts = [f"host-{number}.of-a-cluster.example" for number in range(count)]
        template = hot(
            {
                "hosts": resource("Value", value=hosts),
                "g": resource("ResourceGroup", count=count, resource_def=member),
            }
        )
        answer = api.call("POST", "/stacks/preview", {"stack_name": "all", "template": template})
        assert [shown["properties"]["value"] for shown in answer["stack"]["resources"][1]] == [hosts] * count

    assert outgrowing(work) == {}
