"""Patches are given to the real git, and must leave the repository with the bytes that the stack has."""

import json
import subprocess

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from orchweb.accounts.models import Role
from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.collect import as_payload
from orchweb.stacks.operations import Options
from orchweb.web.editing.differences import Difference
from orchweb.web.editing.patches import Patch, PatchError
from orchweb.web.editing.versions import Version
from tests.api.support import Api
from tests.growth import counted_calls
from tests.support import hot, resource
from tests.web.editing.support import Tab, apply, field_in, press, preview
from tests.web.support import client_of, text_of, url_of

LONG = "".join(f"line {number}\n" for number in range(30))
HIDDEN = hot(parameters={"key": {"type": "string", "hidden": True}, "word": {"type": "string"}})


@pytest.fixture
def git_apply(tmp_path_factory):
    """The files of a new repository after a patch. Their names count from `folder`."""

    def git_apply(files, patch, folder="", run_in=""):
        (tmp_path := tmp_path_factory.mktemp("checkout")).joinpath(folder).mkdir(parents=True, exist_ok=True)
        subprocess.run(["git", "init", "-q", "--template="], cwd=tmp_path, check=True)
        for name, text in files.items():
            (path := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        line = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", "--allow-empty"]
        subprocess.run(line, input=patch, cwd=tmp_path / run_in, check=True)
        found = (path for path in tmp_path.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {str(path.relative_to(tmp_path)): path.read_bytes().decode() for path in found}

    return git_apply


def patch_of(old, new, **options):
    return Patch(Difference(*(Version(Blueprint(files, "main.yaml", **options)) for files in (old, new))))


CHANGES = {
    "two hunks": ({"a": LONG}, {"a": LONG.replace("line 2\n", "").replace("line 25", "x\ny")}),
    "crlf": ({"a": "a\r\nb\r\nc\r\n"}, {"a": "a\r\nB\r\nc\r\n"}),
    "no final newline": ({"a": "a\nb", "b": "a\nb", "c": "a\n"}, {"a": "A\nb", "b": "a\nb\n", "c": "a"}),
    "other line breaks": ({"a": "a\rb\x0c\u2028c\nd\n"}, {"a": "a\rb\x0c\u2028c\nD\n"}),
    "added and removed": ({"gone": "a\n"}, {"new/deep/file": "b"}),
    "empty": ({"a": "", "b": "x\n"}, {"a": "x\n", "b": "", "new": "", "z": "z\n"}),
    "like a patch": ({"a": "-- a/x\n@@ -1 +1 @@\n"}, {"a": "++ b/x\n@@ -1 +1 @@\n"}),
    "odd names": (
        {"with space.sh": "a\n", 'q"uo\\te\t.sh': "a\n", "-dash ": "a\n"},
        {"with space.sh": "b\n", 'q"uo\\te\t.sh': "b\n", "-dash ": "b\n", "ünï/文件 1.yaml": "c\n"},
    ),
}


@pytest.mark.parametrize("case", CHANGES)
def test_git_applies_a_patch(git_apply, case):
    old, new = CHANGES[case]
    assert git_apply(old, patch_of(old, new).write("Title").encode()) == new


LINES = st.sampled_from(["a\n", "b\n", "a\r\n", "\n", "\r\n", " é\t\n", "-- a/x\n", "\\ No newline\n", "c\r"])
TEXTS = st.builds(
    lambda lines, end: "".join(lines) + end, st.lists(LINES, max_size=12), st.sampled_from(["", "z"])
)
NAMES = st.sampled_from(["one", "two.sh", "parts/one", "parts/deep/é 3"])
FILES = st.dictionaries(NAMES, st.just("") | TEXTS)
PROPERTY = settings(deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))


@settings(PROPERTY, max_examples=60)
@given(FILES, FILES, st.sampled_from(["", "deploy/heat"]))
@example({"one": "", "two.sh": "a\n"}, {"parts/one": "", "two.sh": ""}, "deploy/heat")
@example({"one": "a\r\nz"}, {"parts/one": "a\r\nz", "two.sh": ""}, "deploy/heat")
def test_a_patch_turns_any_files_into_any_others_wherever_they_lie(git_apply, old, new, folder):
    patch, wanted = patch_of(old, new), {f"{folder}/{name}".lstrip("/"): text for name, text in new.items()}
    assert git_apply(old, patch.write("Title", folder or ".").encode(), folder) == wanted
    if patch.needs_folder:
        with pytest.raises(PatchError, match="is empty"):
            patch.write("Title")
    else:
        assert git_apply(old, patch.write("Title").encode(), folder, run_in=folder) == wanted


GOOD, BAD = (hot({"it": resource("TestResource", fail=fails)}) for fails in (False, True))
ROLLING_BACK = Options(disable_rollback=False)
STEPS = st.tuples(st.sampled_from(["edit", "fix", "upload", "retry"]), st.sampled_from([BAD, GOOD]), FILES)


def redraft(client, stack, files, **start):
    """Make a draft hold exactly these files, by the editor's own requests."""
    Tab(client, stack, **start).type(files["main.yaml"] + f"# after {stack.operation_id}\n")
    for name in ("one", "two.sh", "parts/one", "parts/deep/é 3"):
        if name in files:
            press(client, stack, "add", file=name)
            Tab(client, stack, name).type(files[name].replace("\r\n", "\n"))
        else:
            client.post(url_of(stack, "edit/draft/"), {"do": "remove", "file": name})


@pytest.mark.slow
@settings(PROPERTY, max_examples=4)
@given(FILES, st.lists(STEPS, min_size=2, max_size=4))
@example(
    {"one": "a\r\nb\r\n", "two.sh": ""},
    [
        ("edit", BAD, {"one": "a\nB"}),
        ("fix", BAD, {"parts/one": "a\nB"}),
        ("retry", BAD, {}),
        ("fix", GOOD, {"parts/one": ""}),
        ("upload", BAD, {"one": "z"}),
        ("edit", GOOD, {"two.sh": "b\n"}),
    ],
)
def test_the_patch_takes_the_last_upload_to_what_is_deployed(client, stacks, git_apply, files, steps):
    def patched(route):
        return git_apply(checkout, client.get(url_of(stack, route), {"folder": "."}).content)

    checkout = files | {"main.yaml": GOOD}
    stack = stacks.create(Blueprint(checkout, "main.yaml"), options=ROLLING_BACK)
    for step, main, others in steps:
        if step == "upload":
            checkout = others | {"main.yaml": main}
            stacks.update(stack, Blueprint(checkout, "main.yaml"))
        elif step != "retry":
            redraft(
                client, stack, others | {"main.yaml": main}, **{"from": "failed"} if step == "fix" else {}
            )
            promised = patched("edit/patch/")
            assert apply(client, stack).status_code == 302
            assert promised == stack.operations.filter(action="UPDATE").last().revision.load().files
        elif stack.can_retry:
            stacks.do("retry", stack)
        if stacks.wait(stack).operation.action == "ROLLBACK" or stack.revision.uploaded is not None:
            assert patched("history/patch/") == stack.revision.load().files


def test_another_base_can_be_chosen(client, stacks, git_apply):
    stack = stacks.create(GOOD)
    Tab(client, stack).type(first := f"{GOOD}# first\n")
    apply(client, stack)
    edited = stacks.wait(stack).operation_id
    Tab(client, stack).type(second := f"{first}# second\n")
    page = preview(client, stack)
    assert "It starts from the files last uploaded by" in text_of(page)
    assert f'href="?base={edited}#patch"' in page.text
    chosen = client.get(url_of(stack, "edit/preview/"), {"base": edited})
    patch = client.get(url_of(stack, "edit/patch/"), {"base": field_in(chosen, "base")}).content
    assert git_apply({"main.yaml": first}, patch) == {"main.yaml": second}
    for foreign in (stacks.create(GOOD).operation_id, "x", "9" * 30):
        assert client.get(url_of(stack, "edit/patch/"), {"base": foreign}).status_code == 404


def test_a_patch_request_uploads_only_the_files_that_it_sends(client, member, stacks, git_apply):
    stack = stacks.create(GOOD, {"one": "old\n"})
    Tab(client, stack).type(edited := f"{GOOD}# edited\n")
    apply(client, stack)
    for body in ({"files": {"one": "sent\n"}}, {"timeout_mins": 5}):
        Api(member).call("PATCH", f"/stacks/{stacks.wait(stack).name}/{stack.pk}", body, expect=202)
    patch = client.get(url_of(stacks.wait(stack), "history/patch/")).content
    assert git_apply({"main.yaml": GOOD, "one": "sent\n"}, patch) == {"main.yaml": edited, "one": "sent\n"}


def test_a_patch_applies_in_the_root_templates_folder_of_a_larger_repository(git_apply):
    old, new = {"parts/a": "a\n"}, {"parts/a": "b\n", "new": "c\n"}
    patched = git_apply(old, patch_of(old, new).write("Title").encode(), "heat", run_in="heat")
    assert patched == {"heat/parts/a": "b\n", "heat/new": "c\n"}


def test_a_file_outside_that_folder_needs_the_folders_path(git_apply):
    old, new = {"main.yaml": "a\n", "../env/e": "a\n"}, {"main.yaml": "b\n", "../env/e": "b\n"}
    with pytest.raises(PatchError, match="outside the repository"):
        patch_of(old, new).write("Title")
    patched = git_apply(old, patch_of(old, new).write("Title", "deploy/hot/").encode(), "deploy/hot")
    assert patched == {"deploy/hot/main.yaml": "b\n", "deploy/env/e": "b\n"}


def test_a_binary_file_is_not_written_to_the_repository_as_base64():
    patch = patch_of({}, {"logo.png": as_payload(b"\x89PNG\0\0"), "word": "kept"})
    assert (patch.by_hand, patch.names) == (["logo.png"], ["word"])


def test_what_heats_client_rewrote_is_described_and_its_scripts_are_patched(git_apply):
    def files(word):
        template = json.dumps({"heat_template_version": "2021-04-16", "description": word})
        return {"main.yaml": template, "file:///home/me/my%20app/run.sh": f"{word}\n"}

    text = patch_of(files("old"), files("new"), relative=False).write("Title")
    assert "# Run `git apply` in /home/me/my app.\n" in text
    assert "# -description: old\n# +description: new\n" in text
    assert git_apply({"run.sh": "old\n"}, text.encode()) == {"run.sh": "new\n"}


def test_what_is_typed_in_the_editor_reaches_the_repository_with_its_own_line_endings(
    client, stacks, git_apply
):
    files = {
        "main.yaml": "\ufeffheat_template_version: 2021-04-16\r\ndescription: old",
        "mixed.sh": "one\r\ntwo\nthree\r\nfour\r\n",
    }
    stack = stacks.create(Blueprint(files, "main.yaml"))
    Tab(client, stack).replace("description: old", "# note\ndescription: new")
    Tab(client, stack, "mixed.sh").replace("four", "4\n5")
    press(client, stack, "add", file="my scripts/é.sh")
    Tab(client, stack, "my scripts/é.sh").type("new")
    before = client.get(url_of(stack, "edit/patch/")).content
    apply(client, stack)
    assert client.get(url_of(stacks.wait(stack), "history/patch/")).content == before
    assert git_apply(files, before) == stack.revision.load().files
    assert stack.revision.load().files == {
        "main.yaml": "\ufeffheat_template_version: 2021-04-16\r\n# note\r\ndescription: new",
        "mixed.sh": "one\r\ntwo\nthree\r\n4\r\n5\r\n",
        "my scripts/é.sh": "new",
    }


def test_a_nearby_secret_is_kept_out_of_a_patch(client, stacks, git_apply):
    env = "parameters:\n  key: hunter2\n  # a\n  word: old\n"
    stack = stacks.create(HIDDEN, env=env)
    Tab(client, stack, "env.yaml").replace("old", "new")
    patch = client.get(url_of(stack, "edit/patch/")).content
    assert b"hunter2" not in patch
    assert git_apply({"env.yaml": env}, patch) == {"env.yaml": env.replace("old", "new")}


def test_a_patch_that_must_hold_a_secret_is_given_only_to_a_member_who_asks(client, member, join, stacks):
    stack = stacks.create(HIDDEN, env="parameters:\n  key: hunter2\n  word: old\n")
    stacks.update(stack, HIDDEN, env="parameters:\n  key: hunter2\n  word: new\n")
    url, reader = url_of(stack, "history/patch/"), client_of(join(member.project, Role.READER))
    assert (client.get(url).status_code, reader.get(url, {"reveal": 1}).status_code) == (400, 403)
    assert b"   key: hunter2\n" in client.get(url, {"reveal": 1}).content


def test_a_preview_and_its_patch_compare_a_long_file_once(stacks, member):
    values = {f"v{number}": resource("Value", value=f"{member.project_id}-{number}") for number in range(60)}
    stack, client = stacks.create(hot(values)), client_of(member)
    Tab(client, stack).replace("v7:", "seven:")
    with counted_calls() as calls:
        assert "seven" in text_of(preview(client, stack))
    assert calls["_edits.<locals>.compare"] == 1
    assert calls["Bundle._load"] <= 4
