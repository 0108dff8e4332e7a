from orchweb.resources import docs_page
from tests import CHECKOUT

PAGE = CHECKOUT / "docs" / "types.md"


def test_the_page_of_types_is_current():
    assert PAGE.read_text() == docs_page.page(), "Run: python -m orchweb.resources.docs_page > docs/types.md"
