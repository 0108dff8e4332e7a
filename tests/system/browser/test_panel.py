from playwright.sync_api import expect

from tests.support import hot, resource
from tests.system.browser.support import select, start, wait_for


def test_a_link_outlasts_a_replacement_like_warnings_fold_and_a_long_line_is_searched(page, site):
    def template(length, **more):
        misses = {name: resource("Value", value={"get_param": ["map", name]}) for name in ("x", "y")}
        resources = misses | {"key": resource("RandomString", length=length)} | more
        return hot(resources, {"word": "hello"}, parameters={"map": {"type": "json", "default": {"a": 1}}})

    stack_id = start(
        site, "panel", template(11), environment={"event_sinks": [{"type": "zaqar-queue", "target": "news"}]}
    )
    path = f"/stacks/panel/{stack_id}"
    wait_for(site, "panel", "CREATE_COMPLETE")
    page.goto(f"/stacks/{stack_id}/")
    expect(page.locator("[data-key=remarks]")).to_contain_text("event_sinks")
    alike = page.locator("[data-key=outputs] ~ [data-key=remarks] > details")
    alike.get_by_text("2 warnings").click()
    expect(alike.locator("details:visible")).to_have_count(2)

    select(page, "key")
    expect(page.locator("[data-key=properties]")).to_contain_text("11")
    changed = template(17, run=resource("SoftwareDeployment", server="elsewhere"))
    site.api("PUT", path, json={"template": changed}).raise_for_status()
    expect(page.locator("[data-key=properties]")).to_contain_text("17")

    page.goto(f"/stacks/{stack_id}/?node=run")
    expect(page.locator(".wait")).to_contain_text("a signal")
    site.api("POST", f"{path}/resources/run/signal", json={"deploy_stderr": "." * 997 + "needle"})
    page.get_by_role("link", name="Open all of deploy_stderr").click()
    page.get_by_label("Search the output").fill("needle")
    expect(page.locator(".terminal .found")).to_have_text(["nee", "dle"])
