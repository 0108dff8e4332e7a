from unittest.mock import Mock

import pytest

from orchweb.accounts.models import Role
from orchweb.web.editing import assistance
from orchweb.web.models import Draft
from tests.authoring.assist.support import CURSOR, SHOP
from tests.support import new_member
from tests.web.editing.support import Tab, problems
from tests.web.support import client_of, url_of


@pytest.fixture
def tab(client, stacks):
    files = {"parts/disk.yaml": SHOP["parts/disk.yaml"].replace("OS::Cinder::Volume", "OS::Heat::None")}
    return Tab(client, stacks.create(SHOP["main.yaml"], files, env=SHOP["env.yaml"]))


def ask(tab, asked, old, new, **fields):
    """As a browser sends it: with CRLF, and an offset in UTF-16."""
    assert old in tab.text
    text = f"# 🙂\n{tab.text.replace(old, new, 1)}"
    posted = {
        "asked": asked,
        "offset": text.index(CURSOR) + 1,
        "text": text.replace(CURSOR, "").replace("\n", "\r\n"),
    }
    answer = tab.client.post(url_of(tab.stack, "edit/assist/"), tab.fields | posted | fields).json()
    return answer, lambda found: text.replace(CURSOR, "")[found["start"] - 1 : found["end"] - 1]


def test_unsaved_text_is_completed_from_the_stacks_other_files(tab):
    answer, covered = ask(tab, "completions", "[disks, size]}}", "[spare, si¦")
    assert "size" in [item["name"] for item in answer["items"]]
    assert covered(answer) == "si"
    assert not Draft.objects.filter(stack=tab.stack).exists()


def test_a_hover_has_the_value_that_the_environment_gives(tab):
    answer, covered = ask(tab, "hover", "count: {get_param: count}", "count: {get_param: co¦unt}")
    assert answer["values"] == [{"caption": "Value", "text": "3"}]
    assert covered(answer) == "count"


@pytest.mark.parametrize(
    "marked", ["pass¦word: {type: string, hidden: true", "pass¦word: {type: string, hidden: no"]
)
def test_a_hover_shows_no_secret_even_if_the_text_no_longer_hides_it(tab, marked):
    answer, _ = ask(tab, "hover", "password: {type: string, hidden: true", marked)
    assert answer["values"] == [{"caption": "Value", "text": "******"}]


def test_a_fix_is_listed_with_its_problem_and_given_as_an_edit(tab):
    tab.replace("[disks, size]", "[disks, sise]")
    assert "Change sise to size" in problems(tab.client, tab.stack)
    answer, covered = ask(tab, "fixes", "  total", "¦  total")
    assert [(covered(fix), fix["text"]) for fix in answer["items"]] == [("sise", "size")]
    assert ask(tab, "fixes", "  first", "¦  first")[0] == {"items": []}


def test_only_a_writer_may_ask_and_only_about_the_stacks_files(tab):
    assert ask(tab, "hover", "count", "co¦unt", file="/etc/hostname")[0] == {}
    url, posted = url_of(tab.stack, "edit/assist/"), tab.fields | {"asked": "hover", "offset": "1"}
    assert tab.client.post(url, posted | {"offset": "-1"}).status_code == 400
    assert client_of(new_member(tab.stack.project, Role.READER)).post(url, posted).status_code == 403


def test_another_projects_user_learns_nothing(tab):
    posted = tab.fields | {"asked": "hover", "offset": tab.text.index("count: {type"), "text": tab.text}
    assert client_of(new_member()).post(url_of(tab.stack, "edit/assist/"), posted).status_code == 404


def test_a_text_is_validated_once_however_many_names_are_asked_about(tab, monkeypatch):
    validate = Mock(wraps=assistance.validate)
    monkeypatch.setattr(assistance, "validate", validate)

    def value(old, new):
        return ask(tab, "hover", old, new)[0]["values"][0]["text"]

    tab.text += f"# {tab.stack.pk}\n"  # No other test has had this text validated.
    assert value("[sizes, large]", "[si¦zes, large]") == "9"
    assert value("[sizes, small]", "[si¦zes, small]") == "1"
    assert validate.call_count == 1
    assert value("[sizes, small]", "[si¦zes, large]") == "9"
    assert validate.call_count == 2
