import pytest
from msgspec.structs import fields

from orchweb.hot.codes import CATALOGUE
from orchweb.hot.codes_page import examples, page
from orchweb.hot.limits import Limits, variable
from tests import CHECKOUT
from tests.hot.support import codes

DOCS = CHECKOUT / "docs"
EXAMPLES = examples()


def codes_of(example, without):
    files = {
        name: "\n".join(line[1:] for line in diff.splitlines() if not line.startswith(without))
        for name, diff in example.files.items()
    }
    main, environment = files.pop("main.yaml"), files.pop("env.yaml", "")
    return codes(main, environment, files=files, deploying=example.deploying)


def test_every_code_has_an_example_in_examples_yaml():
    assert EXAMPLES.keys() == CATALOGUE.keys()


def test_the_page_of_codes_is_current():
    assert (DOCS / "codes.md").read_text() == page(), "Run: python -m orchweb.hot.codes_page > docs/codes.md"


@pytest.mark.parametrize("code", [code for code, example in EXAMPLES.items() if not example.situation])
def test_an_example_draws_its_code_and_its_fix_draws_nothing(code):
    assert codes_of(EXAMPLES[code], without="+") == [code]
    assert codes_of(EXAMPLES[code], without="-") == []


@pytest.mark.parametrize("limit", fields(Limits), ids=lambda limit: limit.name)
def test_every_limit_is_documented_with_its_default(limit):
    assert f"| `{variable(limit.name)}` | {limit.default:,.0f} " in (DOCS / "settings.md").read_text()
