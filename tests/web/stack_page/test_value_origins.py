import json

import pytest

from orchweb.accounts.models import Role
from orchweb.hot.secrets import Secrets
from orchweb.web.display.values import ValueFormatter, format_value
from tests.support import hot, resource
from tests.web.support import client_of

CHILD = hot(
    {"box": resource("Value", value={"size": {"get_param": "size"}, "key": {"get_param": "key"}})},
    parameters={"size": {"type": "number", "default": 1}, "key": {"type": "string", "hidden": True}},
)


@pytest.fixture
def stack(stacks):
    main = hot(
        {"child": resource("child.yaml"), "nothing": resource("None")},
        {"void": {"get_attr": ["nothing", "x"]}},
    )
    return stacks.create(
        main, {"child.yaml": CHILD}, {"parameter_defaults": {"size": 7, "key": "open-sesame"}}
    )


def test_a_nested_key_leads_to_its_environment_line_and_what_lost(stack, panel):
    text = panel(stack, "child.box", value="child.box.properties.value.size")
    for expected in (
        "get_param size",
        "env.yaml:2",
        "size: 7",
        "overrides",
        "1 child.yaml:5",
        "Change it here",
    ):
        assert expected in text


def test_a_null_says_where_it_first_appeared(stack, panel):
    assert "A null first appears at nothing.x" in panel(stack, value="outputs.void")


def test_a_secret_stays_masked_along_the_way(stack, member, panel, join):
    path, reader = "child.box.properties.value.key", client_of(join(member.project, Role.READER))
    assert "open-sesame" in panel(stack, value=path, reveal=1)
    assert "open-sesame" not in panel(stack, value=path) + panel(stack, None, reader, value=path, reveal=1)


def test_a_value_that_is_not_there_is_explained(stack, panel):
    assert "void" in panel(stack, value="outputs.viod").partition("viod")[2]


@pytest.mark.parametrize(
    "value", [{"a": [1, {"b": None}], "c": {}}, {"long": ["x" * 60, [], [["é"]]]}], ids=json.dumps
)
def test_links_do_not_change_how_a_value_is_spelled(value):
    entry = ValueFormatter(Secrets(), False).entry("v", value, "outputs")
    assert "".join(text for text, _ in entry.pieces) == format_value(value)


def test_each_key_and_item_has_its_path():
    entry = ValueFormatter(Secrets(), False).entry("v", {"a": [1, {"b": 2}]}, "outputs")
    assert [path for _, path in entry.pieces if path] == ["outputs.v.a", "outputs.v.a.0", "outputs.v.a.1.b"]


def test_a_secret_is_masked_as_a_key_and_as_a_number():
    entry = ValueFormatter(Secrets({"open-sesame", "1234567"}), False).entry(
        "v", {"open-sesame": 1234567}, "outputs"
    )
    assert "".join(text for text, _ in entry.pieces) == '{"******": "******"}'
    assert "sesame" not in str(entry)
