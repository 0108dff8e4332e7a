import shutil

from axe_playwright_python.base import AXE_SCRIPT

from tests.support import eventually

_DISABLED_FEATURES = [
    # Each window would load two pages for its address bar, which costs more CPU than most tests do.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
    # This list replaces Playwright's, so it repeats those that use the network or upset its driving.
    "AimEnabled",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PaintHolding",
    "PreconnectToSearch",
]
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
"""They keep it from making requests of its own."""
TEXT_HEIGHT = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
_COLOUR_RULES = ["color-contrast", "link-in-text-block"]
"""A theme changes nothing but colours, so the other rules are run in one theme only."""
_SERIOUS_VIOLATIONS = """async (options) => {
  const { violations } = await axe.run({ resultTypes: ["violations"], ...options });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def follow(control):
    """Click what leads to another page, and wait for its scripts: a key or a click before them is lost."""
    with control.page.expect_navigation():
        control.click()


def launch(page, example):
    page.goto("/")
    follow(page.get_by_role("button", name=f"Launch {example}"))


def start(site, name, template, **fields):
    """Create a stack by the API, and return its id."""
    response = site.api("POST", "/stacks", json={"stack_name": name, "template": template, **fields})
    assert response.ok, response.text
    return response.json()["stack"]["id"]


def wait_for(site, name, state):
    eventually(lambda: site.api("GET", f"/stacks/{name}").json()["stack"]["stack_status"] == state)


def first_of(held, page):
    """The first request that a route has held. Playwright hands one over only while it is being called."""
    return eventually(lambda: page.wait_for_timeout(1) or held)[0]


def skip_to_the_next_try(page):
    """Fire the timer of a poll or a retry now. It needs `page.clock.install()` before the page is loaded."""
    page.clock.fast_forward(10_000)


def node(page, address):
    """In the graph or in the tree."""
    return page.locator(f'[data-address="{address}"]')


def select(page, address):
    node(page, address).locator("> .face .name").click()


def expect_accessible(page):
    """Axe finds nothing serious on the page as it stands, in either theme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    found = []
    for theme, options in (("dark", {"runOnly": _COLOUR_RULES}), ("light", {})):
        page.emulate_media(color_scheme=theme)
        found += (f"{theme}: {violation}" for violation in page.evaluate(_SERIOUS_VIOLATIONS, options))
    assert not found, "\n".join(found)


def expect_to_fit_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.set_viewport_size(size)
