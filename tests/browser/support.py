import shutil

from axe_playwright_python.sync_playwright import Axe

CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
"""They keep it from making requests of its own."""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(page, example):
    page.get_by_role("button", name=f"Launch {example}").click()


def node(page, address):
    """In the graph or in the tree."""
    return page.locator(f'[data-address="{address}"]')


def select(page, address):
    node(page, address).locator("> .face .name").click()


def expect_accessible(page):
    """Axe finds nothing serious on the page as it stands, in either theme."""
    found = []
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        found += (
            f"{theme}: {violation['id']} at {node['target']}: {node['failureSummary']}"
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        )
    assert not found, "\n".join(found)


def expect_to_fit_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.set_viewport_size(size)
