import json
import re

import pytest
import yaml

from orchweb.accounts.models import AuditEntry, Role
from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.functions import FUNCTIONS
from orchweb.stacks.models import Stack
from orchweb.web.editing.line_merging import merge
from orchweb.web.editing.placeholders import PLACEHOLDER
from orchweb.web.models import Draft
from tests.support import hot, resource
from tests.web.editing.support import Tab, apply, field_in, press, preview, problems
from tests.web.support import client_of, text_of, url_of

MAIN = """\
heat_template_version: 2021-04-16
parameters:
  word: {type: string, default: hello}
  count: {type: number, default: 1, constraints: [range: {min: 1, max: 5}]}
resources:
  echo:
    type: OS::Heat::Value
    properties:
      value: {get_param: word}
  token:
    type: OS::Heat::RandomString
    properties:
      length: 8
outputs:
  said:
    value: {get_attr: [echo, value]}
"""
GUARDED = """\
heat_template_version: 2021-04-16
parameters:
  pin:
    type: string
    hidden: true
    default: x9.q
  key: {type: string, hidden: true}
  password: {type: string, hidden: true}
outputs:
  all:
    value: [{get_param: pin}, {get_param: key}, {get_param: password}, {get_file: run.sh}]
"""
SECRETS = ("x9.q", "first-line-of-key", "second-line-of-key", "hunter2hunter2")
KEYS = "parameters:\n  key: |\n    first-line-of-key\n    second-line-of-key\n"


@pytest.fixture
def stack(stacks):
    return stacks.create(MAIN)


@pytest.fixture
def guarded(stacks):
    files = {"run.sh": "login hunter2hunter2 --now\n"}
    return stacks.create(GUARDED, files, KEYS, parameters={"password": "hunter2hunter2"})


@pytest.fixture
def applied(client, stacks):
    def applied(stack):
        response = apply(client, stack)
        assert response.status_code == 302, text_of(response)
        return stacks.outputs(stacks.wait(stack))

    return applied


def test_an_edit_changes_nothing_until_it_is_applied(client, stacks, stack, applied):
    assert Tab(client, stack).replace("hello", "goodbye").json()["changes"] == 1
    assert stacks.outputs(stack) == {"said": "hello"}
    assert "goodbye" in Tab(client, stack).text
    assert applied(stack) == {"said": "goodbye"}
    assert not Draft.objects.filter(stack=stack).exists()


def test_an_edit_that_is_undone_leaves_no_draft(client, stack):
    tab = Tab(client, stack)
    tab.replace("hello", "goodbye")
    assert tab.replace("goodbye", "hello").json()["changes"] == 0
    assert "Your draft has no changes" in preview(client, stack).text


def test_a_mistake_is_located_and_refused_and_the_draft_kept(client, stack):
    Tab(client, stack).replace("get_param: word", "get_param: wrod").json()
    assert "Did you mean word? main.yaml:9" in problems(client, stack)
    assert "cannot be applied yet" in preview(client, stack).text
    assert "wrod" in Tab(client, stack).text
    assert stack.operations.count() == 1


def test_a_syntax_error_is_marked_as_soon_as_it_is_saved(client, stack):
    tab = Tab(client, stack)
    assert tab.replace("length: 8", "length: 8: 9").json()["syntax"]["line"] == 13
    assert tab.replace("8: 9", "9").json()["syntax"] is None


def test_the_last_failure_is_shown_where_the_draft_now_has_its_line(client, failed):
    tab = Tab(client, failed, "software/install.yaml")
    tab.type("# one\n# two\n" + tab.text)
    assert re.search(
        r"last run The script exited.*refused the join.* software/install.yaml:14", problems(client, failed)
    )


