from playwright.sync_api import expect

from tests.resources.infrastructure import server
from tests.support import hot, resource
from tests.system.browser.support import expect_accessible, node, select, start


def test_a_console_is_read_on_demand_and_outlasts_the_pages_polls(page, site):
    stack_id = start(
        site, "console", hot({"box": server(), "gate": resource("SoftwareDeployment", server="far")})
    )
    reads = []
    page.on("request", lambda request: "/console.html" in request.url and reads.append(request.url))
    page.goto(f"/stacks/{stack_id}/")
    expect(node(page, "box")).to_contain_class("style-complete")
    expect(node(page, "gate")).to_contain_class("style-running")
    select(page, "box")
    page.get_by_role("link", name="Console", exact=True).click()
    expect(page.locator("console-log")).to_contain_text("The console log is empty.")

    site.api("POST", f"/stacks/console/{stack_id}/resources/gate/signal", json={}).raise_for_status()
    expect(node(page, "gate")).to_contain_class("style-complete")
    expect(page.locator("console-log")).to_contain_text("The console log is empty.")
    assert len(reads) == 1
    expect_accessible(page)

    with page.expect_response("**/console.html?*"):
        page.get_by_role("button", name="Read again").click()
    assert len(reads) == 2
