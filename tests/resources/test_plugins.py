"""The example in docs/extending.md, installed as a distribution on the path."""
# ruff: noqa: F811

from pathlib import Path

import pytest

from orchweb.resources.catalogue import all_types
from tests.resources.plugin_site import SOURCE, TEMPLATE, site  # noqa: F401
from tests.resources.support import diagnostics
from tests.support import hot, resource


def test_the_example_is_created_updated_checked_and_deleted(site, stacks):
    site.install()
    stack = stacks.create(TEMPLATE)
    note = Path(stacks.outputs(stack)["path"])
    assert note.read_text() == "hello"
    stacks.update(stack, TEMPLATE.replace("hello", "goodbye"))
    assert note.read_text() == "goodbye"
    assert stacks.do("check", stack).state == "CHECK_COMPLETE"
    stacks.do("delete", stack)
    assert not note.exists()


def test_the_example_is_listed_and_validated(site):
    site.install()
    assert "Acme::Notes::Note" in all_types()
    assert [diagnostic.hint for diagnostic in diagnostics(TEMPLATE.replace("text:", "test:"))] == [
        "Did you mean text?"
    ]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("import no_such_module", "package acme_notes raised ModuleNotFoundError"),
        ("def (", "raised SyntaxError"),
        ("", "raised AttributeError"),
        ("class Note: pass", "is not a ResourceType"),
        (SOURCE.replace("Notes::Note", "Other"), "does not have the name of its entry point"),
        (SOURCE + "    properties = {'text': 'string'}", "not a map of Property"),
        (
            SOURCE + "    def plan(self, resource, site): yield 1 / 0",
            "plan of Acme::Notes::Note, with ZeroDivision",
        ),
    ],
    ids=["import", "syntax", "no class", "base", "name", "schema", "plan"],
)
def test_a_broken_package_is_one_located_error_and_spoils_no_other_type(site, source, complaint):
    site.install(source)
    [error] = diagnostics(TEMPLATE)
    assert (error.code, error.resource) == ("broken-plugin", "note")
    assert complaint in error.message
    assert [diagnostic.code for diagnostic in diagnostics(hot({"typo": resource("Nome")}))] == [
        "unknown-type"
    ]


def test_a_step_that_raises_is_blamed_on_its_package(site, stacks):
    site.install(SOURCE + "    def update(self, resource, context): raise KeyError")
    [error] = stacks.report(stacks.create(TEMPLATE)).diagnostics
    assert error.message.startswith("The package acme_notes went wrong")


def test_two_packages_cannot_provide_one_type(site):
    site.install()
    site.install(name="acme_rival")
    assert "more than one package" in diagnostics(TEMPLATE)[0].message


def test_a_package_cannot_replace_a_built_in_type(site):
    site.install(points={"OS::Heat::None": "acme_notes:Note"})
    assert diagnostics(hot({"nothing": resource("None")})) == []


@pytest.mark.parametrize("way", ["delete", "update"])
def test_a_resource_whose_package_is_gone_is_kept_until_the_package_is_back(site, stacks, way):
    site.install()
    stack = stacks.create(TEMPLATE)
    note = Path(stacks.outputs(stack)["path"])
    site.remove()
    stacks.do("delete", stack) if way == "delete" else stacks.update(stack, hot())
    [error] = stacks.report(stack).diagnostics
    assert (stack.status, error.code, error.resource) == ("FAILED", "broken-plugin", "note")
    assert "no longer installed" in error.message

    site.install()
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert not note.exists()


def test_a_stack_whose_package_is_gone_can_be_abandoned(site, stacks):
    site.install()
    stack = stacks.create(TEMPLATE)
    site.remove()
    assert stacks.do("abandon", stack).state == "DELETE_COMPLETE"
