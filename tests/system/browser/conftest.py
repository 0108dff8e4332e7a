"""Chromium, against a real `orchweb serve`."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.cli.support import Site
from tests.support import PATIENCE
from tests.system.browser.support import CHROMIUM_FLAGS, find_chromium


# Not for the session: while Playwright's event loop runs, Django refuses the queries of other tests.
@pytest.fixture(scope="package")
def chromium():
    # The headless shell is the same engine with no browser around it, and takes a third less time.
    if (path := shutil.which("chromium-headless-shell") or find_chromium()) is None:
        pytest.skip("Browser tests need Chromium on PATH.")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture(scope="package")
def signed_in(chromium, tmp_path_factory):
    """A running site, and the cookies that its link gave."""
    site = Site(
        tmp_path_factory.mktemp("site"), ORCHWEB_GRACE_SECONDS=str(PATIENCE), ORCHWEB_CLOUD_HOSTS="127.0.0.1"
    )
    with site.serving(), chromium.new_context() as context:
        context.request.get(site.link)
        yield site, context.storage_state()


@pytest.fixture(scope="package")
def site(signed_in):
    return signed_in[0]


@pytest.fixture
def watched_page(chromium):
    """A page on which an error, or a request to another origin, fails the test."""

    @contextmanager
    def watched_page(site, **options):
        errors, requests = [], []
        # With no GPU, the sign that spins while a stack runs would be repainted by the CPU.
        with chromium.new_context(
            base_url=site.url, viewport={"width": 1280, "height": 720}, reduced_motion="reduce", **options
        ) as context:
            context.set_default_timeout(PATIENCE * 1000)
            page = context.new_page()
            page.errors = errors
            context.on("console", lambda message: message.type == "error" and errors.append(message.text))
            context.on("weberror", lambda error: errors.append(str(error.error)))
            context.on("request", lambda request: requests.append(request.url))
            yield page
        assert errors == []
        assert [url for url in requests if not url.startswith(f"{site.url}/")] == []

    return watched_page


@pytest.fixture
def page(signed_in, watched_page):
    site, cookies = signed_in
    with watched_page(site, storage_state=cookies) as page:
        yield page
