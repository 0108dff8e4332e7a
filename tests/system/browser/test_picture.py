"""What the graph looks like on the screen, in pixels."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import hot, resource
from tests.system.browser.support import TEXT_HEIGHT, expect_accessible, node, select, start, wait_for

CAUSE = "control_plane.0.configure_the_control_plane"
BLOCKED = ["publish_the_api_address", "worker_nodes", "control_plane.0.announce_readiness"]
_OVERFLOWS = "all => all.map(face => face.getBBox().width - face.querySelector('.shape').getBBox().width)"
_BEFORE_THE_END = """line => {
  const {x, y} = line.getPointAtLength(line.getTotalLength() - 8).matrixTransform(line.getScreenCTM());
  return [x, y];
}"""


def chain(prefix, count):
    """Each needs all those before it."""
    names = [f"{prefix}_number_{number}" for number in range(count)]
    return {name: resource("None", depends_on=names[:number]) for number, name in enumerate(names)}


@pytest.fixture
def wide_page(page):
    page.set_viewport_size({"width": 1440, "height": 900})
    return page


def name_of(page, address):
    return node(page, address).locator("> .face .name")


def test_a_deep_failure_opens_readable_and_the_reader_keeps_their_bearings(wide_page, site):
    page = wide_page
    member = chain("prepare", 14) | {
        "configure_the_control_plane": resource("None", "prepare_number_13"),
        "announce_readiness": resource("None", "configure_the_control_plane"),
    }
    root = chain("network", 12) | {
        "control_plane": resource(
            "ResourceGroup", "network_number_11", count=2, resource_def={"type": "m.yaml"}
        ),
        "publish_the_api_address": resource("None", "control_plane"),
        "worker_nodes": resource("None", "publish_the_api_address"),
    }
    stack_id = start(site, "deep", hot(root), files={"m.yaml": hot(member)}, rehearse=True, fail=[CAUSE])
    wait_for(site, "deep", "CREATE_FAILED")
    page.goto(f"/stacks/{stack_id}/")
    for address in (CAUSE, "control_plane", "control_plane.0", *BLOCKED):
        expect(name_of(page, address)).to_be_in_viewport(ratio=0.99)
        assert name_of(page, address).evaluate(TEXT_HEIGHT) >= 12
    titles, overview = page.locator(".box-titles > *"), page.locator(".overview-map")
    expect(titles).to_have_count(0)
    expect(overview).to_be_hidden()

    node(page, "control_plane.0").locator(".kind-rest > .face").click()
    expect(node(page, "control_plane.0.prepare_number_0")).to_be_attached()
    expect(overview).to_be_visible()
    in_view = overview.locator(".in-view").get_attribute("y")
    overview.locator(".style-cause").click(force=True)
    expect(overview.locator(".in-view")).not_to_have_attribute("y", in_view)
    expect(name_of(page, CAUSE)).to_be_in_viewport()
    expect(name_of(page, "control_plane")).not_to_be_in_viewport()
    expect(titles).to_have_text(["control_plane", "0"])
    expect(titles.last).to_be_in_viewport(ratio=1)
    expect_accessible(page)
    titles.first.click()
    expect(page.locator("#panel h2")).to_have_text("control_plane")


def test_a_network_shows_icons_facts_and_only_the_edges_that_say_something(wide_page, site):
    page = wide_page
    stack_id = start(site, "two-networks", Path(__file__).with_name("two_networks.yaml").read_text())
    wait_for(site, "two-networks", "CREATE_COMPLETE")
    page.goto(f"/stacks/{stack_id}/")
    facts = {"front_subnet": "10.1.0.0/24", "data": "20 GiB", "web": "m1.small · ", "db_port": "192.168.100."}
    for address, fact in facts.items():
        expect(node(page, address).locator(".fact")).to_contain_text(fact)
        assert name_of(page, address).evaluate(TEXT_HEIGHT) >= 12
    assert len({node(page, address).locator(".icon").get_attribute("d") for address in facts}) == len(facts)
    assert max(page.locator(".node > .face").evaluate_all(_OVERFLOWS)) == 0

    implied = page.locator(".edge", has_text="db_port needs back:")
    expect(implied).to_have_count(0)
    select(page, "db_port")
    expect(implied).to_contain_class("implied upstream")


def click_before_the_arrow(edge):
    """The middle of a bent line's box need not be on the line, and lines run together further back."""
    edge.page.mouse.click(*edge.locator(".grip").evaluate(_BEFORE_THE_END))


def test_a_click_on_a_line_shows_each_edge_that_it_stands_for(wide_page, site):
    page, bases = wide_page, {f"base{number}": resource("None") for number in range(9)}
    users = {f"user{number}": resource("None", depends_on=list(bases)) for number in range(9)}
    stack_id = start(site, "dense", hot(bases | users | {"last": resource("None", "user0")}))
    wait_for(site, "dense", "CREATE_COMPLETE")
    page.goto(f"/stacks/{stack_id}/")
    own_edges = page.locator(".edge", has_text="user3 needs base")
    expect(page.locator(".junction")).to_have_count(1)
    expect(own_edges).to_have_count(0)

    click_before_the_arrow(page.locator(".edge", has_text="user3 needs 9 resources"))
    expect(node(page, "user3")).to_contain_class("selected")
    expect(own_edges).to_have_count(9)

    page.goto(f"/stacks/{stack_id}/")
    click_before_the_arrow(page.locator(".edge", has_text="last needs user0"))
    expect(node(page, "last")).to_contain_class("selected")
    expect(page.locator(".edge.chosen")).to_contain_text("last needs user0")
