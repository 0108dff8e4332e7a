import re

from playwright.sync_api import expect

from tests.cli.support import browser
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone


def test_a_token_made_in_the_browser_works_until_it_is_revoked_there(page):
    page.goto("/tokens/")
    page.get_by_label("What it is for").fill("nightly build")
    page.get_by_role("button", name="Make the token").evaluate("(button) => [button.click(), button.click()]")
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
