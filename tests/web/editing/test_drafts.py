"""A draft through rollbacks, merges, its own buttons and the delete of its stack."""

import html
import re

import pytest
from django.db import connection

from orchweb.engine.blueprint.model import Blueprint
from orchweb.stacks import operations
from orchweb.stacks.operations import Options
from orchweb.web.editing import drafts
from orchweb.web.editing.line_merging import marked_lines
from orchweb.web.editing.merging import Merge
from orchweb.web.editing.versions import Version
from tests.support import Stacks, blueprint, hot, resource
from tests.web.editing.support import Tab, apply, press, preview, problems
from tests.web.support import text_of, url_of

MAIN = hot({"part": resource("part.yaml")}, {"said": "hello"}, description="plain")
PART = hot({"a": resource("None"), "b": resource("None")}, {"told": "old"})
FAILING = MAIN.replace(
    "resources:\n", "resources:\n  bad: {type: OS::Heat::TestResource, properties: {fail: true}}\n"
)
WAITING = MAIN.replace(
    "resources:\n", "resources:\n  slow: {type: OS::Heat::SoftwareDeployment, properties: {server: far}}\n"
)
FILES = {"part.yaml": PART}
FAILED = {"from": "failed"}


@pytest.fixture
def stack(stacks):
    return stacks.create(MAIN, FILES, options=Options(disable_rollback=False))


@pytest.fixture
def teammate(join, member):
    return Stacks(join(member.project))


@pytest.fixture
def deployed(client, stacks):
    def deployed(stack):
        assert apply(client, stack).status_code == 302
        assert stacks.wait(stack).state == "UPDATE_COMPLETE"
        return stack.revision.load().files

    return deployed


def test_a_draft_is_untouched_by_a_rollback_a_check_and_a_suspension(client, stack, teammate):
    Tab(client, stack).replace("hello", "mine")
    assert teammate.update(stack, FAILING, FILES).state == "ROLLBACK_COMPLETE"
    for operation in ("check", "suspend", "resume"):
        teammate.do(operation, stack)
    previewed = preview(client, stack)
    teammate.do("check", stack)
    assert apply(client, stack, previewed).status_code == 302
    assert teammate.wait(stack).revision.text_of("main.yaml") == MAIN.replace("hello", "mine")


def test_a_merge_holds_no_lock_and_keeps_what_another_tab_saves_meanwhile(
    client, stack, teammate, monkeypatch
):
    Tab(client, stack).replace("hello", "mine")
    other_tab, was_locked = Tab(client, stack, "part.yaml"), []
    teammate.update(stack, MAIN.replace("plain", "theirs"), FILES)

    def merge(*versions):
        was_locked.append(connection.in_atomic_block)
        if len(was_locked) == 1:
            other_tab.replace("old", "meanwhile")
        return Merge(*versions)

    monkeypatch.setattr(drafts, "Merge", merge)
    press(client, stack, "merge")

    assert was_locked == [False, False]
    assert Tab(client, stack).text == MAIN.replace("plain", "theirs").replace("hello", "mine")
    assert Tab(client, stack, "part.yaml").text == PART.replace("old", "meanwhile")


@pytest.mark.slow
@pytest.mark.parametrize(("answer", "main"), [("take-out", MAIN), ("keep", WAITING)], ids=["out", "kept"])
def test_a_merged_change_that_is_then_cancelled_is_kept_or_taken_out(
    client, stack, teammate, no_grace, answer, main
):
    Tab(client, stack).replace("hello", "mine")
    operations.update(teammate.member, stack, blueprint(WAITING, FILES))
    press(client, stack, "merge")
    teammate.do("cancel", stack, rollback=True)
    name = teammate.member.user.username
    assert f"a change by {name}, which has since been rolled back" in text_of(preview(client, stack))
    assert 'id="apply"' in press(client, stack, answer).text
    assert Tab(client, stack).text == main.replace("hello", "mine")


def test_edit_starts_from_what_is_running_and_fix_it_here_from_what_failed(client, stacks, stack, deployed):
    renamed = Blueprint({"root.yaml": FAILING, "part.yaml": PART + "# tried\n"}, "root.yaml")
    stacks.update(stack, renamed)
    stacks.do("check", stack)
    link = html.unescape(re.search(r'href="([^"]*)">Fix it here', client.get(url_of(stack)).text)[1])
    assert "You are editing the version that failed" in (page := client.get(link)).text
    assert 'href="?file=part.yaml&amp;from=failed"' in page.text
    assert (Tab(client, stack).text, "last run" in problems(client, stack)) == (MAIN, False)

    Tab(client, stack, "root.yaml", **FAILED).replace("fail: true", "fail: false")
    assert "last run" in problems(client, stack)
    assert "+ # tried" in text_of(preview(client, stack))
    stacks.update(stack, MAIN.replace("hello", "later"), FILES)
    press(client, stack, "merge")
    mended = FAILING.replace("true", "false").replace("hello", "later")
    assert deployed(stack) == {"root.yaml": mended, "part.yaml": PART + "# tried\n"}


def test_a_draft_takes_the_failed_change_in_and_out_again(client, stacks, stack, deployed):
    Tab(client, stack).replace("hello", "mine")
    stacks.update(stack, FAILING, FILES)
    assert "does not have the change that failed" in Tab(client, stack, **FAILED).page.text
    press(client, stack, "bring-in")
    assert Tab(client, stack).text == FAILING.replace("hello", "mine")
    press(client, stack, "take-out")
    assert deployed(stack) == {"main.yaml": MAIN.replace("hello", "mine"), **FILES}