def test_a_preview_lists_each_change_and_names_what_it_destroys(client, stack):
    tab = Tab(client, stack)
    tab.replace("length: 8", "length: 9")
    tab.replace("  echo:", "  spare: {type: OS::Heat::None}\n  echo:")
    response = preview(client, stack)
    text = text_of(response)
    assert "1 to replace 1 to add 1 to keep" in text
    assert "1 OS::Heat::RandomString token replaced, as length changes" in text
    assert "Apply, and destroy 1 resource" in text
    assert re.search(r'<g(?=[^>]*data-address="token")(?=[^>]*style-replace)', response.text)


def test_what_a_retained_nested_stack_holds_is_not_said_to_be_destroyed(client, stacks):
    child = resource("child.yaml") | {"deletion_policy": "Retain"}
    stack = stacks.create(hot({"child": child}), {"child.yaml": hot({"net": resource("OS::Neutron::Net")})})
    Tab(client, stack).type(hot())
    text = text_of(preview(client, stack))
    assert "child.net left in place" in text
    assert "Nothing is destroyed" in text


def test_a_previews_graph_is_drawn_again_only_for_its_user(client, join, stack):
    Tab(client, stack).replace("hello", "goodbye")
    again = re.search(r'data-again="([^"]*)"', preview(client, stack).text)[1]
    assert 'data-address="echo"' in client.get(again).text
    assert client_of(join()).get(again).status_code == 204


def test_parameters_are_set_checked_and_unset(client, stack, applied):
    tab = Tab(client, stack, None)
    tab.set(word='""', count="9")
    assert 'data-parameter="count"' in client.get(url_of(stack, "edit/problems/")).text
    tab.set(word='""', count="")
    assert applied(stack) == {"said": ""}
    Tab(client, stack, None).set(word="", count="")
    assert applied(stack) == {"said": "hello"}


def test_a_parameter_that_was_not_touched_keeps_its_type(client, stacks):
    stack = stacks.create(MAIN, parameters={"count": 2})
    assert Tab(client, stack, None).set(word="", count="2").json()["changes"] == 0


def test_files_are_added_removed_and_reverted(client, stack, applied):
    press(client, stack, "add", file="./env/late.yaml", environment="on")
    Tab(client, stack, "env/late.yaml").type("parameter_defaults: {word: late}\n")
    assert applied(stack) == {"said": "late"}
    assert "Your draft removes this file" in press(client, stack, "remove", file="env/late.yaml").text
    press(client, stack, "revert", file="env/late.yaml")
    assert not Draft.objects.filter(stack=stack).exists()
    press(client, stack, "remove", file="env/late.yaml")
    assert applied(stack) == {"said": "hello"}


@pytest.mark.parametrize("name", ["", "main.yaml", "/operator/x.yaml", "a/..", "a\nb", "a\0"])
def test_a_file_needs_a_usable_new_name(client, stack, name):
    assert re.search(
        "Name the file by its path|already has a file", press(client, stack, "add", file=name).text
    )
    assert not Draft.objects.filter(stack=stack).exists()


def test_secrets_are_in_no_page_until_revealed(client, member, guarded):
    Tab(client, guarded, "env.yaml").replace("parameters:", "# moved down\nparameters:")
    pages = [Tab(client, guarded, file).page for file in ("main.yaml", "env.yaml", "run.sh", None)]
    pages += [preview(client, guarded), client.get(url_of(guarded, "history/"))]
    assert [secret for secret in SECRETS for page in pages if secret in page.text] == []
    assert "default: x9.q" in Tab(client, guarded, reveal="").text
    assert AuditEntry.objects.filter(project_id=member.project_id, subject__startswith="main.yaml").exists()


def test_masked_secrets_survive_edits_around_them(client, guarded, applied):
    Tab(client, guarded).replace("parameters:\n", "description: Longer.\nparameters:\n")
    Tab(client, guarded, "env.yaml").replace("\n    ", "\n        ")
    Tab(client, guarded, "run.sh").replace("--now", "--later")
    Tab(client, guarded, None).set(pin="", key="", password="")
    key, script = "first-line-of-key\nsecond-line-of-key\n", "login hunter2hunter2 --later\n"
    assert applied(guarded) == {"all": ["x9.q", key, "hunter2hunter2", script]}


