import re

from playwright.sync_api import expect

from tests.cli.support import browser
from tests.support import hot, resource
from tests.system.browser.support import (
    expect_accessible,
    expect_to_fit_a_phone,
    first_of,
    follow,
    start,
    wait_for,
)

TWICE = "(button) => [button.click(), button.click()]"


def test_a_token_made_in_the_browser_works_until_it_is_revoked_there(page):
    page.goto("/tokens/")
    page.get_by_label("What it is for").fill("nightly build")
    page.get_by_role("button", name="Make the token").evaluate(TWICE)
    exports = dict(re.findall(r"export (\w+)=(\S+)", page.locator(".exports").inner_text()))
    expect_accessible(page)
    expect_to_fit_a_phone(page)

    def status():
        headers = {"X-Auth-Token": exports["OS_TOKEN"]}
        return browser().get(f"{exports['OS_ENDPOINT']}/stacks", headers=headers).status_code

    assert status() == 200
    page.reload()
    expect(page.get_by_text("was made already")).to_be_visible()
    page.get_by_role("link", name="Revoke nightly build").click()
    expect_accessible(page)
    assert status() == 200
    page.get_by_role("button", name="Revoke the token").click()
    expect(page.get_by_text("Revoked the token")).to_be_visible()
    assert status() == 401

    page.goto("/members/")
    expect(page.get_by_text("admin revoked a token")).to_be_visible()
    expect_accessible(page)
    expect_to_fit_a_phone(page)


def test_credentials_stay_in_the_form_after_a_refusal(page):
    page.goto("/clouds/")
    page.get_by_label("Or paste it").fill("clouds: [")
    page.get_by_label("Password").fill("not sent back")
    page.get_by_role("button", name="Sign in and add").click()
    expect(page.locator("main .note.bad")).to_be_visible()
    expect(page.get_by_label("Or paste it")).to_have_value("clouds: [")
    expect(page.get_by_label("Password")).to_have_value("not sent back")
    assert "400" in page.errors.pop()


def test_the_admin_console_finds_a_failure_retries_its_root_and_leads_to_the_dashboard(page, site):
    files = {"part.yaml": hot({"bad": resource("TestResource", fail=True)})}
    start(site, "consoled", hot({"part": resource("part.yaml")}), files=files)
    wait_for(site, "consoled", "CREATE_FAILED")
    page.goto("/admin/stacks/stack/?q=consoled+CREATE_FAILED&nesting=nested")
    follow(page.locator("#result_list .field-name a"))
    follow(page.get_by_role("button", name="Retry from the failure"))
    expect(page.locator(".messagelist .success")).to_contain_text("consoled is UPDATE_")
    wait_for(site, "consoled", "UPDATE_FAILED")

    page.goto("/admin/stacks/resource/?q=consoled+part.bad")
    follow(page.locator("#result_list .field-address a").first)
    follow(page.get_by_role("link", name="Open in the dashboard"))
    expect(page).to_have_url(re.compile(r"node=part\.bad"))
    expect(page.locator("#summary")).to_contain_text("UPDATE_FAILED")


def fill(page, **fields):
    for name, text in fields.items():
        page.locator(f"main [name={name}]").fill(text)


def press(page, label):
    follow(page.get_by_role("button", name=label, exact=True))


def test_a_superuser_from_the_console_changes_password_is_led_back_after_a_post_and_deletes_a_project(
    page, site, watched_page
):
    old, new = "made-up first walrus", "made-up second heron"
    page.goto("/admin/auth/user/add/")
    fill(page, username="chief", password1=old, password2=old)
    press(page, "Save and continue editing")
    page.get_by_label("Superuser status").check()
    press(page, "Save")
    page.goto("/admin/accounts/project/add/")
    fill(page, name="passing")
    page.get_by_text("Add another Membership").click()
    page.locator("[name=memberships-0-user]").select_option(label="chief")
    press(page, "Save and continue editing")

    with watched_page(site) as chief:
        chief.goto("/password/")
        fill(chief, username="chief", password=old)
        press(chief, "Sign in")
        fill(chief, old_password=old, new_password1=new, new_password2=new)
        press(chief, "Save")
        expect(chief.get_by_role("alert")).to_contain_text("Your password is changed")
        expect(chief.locator(".menu summary")).to_contain_text("chief / default")

        chief.locator(".menu summary").click()
        press(chief, "passing")
        follow(chief.get_by_role("link", name="New stack").first)
        chief.get_by_text("Or paste a template").click()
        fill(chief, name="brief", template=hot())
        chief.get_by_role("button", name="Create stack").evaluate(TWICE)
        expect(chief.locator("#summary")).to_contain_text("CREATE_COMPLETE")

        address, held = chief.url, []  # A poll would find out first that the session has ended.
        chief.route(address, lambda poll: held.append(poll), times=1)
        first_of(held, chief)
        chief.context.clear_cookies(name="sessionid")
        press(chief, "Check")
        expect(chief.get_by_role("alert")).to_contain_text("Your session had ended, so nothing was done")
        fill(chief, username="chief", password=new)
        press(chief, "Sign in")
        expect(chief).to_have_url(address)

        follow(chief.get_by_role("link", name="Delete"))
        chief.get_by_role("button", name="Delete the stack").evaluate(TWICE)
        expect(chief.locator("#summary")).to_contain_text("DELETE_COMPLETE")
        expect(chief.get_by_role("alert")).to_have_count(0)

    follow(page.locator("a.deletelink"))
    follow(page.locator("[type=submit]:not(#logout-form *)"))
    expect(page.locator(".messagelist .success")).to_contain_text("deleted successfully")
