import re
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from orchweb.hot.functions import FUNCTIONS
from tests.system.browser.support import (
    expect_accessible,
    expect_to_fit_a_phone,
    follow,
    node,
    start,
    wait_for,
)

MAIN = """\
heat_template_version: 2021-04-16
parameters:
  pin:
    type: string
    hidden: true
    default: x9.q
resources:
  token:
    type: OS::Heat::RandomString
    properties:
      length: 8
outputs:
  told: {value: {get_param: pin}}
"""


@pytest.fixture
def area(page, site):
    """The editor's text area, on a new stack."""
    name = f"edited-{uuid4().hex[:8]}"
    key = start(site, name, MAIN)
    wait_for(site, name, "CREATE_COMPLETE")
    page.goto(f"/stacks/{key}/edit/")
    expect(page.locator("#problems")).to_contain_text("No problems")
    return page.get_by_role("textbox", name="template.yaml")


def keys(page, *presses):
    for press in presses:
        page.keyboard.press(press)


def test_a_file_is_edited_by_keyboard_checked_previewed_applied_and_found_in_history(page, area):
    keys(page, *["ArrowDown"] * 6, "End", "Enter")
    page.keyboard.type("extra:\ntype: OS::Heat::Nome")
    expect(area).to_have_value(re.compile("resources:\n  extra:\n    type: OS::Heat::Nome\n  token:"))
    expect(page.locator("#problems")).to_contain_text("Did you mean OS::Heat::None?")
    expect(page.locator(".paint .error .number")).to_have_text("9")
    expect(page.locator(".paint .call")).to_have_text("get_param")
    expect_accessible(page)

    keys(page, "Control+Home", "F8")
    expect(page.locator("#caret")).to_contain_text("Line 9,")
    keys(page, "Shift+Tab")
    expect(area).to_have_value(re.compile("\n  type: OS::Heat::Nome"))
    keys(page, "Control+z", "End", "Backspace", "Backspace", "n", "e", "Escape", "Tab")
    expect(area).not_to_be_focused()
    area.fill(area.input_value().replace("length: 8", "length: 9"))
    keys(page, "Control+Enter")

    expect(node(page, "extra")).to_contain_class("style-add")
    expect(node(page, "token")).to_contain_class("style-replace")
    expect(page.locator(".losses")).to_contain_text("token replaced, as length changes")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download patch").click()
    assert "+      length: 9\n" in download.value.path().read_text()
    expect_accessible(page)
    expect_to_fit_a_phone(page)
    page.get_by_role("button", name="Apply, and destroy 1 resource").click()
    expect(page.locator("#summary")).to_contain_text("UPDATE_COMPLETE")

    page.get_by_role("link", name="History").click()
    expect(page.locator(".diff .removed")).to_have_text("- length: 8")
    expect_accessible(page)
    page.go_back()
    page.get_by_role("button", name="Check").click()
    expect(page.locator("#summary")).to_contain_text("CHECK_COMPLETE")
    page.get_by_role("link", name="Delete").click()
    expect(page.locator(".losses li")).to_have_text(["token its data is lost", "extra"])
    expect_accessible(page)


def test_a_secret_is_deleted_whole_and_shown_only_when_revealed(page, area):
    assert "x9.q" not in page.content()
    keys(page, *["ArrowDown"] * 5, "End", "Backspace")
    expect(area).to_have_value(MAIN.replace("x9.q", ""))
    keys(page, "Control+z")
    page.get_by_role("link", name="Reveal secrets").click()
    expect(area).to_have_value(MAIN)
    page.reload()
    expect(area).to_have_value(re.compile("default: .hidden "))
    expect_to_fit_a_phone(page)


