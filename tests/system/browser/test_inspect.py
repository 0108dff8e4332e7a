import re
import shutil

from playwright.sync_api import expect

from tests.cli.support import write
from tests.heat.conftest import heat  # noqa: F401
from tests.heat.support import STACKS, recorded
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone, follow


def test_a_pasted_reason_and_a_chosen_folder_lead_to_the_line(page, tmp_path):
    page.goto("/inspect/")
    expect_accessible(page)
    expect_to_fit_a_phone(page)
    follow(page.get_by_role("link", name="paste its status reason"))

    page.get_by_label("Status reason").fill(recorded("shop")["stack"]["stack_status_reason"])
    page.get_by_label("Add a folder").set_input_files(STACKS / "shop")
    page.get_by_role("button", name="Locate").click()

    expect(page.locator(".cause .excerpt")).to_contain_text("parts/node.yaml:14")
    expect_to_fit_a_phone(page)

    # A second environment, which leads elsewhere.
    files = {
        "twin.yaml": (STACKS / "shop/parts/node.yaml").read_text(),
        "other.yaml": "resource_registry: {Shop::Node: twin.yaml}",
    }
    page.get_by_label("Add a folder").set_input_files(write(tmp_path / "extra", files))
    page.get_by_role("button", name="Locate").click()
    environments = page.get_by_label("Environments", exact=True)
    expect(environments).to_have_accessible_description(re.compile(r"extra/other\.yaml leads to"))
    expect(environments).to_be_focused()
    assert "400" in page.errors.pop()
    environments.select_option("extra/other.yaml")
    expect(page.locator("#saved")).to_have_text("Saved for later")
    page.reload()
    page.get_by_role("button", name="Locate").click()
    expect(page.locator(".cause .excerpt")).to_contain_text("twin.yaml:14")


def test_credentials_outlast_a_refusal_and_an_ended_session_and_are_never_sent_back(page):
    page.goto("/inspect/")
    page.get_by_label("The stack's name or id").fill("shop")
    page.get_by_label("A clouds.yaml").fill("clouds: [made-up-password")
    page.get_by_label("Token").fill("made-up-token")
    with page.expect_response(lambda response: response.status == 400) as answer:
        page.get_by_role("button", name="Inspect").click()

    expect(page.locator(".note.bad")).to_be_focused()
    assert "made-up" not in answer.value.text()
    expect(page.get_by_label("A clouds.yaml")).to_have_value("clouds: [made-up-password")

    page.context.clear_cookies()
    page.get_by_role("button", name="Inspect").click()
    expect(page.get_by_role("link", name="Sign in again in a new tab")).to_be_visible()
    expect(page.get_by_label("Token")).to_have_value("made-up-token")
    assert ["400" in page.errors.pop(0), "403" in page.errors.pop(0)] == [True, True]


def test_an_address_is_mended_and_a_wrong_checkout_goes_at_the_next_inspection(page, heat, tmp_path):  # noqa: F811
    def inspect(address):
        page.get_by_label("The stack's name or id").fill(heat.name)
        page.get_by_label("Or Heat's address").fill(address)
        page.get_by_role("button", name="Inspect").click()

    heat.play("shop")
    wrong = shutil.copytree(STACKS / "shop", tmp_path / "shop")
    (wrong / "parts/join.sh").write_text("another script")
    page.goto("/inspect/")
    page.get_by_label("Add a folder").set_input_files(wrong)
    inspect(f"{heat.root}/v1")
    expect(page.locator(".note.bad")).to_contain_text("The address should end in /v1/ and the project's id")
    assert "400" in page.errors.pop()
    page.reload()
    expect(page.get_by_label("Or Heat's address")).to_have_value(f"{heat.root}/v1")
    inspect(heat.url)
    expect(page.locator("#panel")).to_contain_text("checkout-differs")

    page.goto("/inspect/")
    inspect(heat.url)
    expect(page.locator("#panel")).to_contain_text("The script exited with status 3")
    expect(page.locator("#panel")).not_to_contain_text("checkout-differs")

    page.goto("/inspect/")
    heat.play("deleted")
    inspect(heat.url)
    expect(page.locator("#summary")).to_contain_text("DELETE_COMPLETE")
    expect(page.locator(".cause")).to_have_count(0)
    follow(page.get_by_role("link", name="Forget…"))
    follow(page.get_by_role("button", name="Forget the copy"))
    expect(page.get_by_role("alert")).to_contain_text("Forgot the copy")
