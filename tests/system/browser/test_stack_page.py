from playwright.sync_api import expect

from tests.support import hot, resource
from tests.system.browser.support import (
    expect_to_fit_a_phone,
    launch,
    node,
    select,
    skip_to_the_next_try,
    start,
)


def camera(page):
    return page.locator(".canvas").get_attribute("style")


def test_nodes_change_colour_by_themselves_while_zoom_and_selection_last(page, site):
    waits = {name: resource("SoftwareDeployment", server="elsewhere") for name in ("prepare", "install")}
    stack_id = start(site, "live", hot(waits))

    def signal(name, **answer):
        site.api("POST", f"/stacks/live/{stack_id}/resources/{name}/signal", json=answer).raise_for_status()

    page.goto(f"/stacks/{stack_id}/")
    for name in waits:
        expect(node(page, name)).to_contain_class("style-running")
    select(page, "install")
    expect(page.locator("#panel h2")).to_have_text("install")
    fitted = camera(page)
    page.get_by_role("button", name="Zoom out").click()
    zoomed = camera(page)
    page.mouse.move(30, 170)
    page.mouse.down()
    page.mouse.move(70, 190, steps=3)
    page.mouse.up()
    panned = camera(page)
    assert len({fitted, zoomed, panned}) == 3

    signal("prepare")
    expect(node(page, "prepare")).to_contain_class("style-complete")
    signal("install", deploy_status_code=1, deploy_stderr="no room")
    expect(page.locator("#summary")).to_contain_text("CREATE_FAILED")
    assert camera(page) == panned
    expect(node(page, "install")).to_contain_class("selected style-cause")
    expect(page.locator("[data-stream=deploy_stderr]")).to_contain_text("no room")


def test_the_selection_and_tab_are_in_the_address_and_boxes_fold(page):
    launch(page, "monitoring")
    select(page, "metrics.store.outputs.port")
    expect(page.locator("#panel h2")).to_have_text("port")
    page.locator(".cause").get_by_role("link", name="parts/store.yaml:18").click()
    page.reload()
    expect(page.locator("#panel .body > .excerpt .marked")).to_contain_text("str_split")
    expect(node(page, "metrics.store.outputs.port")).to_contain_class("selected")
    page.go_back()
    expect(page.locator(".cause")).to_be_visible()
    expect_to_fit_a_phone(page)

    page.get_by_role("button", name="Fold metrics").click()
    expect(node(page, "metrics")).to_contain_class("folded selected on-path")
    page.get_by_role("button", name="Open metrics").press("Enter")
    expect(node(page, "metrics.store.server")).to_be_visible()


def test_a_secret_is_revealed_only_until_the_next_load_and_the_stack_is_deleted(page, site):
    secret = hot({"key": resource("RandomString")}, {"key": {"get_attr": ["key", "value"]}})
    page.goto(f"/stacks/{start(site, 'secret', secret)}/")
    outputs = page.locator("[data-key=outputs]")
    expect(outputs).to_contain_text("******")
    page.get_by_role("link", name="Reveal secrets").click()
    expect(outputs).not_to_contain_text("******")
    page.reload()
    expect(outputs).to_contain_text("******")
    page.goto(f"{page.url}?reveal=1")  # As when the link is opened in a new tab.
    expect(outputs).not_to_contain_text("******")
    assert "reveal" not in page.url

    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete the stack").click()
    expect(page.get_by_text("This stack has been deleted.")).to_be_visible()


def test_a_lost_connection_is_shown_until_it_returns(page):
    page.clock.install()
    page.goto("/")
    page.context.set_offline(True)
    skip_to_the_next_try(page)
    expect(page.get_by_text("The server is not answering")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("The server is not answering")).to_be_hidden()
    page.errors[:] = [error for error in page.errors if "ERR_INTERNET_DISCONNECTED" not in error]