def test_a_draft_outlasts_a_lost_connection_and_a_reload(page, area):
    page.route("**/edit/save/", lambda route: route.abort())
    page.on("dialog", lambda dialog: dialog.accept())
    page.keyboard.type("# typed offline\n")
    expect(page.get_by_role("alert").filter(visible=True)).to_contain_text("The server is not answering")
    page.reload()
    expect(area).to_have_value(re.compile("^# typed offline\nheat"))
    page.unroute("**/edit/save/")
    expect(page.locator("#saving")).to_have_text("Draft saved: 1 change")
    assert set(page.errors) == {"Failed to load resource: net::ERR_FAILED"}
    page.errors.clear()

    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator(".editor textarea")).to_have_value(area.input_value())
    other.close()
    page.get_by_text("Discard", exact=True).click()
    page.get_by_role("button", name="Discard the whole draft").click()
    expect(area).to_have_value(re.compile("^heat"))
    follow(page.get_by_role("button", name="Undo"))
    expect(area).to_have_value(re.compile("^# typed offline\nheat"))


def test_a_draft_outlasts_the_end_of_the_sign_in_and_of_its_stack(page, site, area):
    cookies, name = page.context.cookies(), page.locator(".trail a").inner_text()
    page.context.clear_cookies(name=re.compile("session"))
    page.keyboard.type("# signed out\n")
    expect(page.locator("#unsaved")).to_contain_text("Your sign-in has ended")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download what I typed").click()
    assert download.value.path().read_text() == area.input_value()
    editor = page.url
    follow(page.get_by_role("button", name="Sign in again"))
    expect(page).to_have_url(re.compile("/sign-in/"))
    page.context.add_cookies(cookies)
    page.goto(editor)
    expect(page.locator("#saving")).to_have_text("Draft saved: 1 change")

    key = editor.split("/")[4]
    assert site.api("DELETE", f"/stacks/{name}/{key}").ok
    wait_for(site, key, "DELETE_COMPLETE")
    page.keyboard.type("# deleted\n")
    expect(page.locator("#deleted")).to_be_visible()
    expect(page.locator("#saving")).to_have_text("Draft saved: 1 change")
    follow(page.get_by_role("link", name="Take it as a patch"))
    expect(page.locator(".diff .added")).to_have_text(["+ # deleted", "+ # signed out"])


def test_a_rolled_back_change_is_mended_and_its_patch_starts_where_the_user_chooses(page, site):
    name, script = f"mended-{uuid4().hex[:8]}", {"notes.txt": "kept\n"}
    key = start(site, name, MAIN, template_name="main.yaml", files=script, disable_rollback=False)
    wait_for(site, name, "CREATE_COMPLETE")
    area = page.get_by_role("textbox", name="main.yaml")
    failing = "resources:\n  bad: {type: OS::Heat::TestResource, properties: {fail: true}}\n"
    page.goto(f"/stacks/{key}/edit/")
    area.fill(area.input_value().replace("resources:\n", failing))
    follow(page.get_by_role("link", name="Preview"))
    follow(page.get_by_role("button", name="Apply"))
    expect(page.locator("#summary")).to_contain_text("ROLLBACK_COMPLETE")
    follow(page.locator("#summary").get_by_role("link", name="Edit", exact=True))
    expect(area).not_to_have_value(re.compile("bad:"))
    page.goto(f"/stacks/{key}/")
    follow(page.get_by_role("link", name="Fix it here"))
    follow(page.get_by_role("link", name="notes.txt"))
    page.keyboard.type("just typed ")
    follow(page.get_by_role("button", name="Remove file"))
    expect_accessible(page)
    follow(page.get_by_role("button", name="Undo"))
    expect(page.get_by_role("textbox", name="notes.txt")).to_have_value("just typed kept\n")
    follow(page.locator(".sources").get_by_role("link", name="main.yaml"))
    area.fill(area.input_value().replace("fail: true", "fail: false"))
    follow(page.get_by_role("link", name="Preview"))

    def patch():
        with page.expect_download() as download:
            page.get_by_role("button", name="Download patch").click()
        return download.value.path().read_text()

    assert "fail: true" not in patch()
    page.get_by_text("Start from other files").click()
    follow(page.get_by_role("link", name="Those applied by"))
    assert re.search("^-.*fail: true", patch(), re.MULTILINE)


