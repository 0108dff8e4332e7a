import html
import json
import re

import pytest

from orchweb.stacks.models import Stack
from tests.support import hot, resource
from tests.web.forms.support import hidden_in, under, upload
from tests.web.forms.zips import zipped
from tests.web.support import stack_at, text_of

ECHO = hot(
    outputs={"word": {"get_param": "word"}}, parameters={"word": {"type": "string", "default": "none"}}
)
PARENT = hot({"child": resource("parts/child.yaml")}, {"word": {"get_attr": ["child", "word"]}})


@pytest.fixture
def submit(client):
    def submit(files=None, folder=None, **fields):
        return client.post(
            "/stacks/new/", {"name": "mine", **upload(files, under("chosen", folder or {})), **fields}
        )

    return submit


@pytest.fixture
def word(stacks):
    return lambda response: stacks.outputs(stacks.wait(stack_at(response)))["word"]


def kept_by(response):
    return hidden_in(response)["kept"]


def test_pasted_text_and_parameters_make_a_stack(submit, word):
    assert word(submit(template=ECHO.replace("\n", "\r\n"), parameters="\r\nword = a=b\r\n")) == "a=b"


def test_environments_apply_in_the_order_given_and_the_pasted_one_last(submit, word):
    files = {"echo.yaml": ECHO, "a.yaml": "parameters: {word: a}", "b.yaml": "parameters: {word: b}"}
    assert word(submit(files, environments="b.yaml\r\na.yaml")) == "a"
    assert (
        word(submit(files, name="other", environments="a.yaml", environment="parameters: {word: c}")) == "c"
    )


def test_a_folder_keeps_its_paths_and_only_the_files_in_use(submit, word):
    folder = {
        "hot/site.yaml": PARENT,
        "hot/parts/child.yaml": ECHO,
        "env/e.yaml": "parameter_defaults: {word: e}",
    }
    response = submit(folder=folder | {"notes.bin": b"\xff\0"}, environments="env/e.yaml")
    assert word(response) == "e"
    assert set(stack_at(response).revision.files) == {"site.yaml", "parts/child.yaml", "../env/e.yaml"}


def test_the_user_is_asked_for_the_root_when_it_is_not_plain(submit, word):
    refused = submit({"one.yaml": ECHO, "two.yaml": hot()})
    assert "Choose which of these files" in refused.text
    assert word(submit(kept=kept_by(refused), root="one.yaml")) == "none"


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        (
            {"template": "heat_template_version: 2021-04-16\nresources:\n  a: [\n b: }"},
            "pasted-template.yaml:4",
        ),
        ({"template": PARENT}, "There is no file parts/child.yaml."),
        ({"template": hot({"a": resource("None", "b"), "b": resource("None", "a")})}, "error: cycle"),
        ({"template": hot({"a": resource("Valeu")})}, "Did you mean OS::Heat::Value? pasted-template.yaml:4"),
        ({"template": ECHO, "environment": "parameters: ["}, "pasted-environment.yaml:"),
        ({"template": ECHO, "parameters": "wrod=1"}, "Did you mean word?"),
        ({"template": ECHO, "parameters": "word"}, "Line 1 is not of the form name=value."),
        ({"template": ECHO, "environments": "e.yaml"}, "No file named e.yaml is attached."),
        ({"template": ECHO, "name": "9 lives"}, "cannot be the name of a stack"),
        ({"template": ECHO, "name": ""}, "This field is required."),
        ({"template": ECHO, "timeout_mins": "0"}, "The time limit is wrong."),
        ({"template": "\0"}, "Null characters"),
        ({"template": hot(outputs={"a": {"get_param": "b"}}), "strict": "on"}, "error: unknown-parameter"),
        ({"files": {"main.yaml": b"\x89PNG\xff\0"}}, "error: syntax"),
        ({"files": {"main.yaml": b""}}, "main.yaml:1"),
        ({"folder": {"main.yaml": PARENT, "parts/chilt.yaml": ECHO}}, "Did you mean parts/chilt.yaml?"),
        ({}, "Attach a template, or paste one here."),
        ({"kept": "[1]"}, "Bad request"),
    ],
)
def test_bad_input_is_refused_and_makes_no_stack(submit, member, fields, says):
    response = submit(**fields)
    assert response.status_code == 400
    assert says in text_of(response)
    assert not Stack.objects.visible_to(member).exists()


def test_a_taken_name_is_refused_and_nothing_typed_is_lost(submit):
    stack_at(submit(template=ECHO))
    typed = {"template": "\n" + ECHO, "parameters": "word=</textarea>", "environment": "parameters: {}"}
    response = submit(**typed, strict="on")
    assert response.status_code == 409
    assert "A stack named mine already exists." in response.text
    areas = dict(re.findall(r'<textarea name="(\w+)"[^>]*>\n(.*?)</textarea>', response.text, re.DOTALL))
    assert {name: html.unescape(areas[name]) for name in typed} == typed
    assert re.search(r'name="strict"[^>]*checked', response.text)


