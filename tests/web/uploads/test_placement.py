"""Which file a stack is built from, however its files were attached."""

from itertools import permutations

import pytest

from tests.support import hot, resource
from tests.web.forms.support import FilesPage, under
from tests.web.forms.zips import zipped
from tests.web.support import stack_at, text_of

ECHO = hot(
    outputs={"word": {"get_param": "word"}}, parameters={"word": {"type": "string", "default": "none"}}
)
PARENT = hot({"child": resource("parts/child.yaml")}, {"word": {"get_attr": ["child", "word"]}})


def env(word):
    return f"parameter_defaults: {{word: {word}}}"


SITE = under(
    "site", {"main.yaml": ECHO, "envs/prod/env.yaml": env("prod"), "envs/stage/env.yaml": env("stage")}
)
EDITED = {"env.yaml": env("edited")}


@pytest.fixture
def form(client):
    return FilesPage(client)


@pytest.fixture
def word(form, stacks):
    return lambda **fields: stacks.outputs(stacks.wait(stack_at(form.send(name="mine", **fields))))["word"]


@pytest.mark.parametrize(
    "uploads",
    [
        [{"folder": SITE}, {"files": EDITED}],
        [{"files": EDITED}, {"folder": SITE}],
        [{"files": EDITED, "folder": SITE}],
        [{"files": {"site.zip": zipped(SITE), **EDITED}}],
        [{"files": {"site.zip": zipped(SITE)}}, {"files": {"fix.zip": zipped(EDITED)}}],
    ],
    ids=["after", "before", "at once", "with a zip", "as zips"],
)
def test_a_file_with_two_namesakes_waits_for_its_place(form, word, uploads):
    for sent in uploads:
        form.attach(**sent)

    assert "Where does the file env.yaml belong?" in form.text
    assert "Not ready. Say where env.yaml belongs." in text_of(form.send(check=""))
    assert form.send(name="mine").status_code == 400

    form.press("Replace site/envs/stage/env.yaml")
    assert form.files == SITE | {"site/envs/stage/env.yaml": env("edited")}
    assert word(environments="envs/stage/env.yaml") == "edited"


def test_a_waiting_file_can_be_kept_beside_the_others_or_discarded(form):
    form.attach(folder=SITE).attach(EDITED)

    assert form.press("Add it as env.yaml").files == SITE | EDITED
    assert form.press("Undo").press("Discard it").files == SITE
    assert "Where does" not in form.text


def test_replacing_the_only_namesake_is_said_and_can_be_taken_back(form):
    form.attach({"env.yaml": env("old")}).attach(EDITED)
    assert "Replaced env.yaml." in form.text

    form.press("Undo").press("Add it as env-2.yaml")
    assert form.files == {"env.yaml": env("old"), "env-2.yaml": env("edited")}


def test_an_earlier_file_is_not_overwritten_by_its_namesake_in_a_later_folder(form):
    form.attach(EDITED).attach(folder={"site/env.yaml": env("old")})

    assert form.press("Replace site/env.yaml").files == {"site/env.yaml": env("edited")}


def test_two_files_of_one_name_in_one_upload_are_asked_about(form):
    form.attach({"a.zip": zipped({"env.yaml": env("a")}), "b.zip": zipped({"env.yaml": env("b")})})

    assert form.press("Add it as env-2.yaml").files == {"env.yaml": env("a"), "env-2.yaml": env("b")}


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_second_folder_keeps_its_name(form, as_zip):
    first, second = {"site/env.yaml": env("site")}, {"extra/env.yaml": env("extra")}
    for folder in (first, second):
        form.attach({"any.zip": zipped(folder)}) if as_zip else form.attach(folder=folder)

    assert form.files == first | second


def test_a_folder_of_the_same_name_overwrites_nothing_unasked(form):
    newer = SITE | {"site/envs/prod/env.yaml": env("newer")}
    assert "site/ is unchanged." in form.attach(folder=SITE).attach(folder=SITE).text

    assert form.attach(folder=newer).files == SITE
    assert "This replaces site/envs/prod/env.yaml." in form.text
    assert form.press("Update site/").files == newer

    form.press("Undo").press("Add it as site-2/")
    assert "Choose which of these files is the root" in text_of(form.send(name="mine"))
    assert "site-2/main.yaml has the root's name" in text_of(form.send(check="", root="site/main.yaml"))


def test_a_subfolder_that_is_sent_again_is_offered_its_old_place(form):
    form.attach(folder=SITE).attach(folder={"prod/env.yaml": env("newer")})

    assert form.press("Update site/envs/prod/").files == SITE | {"site/envs/prod/env.yaml": env("newer")}


READER = hot(outputs={"word": {"get_file": "../scripts/word.txt"}})
PIECES = {
    "folders": [{"site/main.yaml": PARENT}, {"parts/child.yaml": READER}, {"scripts/word.txt": "found"}],
    "loose files": [{"main.yaml": PARENT}, {"child.yaml": READER}, {"word.txt": "found"}],
    "a loose root": [{"main.yaml": PARENT}, {"site/parts/child.yaml": READER}, {"word.txt": "found"}],
    "a sibling": [
        {"site/main.yaml": PARENT.replace("parts/", "../lib/")},
        {"lib/child.yaml": READER},
        {"scripts/word.txt": "found"},
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("pieces", PIECES)
def test_each_piece_goes_where_the_templates_look_for_it_in_any_order(client, pieces):
    for order in permutations(PIECES[pieces]):
        form = FilesPage(client)
        for piece in order:
            form.attach(**{"folder" if "/" in next(iter(piece)) else "files": piece})
        checked = form.send(check="")

        assert "Ready to build" in checked.text, order
        assert checked.context["form"].usage.unused == [], order


def test_a_file_that_two_templates_lack_is_asked_about(form):
    reads = hot(outputs={"a": {"get_file": "a/run.sh"}, "b": {"get_file": "b/run.sh"}})
    form.attach(folder={"site/main.yaml": reads, "site/a/run.sh": "a"}).attach({"run.sh": "b"})

    assert form.press("Add it as site/b/run.sh").files["site/a/run.sh"] == "a"


def test_what_is_dropped_together_stays_side_by_side(form):
    together = {"main.yaml": ECHO, "env.yaml": env("top"), "envs/env.yaml": env("inner")}

    assert form.attach(folder=together).files == together


@pytest.mark.parametrize("path", ["parts/child.yaml", "site/parts/child.yaml"])
def test_a_pasted_template_finds_its_files_in_a_folder(form, word, path):
    form.attach(folder={path: ECHO})

    assert word(template=PARENT, environment=env("pasted")) == "pasted"


def test_removals_are_undone_one_by_one_with_the_root_and_the_order_of_environments(form):
    chosen = {"root": "site/main.yaml", "environments": "site/envs/stage/env.yaml\nsite/envs/prod/env.yaml"}
    form.attach(folder=SITE).fields.update(chosen)

    form.change(remove="site/envs/stage/env.yaml")
    assert form.fields["environments"] == "site/envs/prod/env.yaml"
    assert form.press("Remove all").files == {}

    assert form.press("Undo").press("Undo the change before").files == SITE
    assert chosen.items() <= form.fields.items()


@pytest.mark.parametrize(
    "fields",
    [
        {"place": "0:x"},
        {"place": "x"},
        {"aside": "[{}, [[1, {}, []]]]"},
        {"history": "[[]]"},
        {"unsent": "[1]"},
    ],
    ids=str,
)
def test_fields_that_no_page_wrote_are_refused(form, fields):
    assert form.send(attach="", **fields).status_code == 400
