"""The first minutes with orchweb: launch the example that fails, find out why, and mend it."""

from playwright.sync_api import expect

from tests.cli.support import Site
from tests.graph.support import without_graphviz
from tests.system.browser.support import expect_accessible, follow, launch, node, select

CAUSE = "queue.brokers.1.install"


def expect_the_cause_in_view(page):
    expect(page.locator("#summary")).to_contain_text("CREATE_FAILED")
    cause = page.locator(".cause")
    for shown in (
        cause.get_by_text("tiers/broker.yaml:31"),
        cause.locator(".marked", has_text="install:"),
        cause.get_by_text("tiers/cluster.yaml:11"),
        cause.get_by_text("main.yaml:22"),
        cause.get_by_text("port 9100 is reserved for node-exporter"),
    ):
        expect(shown).to_be_in_viewport(ratio=0.99)


def test_one_click_leads_to_the_failing_line_and_an_edit_to_a_complete_stack(page):
    launch(page, "message-queue")
    expect_the_cause_in_view(page)
    looks = {CAUSE: "cause", "queue": "through", "queue.brokers.0": "complete", "gateway": "blocked"}
    for address, look in looks.items():
        expect(node(page, address)).to_contain_class(f"style-{look}")
        expect(node(page, address)).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#summary")).to_contain_text("simulated cloud")

    select(page, "queue.brokers.2.install")
    expect(page.locator("#panel h2")).to_have_text("install")
    expect(page.locator("[data-stream=deploy_stderr]")).to_contain_text("port 9101 is reserved")
    expect(page.locator("[data-stream=deploy_stdout]")).to_contain_text("secret=******")
    page.keyboard.press("Escape")
    expect(page.locator(".cause")).to_contain_text("2 of 3 members")

    follow(page.get_by_role("link", name="Fix it here"))
    expect(page.locator(".paint .current")).to_contain_text("install:")
    page.go_back()

    page.locator(".cause").get_by_role("link", name="queue.brokers.1.install").first.click()
    page.locator("a.traceable", has_text="input_values").click()
    origin = page.locator(".lineage .step", has_text="default: 9099").last
    origin.get_by_role("link", name="Change it here").click()

    expect(page.locator(".paint .current")).to_contain_text("default: 9099")
    for press in ("End", "Control+Backspace"):
        page.keyboard.press(press)
    page.keyboard.type("92OO")
    expect(page.locator("#problems")).to_contain_text("must be a number")
    page.get_by_role("link", name="Parameters").click()
    expect(page.locator(".parameter", has_text="base_port").last).to_contain_text("must be a number")
    expect_accessible(page)
    follow(page.locator(".sources").get_by_role("link", name="main.yaml"))
    area = page.get_by_role("textbox", name="main.yaml")
    area.fill(area.input_value().replace("92OO", "9200"))
    page.get_by_role("link", name="Preview").click()

    expect(node(page, "queue.brokers.1.install")).to_contain_class("style-replace")
    expect(page.locator("#difference .added")).to_have_text("+ default: 9200")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#summary")).to_contain_text("UPDATE_COMPLETE")
    expect(page.locator("[data-key=outputs]")).to_contain_text(":9202")


def test_with_no_graphviz_and_no_sandbox_a_tree_shows_the_same(watched_page, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    site = Site(tmp_path, **without_graphviz(tools))
    with site.serving(), watched_page(site) as page:
        page.request.get(site.link)
        launch(page, "message-queue")
        expect_the_cause_in_view(page)
        expect(page.get_by_text("Install the package graphviz")).to_be_visible()
        expect(page.get_by_text("Scripts ran unconfined on the host")).to_be_visible()
        cause = page.locator(".tree .style-through .style-through .style-through .style-cause").first
        expect(cause).to_have_attribute("data-address", CAUSE)
        expect(cause).to_be_in_viewport()
        expect(node(page, "gateway")).to_contain_text("blocked")
        node(page, "queue.brokers.0.install").get_by_role("link").click()
        expect(page.locator("[data-stream=deploy_stdout]")).to_contain_text("broker 0 is ready")
        page.get_by_role("button", name="Fold queue").click()
        expect(node(page, CAUSE)).to_have_count(0)
