import re

from playwright.sync_api import expect

from tests.support import hot, resource
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone, start

STACKS = {
    "listed-bad": {"bad": resource("TestResource", fail=True)},
    "listed-slow": {"done": resource("None"), "wait": resource("SoftwareDeployment", server="far")},
}
MISSING = {
    "b.yaml": hot({"v": resource("Value", value={"host": 1})}, {"url": {"get_attr": ["v", "value", "hots"]}})
}


def passing_on(child):
    return hot({"inner": {"type": child}}, {"url": {"get_attr": ["inner", "url"]}})


def test_the_list_follows_stacks_is_searched_and_filtered_and_leads_to_their_actions(page, site):
    for name, resources in STACKS.items():
        start(site, name, hot(resources))
    start(site, "emptied", passing_on("a.yaml"), files=MISSING | {"a.yaml": passing_on("b.yaml")})
    page.goto("/")
    rows = page.locator(".rows > li")
    search = page.get_by_label("Search stacks")
    expect(rows.filter(has_text="emptied")).to_contain_text(re.compile('no "hots".*empty output', re.DOTALL))
    search.fill("listed-bad ")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text(["listed-bad"])
    expect(search).to_have_value("listed-bad ")
    search.fill("listed-")
    expect(rows).to_contain_text(["1 of 2 resources", "template.yaml:3"])
    expect(rows).to_have_count(2)
    expect_accessible(page)
    expect_to_fit_a_phone(page)

    page.get_by_role("link", name="In progress 1").click()
    expect(rows).to_have_count(1)
    page.get_by_role("link", name="listed-slow").click()
    page.get_by_role("link", name="Cancel").click()
    expect(page.locator(".losses")).to_contain_text("wait")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#summary")).to_contain_text("CREATE_FAILED")
    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("Cancelled by admin").first).to_be_visible()
    page.go_back()
    page.get_by_role("link", name="Retry").click()
    page.get_by_role("button", name="Retry").click()
    expect(page.locator("#summary")).to_contain_text("UPDATE_IN_PROGRESS")
    page.get_by_role("link", name="Delete").click()
    page.get_by_role("button", name="Delete the stack").click()
    expect(page.locator("#summary")).to_contain_text("DELETE_COMPLETE")
