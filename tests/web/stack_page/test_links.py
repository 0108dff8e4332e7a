"""A link names a resource by its address."""

import html
import re

import pytest

from orchweb.stacks.graph import graph_of, link_to
from tests.support import hot, resource
from tests.web.support import text_of, url_of

NOTHING = resource("None")


def links_in(response):
    return {html.unescape(link) for link in re.findall(r'(?:[?;]node=|data-node=")([^"&]+)', response.text)}


@pytest.mark.parametrize("view", ["graph", "tree", "timeline"])
def test_every_link_of_a_page_is_an_address(failed, client, view):
    links = links_in(client.get(url_of(failed), {"view": view}))
    assert links
    assert links <= graph_of(failed).by_address.keys()


def test_a_link_survives_a_replacement_and_says_when_the_resource_is_gone(stacks, client):
    def details():
        return text_of(client.get(url_of(stack), {"node": "key"}), "panel")

    stack = stacks.create(hot({"key": resource("RandomString", length=11)}))
    first = stacks.resource(stack, "key").pk
    stacks.update(stack, hot({"key": resource("RandomString", length=17)}))
    assert stacks.resource(stack, "key").pk != first
    assert re.search("length ?17", details())
    stacks.update(stack, hot({"other": NOTHING}))
    assert "This stack has nothing at key. It may have been renamed or removed" in details()


def test_two_resources_with_one_address_have_a_link_each(stacks):
    stack = stacks.create(hot({"a.b": NOTHING, "a": resource("a.yaml")}), {"a.yaml": hot({"b": NOTHING})})
    graph = graph_of(stack)
    assert {link: graph.find(link).name for link in ("a.b", "/a.b")} == {"a.b": "b", "/a.b": "a.b"}
    assert all(graph.find(link_to(row)).id == str(row.pk) for row in stack.all_resources.all())


def test_a_replaced_resource_leaves_its_address_to_its_replacement(stacks):
    stack = stacks.create(hot({"key": resource("RandomString", length=11)}))
    failing = resource("TestResource", "key", fail=True)
    stacks.update(stack, hot({"key": resource("RandomString", length=17), "later": failing}))
    graph, old = graph_of(stack), stack.all_resources.get(retired=True)
    assert not graph.find("key").retired
    assert graph.find(link_to(old)).retired
    assert graph.nodes[str(old.pk)].link == link_to(old)
