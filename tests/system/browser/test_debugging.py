"""From a red node to a line of source: the graph, causes and output, origins, and waits."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import hot, resource
from tests.system.browser.support import (
    expect_accessible,
    expect_to_fit_a_phone,
    first_of,
    node,
    select,
    skip_to_the_next_try,
    start,
    wait_for,
)

MEMBER = hot(
    {
        "base": resource("Value", value={"port": {"get_param": "port"}}),
        "app": resource("TestResource", value={"get_attr": ["base", "value", "port"]}),
    },
    parameters={"port": {"type": "string", "default": "eighty"}},
)
FLEET = hot(
    {
        "network": resource("None"),
        "fleet": resource("ResourceGroup", "network", count=30, resource_def={"type": "member.yaml"}),
        "announce": resource("None", "fleet"),
    }
)
CAUSE = "fleet.17.app"


@pytest.fixture(scope="module")
def fleet_id(site):
    files = {"member.yaml": MEMBER, "env.yaml": "parameter_defaults:\n  port: ninety\n"}
    key = start(
        site, "fleet", FLEET, files=files, environment_files=["env.yaml"], rehearse=True, fail=[CAUSE]
    )
    wait_for(site, "fleet", "CREATE_FAILED")
    return key


@pytest.fixture
def fleet(page, fleet_id):
    page.goto(f"/stacks/{fleet_id}/")
    return page


def test_the_graph_opens_on_the_failure_and_is_searched_filtered_and_followed(fleet):
    page = fleet
    expect(node(page, CAUSE)).to_be_in_viewport()
    expect(node(page, "fleet")).to_contain_text("1 failed, 29 complete")
    expect(node(page, "fleet.0")).to_contain_class("folded")

    corner = node(page, "fleet.0").locator("> .face").bounding_box()
    page.get_by_role("button", name="Open 0", exact=True).click()
    expect(node(page, "fleet.0.app")).to_be_visible()
    moved = node(page, "fleet.0").locator("> .face").bounding_box()
    assert (moved["x"], moved["y"]) == pytest.approx((corner["x"], corner["y"]), abs=2)

    page.keyboard.press("/")
    page.keyboard.type("fleet.23.base")
    expect(page.locator(".graph .node")).to_have_count(1)
    expect(node(page, "fleet.23.base")).to_contain_class("match")
    page.get_by_role("link", name="Clear").click()
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.get_by_label("Type").select_option("OS::Heat::None")
    page.get_by_label("Status", exact=True).select_option("blocked")
    expect(page.locator(".graph .node .name")).to_have_text(["announce"])
    page.get_by_role("link", name="Clear").click()
    expect(node(page, CAUSE)).to_be_visible()
    page.get_by_label("Failures only").check()
    expect(page.locator(".graph .node .name")).to_have_text(["app"])
    page.reload()
    page.get_by_label("Failures only").uncheck()

    expect(node(page, "network")).to_be_visible()
    select(page, CAUSE)
    expect(node(page, "network")).to_contain_class("upstream")
    expect(node(page, "announce")).to_contain_class("downstream")
    edge = node(page, "fleet.17").locator(".grip").bounding_box()
    page.mouse.click(edge["x"] + edge["width"] / 2, edge["y"] + edge["height"] / 2)
    expect(page.locator("[data-key=edge]")).to_contain_text("app needs base because of get_attr")
    expect(page.locator("[data-key=edge] .marked")).to_contain_text("get_attr")
    expect_accessible(page)
    expect_to_fit_a_phone(page)


def test_the_tree_is_worked_by_the_keyboard_alone(fleet):
    page = fleet
    page.get_by_role("link", name="Tree").click()
    expect(page.get_by_role("tree")).to_be_visible()
    page.get_by_label("Failures only").press("Tab")
    expect(node(page, "network")).to_be_focused()
    for key in ("f", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(node(page, "fleet.0")).to_have_attribute("aria-expanded", "true")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#panel h2")).to_have_text("base")
    expect(node(page, "fleet.0.base")).to_be_focused()
    for key in ("ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    expect(node(page, "fleet.0.base")).to_have_count(0)
    for key in ("End", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(node(page, "fleet.29")).to_be_attached()
    expect(node(page, "fleet.17")).to_be_focused()
    expect_accessible(page)


def test_a_value_is_followed_from_a_nested_key_to_its_environment_line(fleet):
    page = fleet
    select(page, "fleet.17.base")
    page.get_by_role("link", name='"port"').first.click()
    end = page.locator(".lineage .end")
    expect(end).to_contain_text("env.yaml:2")
    expect(page.locator(".lineage del")).to_have_text("eighty")
    page.reload()
    expect_accessible(page)
    expect_to_fit_a_phone(page)
    page.get_by_label("Path of the value").fill("fleet.3.parameters.port")
    page.keyboard.press("Enter")
    expect(page.locator(".lineage .step").first).to_contain_text("in fleet.3")
    end.get_by_role("link", name="env.yaml:2").click()
    expect(page.locator("#panel .body > .excerpt .marked")).to_contain_text("port: ninety")


def test_a_wait_is_explained_and_timed_and_its_long_output_is_read(page, site):
    config = resource("SoftwareConfig", group="script", config="make install")
    run = resource("SoftwareDeployment", config={"get_resource": "config"}, server="elsewhere")
    key = start(
        site, "slow", hot({"config": config, "run": run, "after": resource("None", "run")}), timeout_mins=90
    )
    page.goto(f"/stacks/{key}/")
    wait = page.locator(".wait")
    expect(wait).to_contain_text("For a signal from the server elsewhere")
    expect(wait).to_contain_text(re.compile(r"s ago.*Times outin 1 h 2\d min", re.DOTALL))
    page.get_by_role("link", name="See the timeline").click()
    expect(page.locator(".timeline .critical .entry")).to_have_text(["config", "run"])
    expect_accessible(page)
    expect_to_fit_a_phone(page)

    stderr = (
        "a needle\n" + "\x1b[32mok\x1b[0m and so on\n" * 60_000 + f"\x1b[31mfatal\x1b[0m{' wide' * 100}\n"
    )
    site.api(
        "POST",
        f"/stacks/slow/{key}/resources/run/signal",
        json={"deploy_stderr": stderr, "deploy_status_code": 2},
    ).raise_for_status()
    expect(page.locator(".cause")).to_contain_text("Not started because of this: after")
    page.get_by_role("link", name="Open all of deploy_stderr").click()
    terminal = page.get_by_role("region", name="deploy_stderr")
    expect(terminal.get_by_text("fatal", exact=True)).to_be_in_viewport()
    expect(terminal.get_by_text("fatal", exact=True)).to_have_css("color", "rgb(255, 148, 144)")
    expect(page.locator("[data-key=script-text]")).to_contain_text("make install")
    page.set_viewport_size({"width": 375, "height": 700})
    expect(terminal.get_by_text("fatal", exact=True)).to_be_in_viewport()
    overflow = "(element) => element.scrollWidth > element.clientWidth"
    assert not terminal.evaluate(overflow)
    page.get_by_label("Wrap").uncheck()
    assert terminal.evaluate(overflow)

    page.get_by_role("searchbox").fill("NEEDLE")
    expect(terminal.locator(".found")).to_have_text(["needle"])
    expect_accessible(page)
    expect_to_fit_a_phone(page)
    terminal.get_by_role("link", name="1", exact=True).click()
    expect(terminal.locator(".marked")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text().count("\n") == 60_002


def test_a_long_name_is_cut_short_and_every_tab_fits_a_phone(page, site):
    key = {"key": {"type": "string", "hidden": True, "default": "tr0ub4dor"}}
    run = resource("SoftwareDeployment", server="far", input_values={"key": {"get_param": "key"}})
    page.goto(f"/stacks/{start(site, 'long' * 60, hot({'run': run}, parameters=key))}/")
    select(page, "run")
    page.locator("a.traceable", has_text="input_values").click()
    expect(page.locator(".tabs a")).to_contain_text(["Script", "Origin", "Reveal secrets"])
    assert page.locator("h1").bounding_box()["height"] < 30
    expect_to_fit_a_phone(page)


def test_a_slow_answer_and_a_failed_one_are_shown(page, fleet_id):
    held = []
    page.clock.install()
    page.goto(f"/stacks/{fleet_id}/")
    page.route("**/*tab=events*", lambda route: held.append(route))
    page.get_by_role("link", name="Events").click()
    expect(page.get_by_role("progressbar", name="Loading")).to_be_visible()
    first_of(held, page).fulfill(status=500)
    expect(page.get_by_text("The server could not make this view")).to_be_visible()
    page.unroute("**/*tab=events*")
    skip_to_the_next_try(page)
    expect(page.locator("#panel [aria-current]")).to_have_text("Events")
    expect(page.get_by_text("The server could not make this view")).to_be_hidden()
    assert "500" in page.errors.pop()
