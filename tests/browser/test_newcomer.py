from playwright.sync_api import expect

from tests.browser.support import launch, node
from tests.cli.support import Site
from tests.graph.support import without_graphviz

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


def test_one_click_leads_to_the_failing_line_and_its_stderr(page):
    launch(page, "message-queue")
    expect_the_cause_in_view(page)
    looks = {CAUSE: "cause", "queue": "through", "queue.brokers.0": "complete", "gateway": "blocked"}
    for address, look in looks.items():
        expect(node(page, address)).to_contain_class(f"look-{look}")
        expect(node(page, address)).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#summary")).to_contain_text("simulated cloud")


def test_with_no_graphviz_and_no_sandbox_a_tree_shows_the_same(watched_page, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    site = Site(tmp_path, **without_graphviz(tools))
    with site.serving(), watched_page(site) as page:
        page.request.get(site.link)
        launch(page, "message-queue")
        expect_the_cause_in_view(page)
        expect(page.get_by_text("Install the package graphviz")).to_be_visible()
        expect(page.get_by_text("Scripts ran unconfined on the host")).to_be_visible()
        cause = page.locator(".tree .look-through .look-through .look-through .look-cause").first
        expect(cause).to_have_attribute("data-address", CAUSE)
        expect(cause).to_be_in_viewport()
        expect(node(page, "gateway")).to_contain_text("blocked")
        node(page, "queue.brokers.0.install").get_by_role("link").click()
        expect(page.locator("[data-stream=deploy_stdout]")).to_contain_text("broker 0 is ready")
        page.get_by_role("button", name="Fold queue").click()
        expect(node(page, CAUSE)).to_have_count(0)
