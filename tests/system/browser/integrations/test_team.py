"""A site that has an OpenID Connect provider, and a host for webhooks."""

import re

import pytest
from playwright.sync_api import expect

from tests.cli.support import Site
from tests.support import PATIENCE, hot, resource
from tests.system.browser.support import expect_accessible, expect_to_fit_a_phone, follow, start
from tests.web.integrations.provider import CLIENT_ID, CLIENT_SECRET, providing
from tests.webhooks.support import CREDENTIAL, receiving


@pytest.fixture(scope="module")
def receiver():
    with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def team(chromium, tmp_path_factory, receiver):
    """The running site, and its owner's cookies."""
    with providing() as issuer:
        site = Site(
            tmp_path_factory.mktemp("team"),
            ORCHWEB_OIDC_ISSUER=issuer,
            ORCHWEB_OIDC_CLIENT_ID=CLIENT_ID,
            ORCHWEB_OIDC_CLIENT_SECRET=CLIENT_SECRET,
            ORCHWEB_OIDC_NAME="Acme ID",
            ORCHWEB_WEBHOOK_HOSTS=receiver.host,
        )
        with site.serving(), chromium.new_context() as context:
            context.request.get(site.link)
            yield site, context.storage_state()


@pytest.fixture
def owner(team, watched_page):
    site, cookies = team
    with watched_page(site, storage_state=cookies) as page:
        yield page


@pytest.fixture
def newcomer(team, chromium):
    with chromium.new_context(base_url=team[0].url) as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


def test_a_newcomer_signs_in_at_the_provider_and_waits_to_be_added(owner, newcomer):
    newcomer.goto("/tokens/")
    expect_accessible(newcomer)
    follow(newcomer.get_by_role("link", name="Sign in with Acme ID"))
    newcomer.get_by_label("Subject").fill("admin")
    follow(newcomer.get_by_role("button", name="Go on"))
    follow(newcomer.get_by_role("button", name="Cancel"))
    expect(newcomer.get_by_role("alert")).to_have_text("Acme ID refused the sign-in. It said: access denied.")
    expect_accessible(newcomer)

    follow(newcomer.get_by_role("link", name="Try again"))
    follow(newcomer.get_by_role("button", name="Authorize"))
    expect(newcomer).to_have_url("/tokens/")
    expect(newcomer.get_by_text("Ask an administrator to add user to one.")).to_be_visible()

    owner.goto("/members/")
    owner.get_by_label("User name").fill("user")
    follow(owner.get_by_role("button", name="Add", exact=True))
    newcomer.reload()
    expect(newcomer.get_by_role("heading", name="Make a token")).to_be_visible()

    owner.get_by_label("User name").fill("user")
    owner.get_by_label("Role", exact=True).select_option("admin")
    follow(owner.get_by_role("button", name="Add", exact=True))
    expect(owner.get_by_role("alert")).to_contain_text("user is here already, as member.")
    assert "400" in owner.errors.pop()
    follow(owner.get_by_role("link", name="Remove user"))
    follow(owner.get_by_role("button", name="Remove user"))
    expect(owner.get_by_role("alert")).to_contain_text("Removed user from default")


def test_a_webhook_is_added_tested_told_of_a_failure_and_removed(team, owner, receiver):
    page = owner
    page.goto("/")
    page.locator(".menu summary").click()
    follow(page.get_by_role("link", name="Webhooks"))
    page.get_by_label("Name").fill("chat")
    page.get_by_label("URL").fill(receiver.url)
    follow(page.get_by_role("button", name="Add the webhook"))
    secret = page.locator(".exports").inner_text()
    expect_accessible(page)
    expect_to_fit_a_phone(page)
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("was added already")
    assert [word for word in (secret, CREDENTIAL) if word in page.content()] == []

    follow(page.get_by_role("button", name="Send a test to chat"))
    deliveries = page.locator("#deliveries > li")
    expect(deliveries).to_contain_text(["The answer was 204 No Content."])
    start(team[0], "shop", hot({"bad": resource("TestResource", fail=True)}))
    expect(deliveries).to_contain_text([re.compile("shop CREATE_FAILED.*delivered", re.DOTALL), "A test"])
    deliveries.first.get_by_text("Body").click()
    expect(deliveries.first.locator("pre")).to_contain_text('"resource": "bad"')
    expect_accessible(page)
    expect_to_fit_a_phone(page)

    follow(page.get_by_role("link", name="Remove chat"))
    follow(page.get_by_role("button", name="Remove the webhook"))
    expect(page.get_by_text("There are none.")).to_be_visible()

    test, failure = (request.verified(secret) for request in receiver.received)
    assert test["type"] == "webhook.test"
    page.goto(failure["data"]["url"])
    expect(page.get_by_role("heading", name=failure["data"]["cause"]["message"])).to_be_visible()
