"""The judge's cases are whole. Playing them needs the peer, and `make judge`."""

from functools import cache

from tests import CHECKOUT
from tests.system.judge import cases, coverage

documents = cache(cases.documents)


def test_every_property_of_every_cloud_type_is_tried_or_excused():
    assert coverage.unexcused(documents()) == []


def test_every_excuse_is_needed():
    gaps = list(coverage.gaps(documents()))
    excuses = coverage.excuses(documents())
    assert [
        pattern for pattern in excuses if not any(coverage.is_excused(gap, pattern) for gap in gaps)
    ] == []


def test_every_explanation_is_a_row_of_the_differences():
    lines = (CHECKOUT / "docs/differences.md").read_text().splitlines()
    rows = {line.split(" | ")[0].removeprefix("| ") for line in lines if line.startswith("| ")}
    every = documents() | {"outside": cases.read(cases.FOLDER.with_name("heat-templates.yaml"))}
    assert {found.row for pair in every.items() for found in cases.explanations_in(*pair)} - rows == set()


def test_every_explanation_has_a_case():
    names = [trial.name for pair in documents().items() for trial in cases.trials_in(*pair)]
    for explanation in (found for pair in documents().items() for found in cases.explanations_in(*pair)):
        assert any(cases.selects(explanation.case, name) for name in names), explanation