def test_a_secret_in_braces_is_replaced_without_them(client, stacks, applied):
    declared = {"pin": {"type": "string", "hidden": True}}
    main = hot(outputs={"told": {"get_param": "pin"}}, parameters=declared)
    stack = stacks.create(main, env="parameters: {pin: x9.q}")
    tab = Tab(client, stack, "env.yaml")
    tab.type(PLACEHOLDER.sub("new", tab.text))
    assert applied(stack) == {"told": "new"}


def test_a_secret_can_be_moved_to_another_file(client, guarded, applied):
    placeholder = Tab(client, guarded).text.split("default: ")[1].split("\n")[0]
    Tab(client, guarded, "run.sh").type(placeholder)
    assert applied(guarded)["all"][3] == "x9.q"


@pytest.mark.parametrize("spoil", [lambda mask: mask[:-1], lambda mask: mask[1:], lambda mask: "'******'"])
def test_a_damaged_mask_is_never_applied_and_undoing_brings_the_secret_back(client, guarded, spoil):
    tab = Tab(client, guarded)
    whole, mask = tab.text, tab.text.split("default: ")[1].split("\n")[0]
    tab.replace(mask, spoil(mask))
    assert "Undo the edit to keep the secret, or type its new value. main.yaml:6" in problems(client, guarded)
    assert 'id="apply"' not in preview(client, guarded).text
    assert tab.type(whole).json()["changes"] == 0


def test_a_hidden_parameter_is_replaced_kept_or_unset(client, guarded, applied):
    tab = Tab(client, guarded, None)
    assert tab.set(password="half-typ").json()["changes"] == 1
    assert tab.set(password="").json()["changes"] == 0
    tab.set(password="******")
    assert "asterisks" in problems(client, guarded)
    tab.set(password="", unset=["parameter.password"])
    assert "The parameter password has no value" in problems(client, guarded)
    tab.set(password="a-new-one")
    assert "a-new-one" not in preview(client, guarded).text + Tab(client, guarded, None).page.text
    assert applied(guarded)["all"][2] == "a-new-one"


def test_flattened_json_is_edited_as_yaml_and_a_json_payload_as_it_is(client, stacks, applied):
    outputs = {"said": {"get_attr": ["child", "said"]}, "data": {"get_file": "file:///s/data.json"}}
    files = {
        "file:///s/child.yaml": json.dumps(yaml.safe_load(MAIN), default=str),
        "file:///s/data.json": '{"a": 1}',
    }
    root = yaml.safe_load(hot({"child": resource("file:///s/child.yaml")}, outputs))
    stack = stacks.create(Blueprint.of_request(root, files=files))
    tab = Tab(client, stack, "file:///s/child.yaml")
    assert "reconstructed" in tab.page.text
    assert tab.type(tab.text).json()["changes"] == 0
    tab.replace("default: hello", "default: flat")
    Tab(client, stack, "file:///s/data.json").replace("1", "2")
    assert applied(stack) == {"said": "flat", "data": '{"a": 2}'}


def test_someone_elses_change_is_noticed_and_merged(client, member, join, stacks, stack, applied):
    tab, other = Tab(client, stack), join(member.project)
    Tab(theirs := client_of(other), stack).replace("length: 8", "length: 12")
    apply(theirs, stack)
    stacks.wait(stack)
    tab.replace("hello", "mine")
    assert f"{other.user.username} changed this stack after you began" in text_of(preview(client, stack))
    press(client, stack, "merge")
    assert applied(stack) == {"said": "mine"}
    assert stack.revision.text_of("main.yaml") == MAIN.replace("hello", "mine").replace(": 8", ": 12")