def test_after_a_refusal_only_the_mended_file_need_be_sent(submit, word):
    refused = submit(folder={"main.yaml": PARENT, "parts/child.yaml": "resources: ["})
    assert "parts/child.yaml:" in text_of(refused)
    assert word(submit({"child.yaml": ECHO}, kept=kept_by(refused))) == "none"


def test_files_are_attached_and_removed_without_making_a_stack(submit, member):
    attached = submit({"a.yaml": ECHO, "b.yaml": ECHO}, attach="")
    assert list(json.loads(kept_by(submit(kept=kept_by(attached), remove="a.yaml")))) == ["b.yaml"]
    assert not Stack.objects.visible_to(member).exists()


def test_an_example_can_be_customised(client, submit, stacks):
    kept = kept_by(client.get("/stacks/new/", {"example": "web-shop"}))
    response = submit(
        kept=kept, environments="environments/staging.yaml", environment="parameter_defaults: {stage: qa}"
    )
    assert stacks.outputs(stacks.wait(stack_at(response)))["database"] == "qa database on m1.tiny"


def test_a_zip_is_unpacked(submit, word):
    assert (
        word(submit({"Site.ZIP": zipped({"site/top.yaml": PARENT, "site/parts/child.yaml": ECHO})})) == "none"
    )


def test_nothing_of_a_refused_zip_is_kept(submit):
    response = submit({"site.zip": zipped({"main.yaml": ECHO, "../escape.yaml": ""})})
    assert (response.status_code, kept_by(response)) == (400, "{}")
    assert "site.zip is refused, because '../escape.yaml' leads outside" in text_of(response)


def test_a_field_wins_over_text_and_an_empty_one_sets_nothing(submit, word):
    fields = {"template": ECHO, "environment": "parameters: {word: environment}"}
    assert word(submit(**fields, parameters="word=text", **{"parameter.word": "a\r\nb"})) == "a\nb"
    assert word(submit(**fields, name="other", **{"parameter.word": ""})) == "environment"


def test_the_form_is_made_from_the_parameters(submit):
    parameters = {
        "size": {"type": "number", "default": 2, "constraints": [{"range": {"min": 1, "max": 9}}]},
        "tier": {"type": "string", "label": "Tier", "constraints": [{"allowed_values": ["gold", "tin"]}]},
        "key": {"type": "string", "hidden": True, "default": "hunter2"},
    }
    groups = [{"label": "Plan", "description": "What it costs.", "parameters": ["tier"]}]
    template = hot(parameters=parameters, parameter_groups=groups)
    response = submit(
        {"main.yaml": template, "e.yaml": "parameters: {size: 5}"}, environments="e.yaml", check=""
    )
    text = text_of(response)
    assert "Plan What it costs. Tier tier required Choose one goldtin Other size" in text
    assert "A number · 1 to 9. Default from e.yaml:1." in text
    assert "Still to be filled in: Tier" in text
    assert re.search(r'name="parameter.key"[^>]*type="password"', response.text)
    assert "hunter2" not in response.text


def test_a_check_draws_the_stack_and_builds_nothing(submit, member):
    response = submit(
        folder={"main.yaml": PARENT, "parts/child.yaml": hot({"a": resource("Valeu")})}, check=""
    )
    assert "Did you mean OS::Heat::Value?" in response.text
    assert re.search(r'<g(?=[^>]*data-address="child.a")(?=[^>]*style-cause)', response.text)
    assert not Stack.objects.visible_to(member).exists()


def test_what_was_typed_outlasts_a_template_that_does_not_parse(submit):
    response = submit(template="resources: [", **{"parameter.word": "typed"})
    assert 'name="parameter.word" value="typed"' in response.text


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig"])
def test_a_template_that_windows_saved_is_read(submit, word, encoding):
    template = ECHO.replace("none", "café").encode(encoding)
    assert word(submit({"main.yaml": template})) == "café"


@pytest.mark.parametrize(
    "template",
    [
        ECHO.replace("none", "café").encode("cp1252"),
        ECHO.replace("none", "\ud800").encode("utf-16", "surrogatepass"),
        ECHO.replace("none", '"\\ud800"'),
    ],
    ids=["a code page", "half a UTF-16 pair", "half a pair, escaped"],
)
def test_a_template_that_is_not_unicode_text_is_refused_by_name(submit, template):
    response = submit({"main.yaml": template})
    assert response.status_code == 400
    assert "main.yaml:" in text_of(response)


@pytest.mark.parametrize("hidden", [{"kept": r'{"\ud800": ""}'}, {"paths": r'["chosen/\ud800"]'}], ids=ascii)
def test_a_file_name_that_is_not_text_is_refused(submit, hidden):
    assert submit(folder={"main.yaml": ECHO}, **hidden).status_code == 400


def test_half_a_pair_in_a_json_parameter_is_refused(submit):
    template = hot(parameters={"map": {"type": "json"}})
    response = submit(template=template, parameters=r'map={"a": "\ud800"}')
    assert response.status_code == 400
    assert "The parameter map must be" in text_of(response)