def test_a_draft_follows_a_teammate_s_rename_outlasts_a_check_and_sheds_a_change_that_is_rolled_back(
    page, site
):
    name, notes = f"renamed-{uuid4().hex[:8]}", "first\nsecond\nthird\n"
    key = start(site, name, MAIN, files={"notes.txt": notes})
    wait_for(site, name, "CREATE_COMPLETE")
    page.goto(f"/stacks/{key}/edit/?file=notes.txt")
    page.get_by_role("textbox", name="notes.txt").fill(f"{notes}mine\n")
    expect(page.locator("#saving")).to_have_text("Draft saved: 1 change")
    assert site.api("PUT", f"/stacks/{name}/{key}", json={"template": MAIN, "files": {"log.txt": notes}}).ok
    wait_for(site, name, "UPDATE_COMPLETE")
    follow(page.get_by_role("link", name="Preview"))
    follow(page.get_by_role("button", name="Merge it into my draft"))
    expect(page.get_by_text("Your edit of notes.txt is now in log.txt")).to_be_visible()
    expect(page.locator(".diff .added")).to_have_text(["+ mine"])

    path, slow = (
        f"/stacks/{name}/{key}",
        "  slow: {type: OS::Heat::SoftwareDeployment, properties: {server: far}}",
    )
    waiting = MAIN.replace("resources:", f"resources:\n{slow}")
    assert site.api("PUT", path, json={"template": waiting, "files": {"log.txt": notes}}).ok
    page.reload()
    follow(page.get_by_role("button", name="Merge it into my draft"))
    site.api("POST", f"{path}/actions", json={"cancel_update": None}).raise_for_status()
    wait_for(site, name, "ROLLBACK_COMPLETE")
    page.reload()
    expect(page.get_by_role("button", name="Keep it in my draft")).to_be_visible()
    follow(page.get_by_role("button", name="Take it out of my draft"))
    expect(page.locator(".diff .added")).to_have_text(["+ mine"])
    site.api("POST", f"{path}/actions", json={"check": None}).raise_for_status()
    wait_for(site, name, "CHECK_COMPLETE")
    follow(page.get_by_role("button", name="Apply"))
    expect(page.locator("#summary")).to_contain_text("UPDATE_COMPLETE")
    assert site.api("GET", f"{path}/files").json() == {"log.txt": f"{notes}mine\n"}


def test_every_function_is_coloured_as_a_call_and_no_other_key_is(page, area):
    area.fill(f"list_of_mine: {{{', '.join(f'{name}: x' for name in FUNCTIONS)}}}")
    expect(page.locator("[data-functions] .call")).to_have_text(list(FUNCTIONS))


def test_the_editor_completes_explains_and_fixes(page, area):
    offers, card = page.get_by_role("listbox", name="Suggestions"), page.locator(".explanation")
    keys(page, *["ArrowDown"] * 10, "End", "Enter")
    page.keyboard.type("sa")
    expect(offers.get_by_role("option", selected=True)).to_contain_text("salt")
    expect_accessible(page)
    keys(page, "Tab", "Control+Space")
    offers.get_by_role("option", name="get_param").click()
    expect(offers.get_by_role("option", selected=True)).to_contain_text("pin")
    keys(page, "ArrowDown", "ArrowUp", "Enter")
    expect(area).to_have_value(re.compile("length: 8\n      salt: {get_param: pin}\noutputs"))

    keys(page, "Control+i")
    expect(card).to_contain_text("parameter pin: string, hidden")
    expect(card.locator("pre")).to_have_text("******")
    keys(page, "Escape")
    expect(card).to_be_hidden()
    word = page.locator(".paint .key", has_text="length").bounding_box()
    page.mouse.move(word["x"] + 20, word["y"] + 8)
    expect(card).to_contain_text("property length: integer")
    expect_accessible(page)

    before = area.input_value()
    area.fill(before.replace("length", "lenght").replace("RandomString", "RandomStrin"))
    page.get_by_role("button", name="Change OS::Heat::RandomStrin to OS::Heat::RandomString").click()
    expect(page.locator("#problems")).to_contain_text("Change lenght to length")
    keys(page, "F8", "Control+.")
    expect(offers).to_contain_text("Change lenght to length")
    keys(page, "Enter")
    expect(area).to_have_value(before)
    expect(page.locator("#problems")).to_contain_text("No problems")
    keys(page, "Control+z")
    expect(area).to_have_value(before.replace("length", "lenght"))