def test_a_change_to_the_same_line_has_to_be_settled(client, stacks, stack):
    Tab(client, stack).replace("hello", "mine")
    stacks.update(stack, MAIN.replace("hello", "theirs"))
    assert re.search("<<<<<<<.*mine.*=======.*theirs", text_of(press(client, stack, "merge")))
    assert "You and someone else changed these lines" in problems(client, stack)


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [("Xbcd", "abcY", "XbcY"), ("acd", "abcdE", "acdE"), ("aXcd", "aXcd", "aXcd"), ("", "abcd", "")],
)
def test_separate_changes_to_a_file_are_both_kept(mine, theirs, merged):
    texts = ("".join(f"{line}\n" for line in text) for text in ("abcd", mine, theirs))
    assert merge(*texts).replace("\n", "") == merged


def test_only_what_was_previewed_is_applied(client, stacks, stack):
    tab = Tab(client, stack)
    tab.replace("hello", "seen")
    previewed = preview(client, stack)
    tab.replace("length: 8", "length: 9")
    assert (refused := apply(client, stack, previewed)).status_code == 409
    stacks.do("suspend", stack)
    stacks.do("resume", stack)
    assert (refused := apply(client, stack, refused)).status_code == 409
    assert apply(client, stack, refused).status_code == 302


def test_one_tab_does_not_overwrite_another_unasked(client, stack):
    first, second = Tab(client, stack), Tab(client, stack)
    first.replace("hello", "first")
    refused = second.replace("hello", "second")
    assert (refused.status_code, "first" in Tab(client, stack).text) == (409, True)
    second.fields["stamp"] = refused.json()["stamp"]
    assert second.type(second.text).status_code == 200


def test_readers_outsiders_and_copies_cannot_edit(client, member, join, stack):
    Tab(client, stack).replace("hello", "private")
    for who, status in ((join(member.project, Role.READER), 403), (join(), 404)):
        them = client_of(who)
        answers = [
            them.get(url_of(stack, f"edit/{route}")) for route in ("", "problems/", "preview/", "patch/")
        ]
        answers += [them.post(url_of(stack, f"edit/{route}")) for route in ("save/", "draft/", "preview/")]
        assert {answer.status_code for answer in answers} == {status}
    assert "private" not in Tab(client_of(join(member.project)), stack).text
    Stack.objects.filter(pk=stack.pk).update(origin="heat.example.org")
    assert "read-only copy" in client.get(url_of(stack, "edit/")).text


def test_damaged_fields_and_oversized_text_are_refused(client, stack):
    tab = Tab(client, stack)
    assert tab.save(sealed="é", text="").status_code == 400
    assert "ORCHWEB_MAX_FILE_BYTES" in tab.type("#" * 5_000_000).json()["refusal"]
    assert field_in(Tab(client, stack).page, "stamp") == tab.fields["stamp"]


def test_the_last_failure_masks_a_secret_that_has_a_colour_code_inside_it(client, stacks):
    declared = {"key": {"type": "string", "hidden": True}}
    main = hot({"run": resource("SoftwareDeployment", server="far")}, parameters=declared)
    stack = stacks.start(main, parameters={"key": "tr0ub4dor-and-3"})
    stacks.until(stack, "run", status="IN_PROGRESS")
    answer = {"deploy_stderr": "key=tr0u\x1b[31mb4dor-and-3", "deploy_status_code": 1}
    stacks.signal(stack, "run", answer)
    assert "key=******" in problems(client, stacks.wait(stack))


def test_the_editor_is_given_the_name_of_every_function(client, stacks):
    page = Tab(client, stacks.create(hot())).page
    assert re.search(r'data-functions="([^"]*)"', page.text)[1].split() == list(FUNCTIONS)


def test_half_a_surrogate_pair_is_located_and_the_draft_can_still_be_read(client, stacks):
    stack = stacks.create(hot())
    tab = Tab(client, stack)
    assert tab.type(f'{tab.text}description: "\\ud800"\n').json()["syntax"]["line"] == tab.text.count("\n")
    assert "\\ud800" in text_of(preview(client, stack))
    assert "\\ud800" in client.get(url_of(stack, "edit/patch/")).text
