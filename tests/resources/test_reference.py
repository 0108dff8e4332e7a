from pathlib import Path

from orchweb.resources import reference

PAGE = Path(__file__).parents[2] / "docs" / "types.md"


def test_the_page_of_types_is_current():
    assert PAGE.read_text() == reference.page(), "Run: python -m orchweb.resources.reference > docs/types.md"
