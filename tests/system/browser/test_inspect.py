from playwright.sync_api import expect

from tests.heat.support import STACKS, recorded
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone, follow


def test_a_pasted_reason_and_a_chosen_folder_lead_to_the_line(page):
    page.goto("/inspect/")
    expect_accessible(page)
    expect_to_fit_a_phone(page)
    follow(page.get_by_role("link", name="paste its status reason"))

    page.get_by_label("Status reason").fill(recorded("shop")["stack"]["stack_status_reason"])
    page.get_by_label("Add a folder").set_input_files(STACKS / "shop")
    page.get_by_role("button", name="Locate").click()

    expect(page.locator(".cause .excerpt")).to_contain_text("parts/node.yaml:14")
    expect_to_fit_a_phone(page)
