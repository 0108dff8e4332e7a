"""The links in the docs lead somewhere, and the files and settings that they name exist."""

import re

import pytest

from tests import CHECKOUT

ROOT = CHECKOUT
PAGES = [
    *(ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md")),
    *sorted(ROOT.glob("docs/*.md")),
]
PACKAGES = [path.parent.name for path in ROOT.glob("orchweb/*/__init__.py")]
FOLDERS = ["orchweb", "tests", "benchmarks", "docs", "deploy", "static", "templates", ".ci"]
ADDED_BY_AN_EXAMPLE = {"orchweb/resources/heat/greeting.py"}

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return {((page.parent / name).resolve() if name else page, anchor) for name, anchor in found}


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    headings = {target: anchors(target) for target in PAGES}
    assert not [
        (target.name, anchor)
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in headings[target])
    ]


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert set(others) <= {target for target, _ in links(readme)}


@every_page
def test_named_source_paths_exist(page):
    """A path starts at the top of the checkout, or at one of orchweb's packages."""
    paths = re.findall(r"`([\w.]+/[\w./-]*)[` ]", prose(page))
    named = {path for path in paths if path.split("/")[0] in FOLDERS + PACKAGES} - ADDED_BY_AN_EXAMPLE
    assert not [
        path for path in named if not (ROOT / path).exists() and not (ROOT / "orchweb" / path).exists()
    ]


def test_the_settings_page_lists_the_settings_that_the_code_names():
    """The names of limits are computed, so they are left out."""
    setting = re.compile(r"\bORCHWEB_(?!MAX_|SCRIPT_)[A-Z_]+")
    in_code = {name for path in ROOT.glob("orchweb/**/*.py") for name in setting.findall(path.read_text())}
    assert set(setting.findall((ROOT / "docs/settings.md").read_text())) == in_code