def test_an_edit_follows_its_file_to_a_new_name(client, stack, teammate, deployed):
    Tab(client, stack, "part.yaml").replace("old", "mine")
    main, part = MAIN.replace("part.yaml", "lib/piece.yaml"), f"# moved\n{PART}"
    teammate.update(stack, main, {"lib/piece.yaml": part})
    assert "Your edit of part.yaml is now in lib/piece.yaml" in text_of(press(client, stack, "merge"))
    assert deployed(stack) == {"main.yaml": main, "lib/piece.yaml": part.replace("old", "mine")}


def test_an_edit_of_a_dropped_file_is_a_conflict_that_shows_no_secret(client, stacks, teammate):
    main = hot(parameters={"key": {"type": "string", "hidden": True, "default": ""}})
    stack = stacks.create(main, env="parameters:\n  key: q1x\n")
    Tab(client, stack, "env.yaml").replace("parameters:", "# mine\nparameters:")
    teammate.update(stack, main)
    pages = [press(client, stack, "merge"), preview(client, stack)]
    assert "You changed this file, and the stack no longer uses it" in problems(client, stack)
    assert [("# mine" in page.text, "q1x" in page.text) for page in pages] == [(True, False)] * 2
    assert 'id="apply"' not in pages[1].text


def merged(mine, theirs, **ancestor):
    versions = ({"main.yaml": MAIN, **FILES, **ancestor} | changes for changes in ({}, mine, theirs))
    present = ({name: text for name, text in files.items() if text is not None} for files in versions)
    return Merge(*(Version(Blueprint(files, "main.yaml")) for files in present)).files


EDITED = {"part.yaml": PART.replace("old", "edited")}
REFERS_ANEW = {"main.yaml": MAIN.replace("part.yaml", "new.yaml")}


@pytest.mark.parametrize("by_me", [True, False])
@pytest.mark.parametrize(
    ("change", "home", "conflicts"),
    [
        ({"part.yaml": None, "new.yaml": PART}, "new.yaml", False),
        ({"new.yaml": PART}, "new.yaml", False),
        ({"part.yaml": None, "new.yaml": PART.replace("old", "other")}, "new.yaml", True),
        ({"part.yaml": None, "new.yaml": "all: different\n"}, "part.yaml", True),
        ({"part.yaml": None, "new.yaml": PART, "twin.yaml": PART}, "part.yaml", True),
        ({"part.yaml": None}, "part.yaml", True),
    ],
    ids=["renamed", "left unused", "same line", "rewritten", "ambiguous", "removed"],
)
def test_an_edit_follows_its_file_or_conflicts(change, home, conflicts, by_me):
    sides = (REFERS_ANEW | change, EDITED)
    text = merged(*sides if by_me else reversed(sides))[home]
    assert "edited" in text
    assert any(marked_lines(text)) == conflicts


def test_an_edit_does_not_follow_a_like_file_that_was_renamed():
    sibling = f"{PART}# sibling\n"
    theirs = {"part.yaml": None, "sibling.yaml": None, "new.yaml": sibling}
    files = merged(EDITED, theirs, **{"sibling.yaml": sibling})
    assert files["new.yaml"] == sibling
    assert any(marked_lines(files["part.yaml"]))


def test_parameters_and_environments_of_both_are_kept():
    def version(environments, **parameters):
        files = {name: f"parameter_defaults: {{{name[0]}: 1}}\n" for name in environments}
        return Version(Blueprint({"main.yaml": hot(), **files}, "main.yaml", environments, parameters))

    merge = Merge(
        version(["a", "b"], both=0, unset=0),
        version(["a", "b", "mine"], both=1, mine=1),
        version(["a2", "b"], both=2, unset=0, theirs=2),
    )
    assert merge.parameters == {"both": 1, "mine": 1, "theirs": 2}
    assert merge.environments == ["a2", "b", "mine"]
    assert merge.remarks == ["You both changed the parameter both. Your draft keeps your value."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("verb", "file"),
    [("remove", "part.yaml"), ("revert", "part.yaml"), ("remove", "new.yaml"), ("discard", "")],
)
def test_what_a_button_takes_away_is_undone_even_after_a_second_click(client, stack, verb, file):
    press(client, stack, "add", file="new.yaml", environment="on")
    Tab(client, stack, "part.yaml").replace("old", "mine")
    before = stack.drafts.get().contents
    for _ in range(2):
        assert 'value="undo"' in press(client, stack, verb, file=file).text
    assert [draft.contents for draft in stack.drafts.all()] != [before]
    for _ in range(2):
        assert 'value="undo"' not in press(client, stack, "undo").text
    assert stack.drafts.get().contents == before


def test_an_undo_never_overwrites_a_later_edit(client, stack):
    press(client, stack, "remove", file="part.yaml")
    Tab(client, stack).replace("hello", "later")
    press(client, stack, "undo")
    assert "later" in Tab(client, stack).text


def test_what_is_typed_after_the_stack_is_deleted_is_kept_and_can_be_taken_away(client, stack, teammate):
    tab = Tab(client, stack)
    teammate.do("delete", stack)
    assert tab.replace("hello", "mine").json()["deleted"]
    assert "mine" in Tab(client, stack).text
    assert f'href="{url_of(stack, "edit/")}">Your draft' in client.get(url_of(stack)).text
    assert "+    value: mine" in client.get(url_of(stack, "edit/patch/")).text
    assert "The stack has been deleted" in text_of(refused := preview(client, stack))
    assert 'id="apply"' not in refused.text
