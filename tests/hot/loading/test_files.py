"""Files as people save them, and as clients send them."""

import json

import pytest
import yaml

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import validate
from orchweb.hot.collect import collect, looks_like_template
from orchweb.hot.limits import Limits
from tests.growth import counted_calls
from tests.hot.support import VERSION, check, found, output, outputs

FILES = {
    "my stack/main.yml": VERSION + "resources:\n  crème: {type: A::B}\n" + output("{get_attr: [crème, o]}"),
    "my stack/env.yml": "parameter_defaults:\n  dish: brûlée\n"
    "resource_registry:\n  A::B: ../menü/dish.yaml\n",
    "menü/dish.yaml": VERSION + "parameters:\n  dish: {type: string}\n" + output("{get_param: dish}"),
}


def saved(save, files=FILES):
    """Validate the first file, with the second as its environment."""
    main, *environments = list(files)[:2]
    bundle = collect(lambda name: save(files[name]) if name in files else None, main, environments, Limits())
    return validate(Blueprint(bundle.files, main, environments))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_any_unicode_encoding_and_line_ending_gives_the_same_result(encoding, newline):
    result = saved(lambda text: text.replace("\n", newline).encode(encoding))
    assert (result.diagnostics, result.root.outputs["o"].value) == ([], "brûlée")


@pytest.mark.parametrize("entry", ["get_file: a.sh", '"get\\x5ffile": a.sh', 'type: "a.yam\\x6c"'])
def test_a_reference_is_followed_however_it_is_spelt(entry):
    bundle = collect(lambda name: entry.encode() if name == "main" else b"", "main", [], Limits())
    assert len(bundle.files) == 2


def test_a_file_that_can_refer_to_none_is_gathered_without_being_parsed():
    bundle = collect(lambda name: VERSION.encode(), "main.yaml", [], Limits())
    assert (list(bundle.files), list(bundle.shared)) == (["main.yaml"], [])


def test_latin_1_is_refused_at_its_line_with_the_cure():
    [error] = saved(lambda text: text.encode("latin-1"), dict(list(FILES.items())[:1])).diagnostics
    assert (error.code, error.line, error.column, error.hint) == ("syntax", 3, 5, "Save the file as UTF-8.")
    assert "another encoding" in error.message


def test_utf_16_that_breaks_off_is_refused_at_its_line():
    [error] = saved(lambda text: text.encode("utf-16")[:-1], {"a": VERSION + "description: é!"}).diagnostics
    assert (error.code, error.line, error.hint) == ("syntax", 2, "Save the file as UTF-8.")


def test_a_control_character_is_refused_at_its_column():
    [error] = saved(str.encode, {"a": VERSION + "description: é😀\x07"}).diagnostics
    assert (error.code, error.line, error.column) == ("syntax", 2, 16)


def test_a_replacement_character_that_is_really_there_is_text():
    assert saved(str.encode, {"main.yaml": VERSION + output("\ufffd")}).root.outputs["o"].value == "\ufffd"


def test_lines_are_counted_as_an_editor_does():
    [error] = saved(
        lambda text: text.replace("\n", "\r\n").encode("utf-16"), {"a": VERSION + "\nx: 1"}
    ).diagnostics
    assert (error.line, error.snippet) == (3, "x: 1")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (VERSION + "outputs:\n\to: {value: 1}", "indented with a tab"),
        (VERSION + "outputs:\n  o:\xa0a\n  p: 1", "no-break space"),
        (VERSION + "outputs:\n  o:\xa0a", "no-break space"),
        (f"```yaml\n{VERSION}```", "Markdown fence"),
        ("", "it is empty"),
        ("# To do\n", "it is empty"),
        ("parameter_defaults: {}", "looks like an environment"),
        ("AWSTemplateFormatVersion: 2010-09-09", "CloudFormation"),
        ('{"Resources": {}}', "CloudFormation"),
        ("Resources: {a: !Ref b}", "CloudFormation"),
        (VERSION + "---\n" + VERSION, "another document"),
        (VERSION + "description: &a\n  b: *a", "refers to what holds it"),
    ],
)
def test_a_file_that_is_no_template_says_why(text, says):
    [error] = saved(str.encode, {"main.yaml": text}).diagnostics
    assert says in f"{error.message} {error.hint}"


@pytest.mark.parametrize("version", ["2018-08-31", "'2018-08-31'", '"2018-08-31"', "rocky"])
def test_a_version_may_be_quoted_or_not(version):
    assert outputs(f"heat_template_version: {version}\n" + output("2020-01-01")) == {"o": "2020-01-01"}


def test_sections_may_be_empty_except_for_conditions():
    assert check("description:\nparameter_groups:\nparameters:\nresources:\noutputs:") == []
    assert found("conditions:") == found("conditions: []") == [("error", "bad-definition", "main.yaml", 1)]


def test_merge_keys_are_applied_and_overriding_one_is_no_duplicate():
    value = "[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {<<: [*a, *b], x: 3}, !!binary aGk=]"
    assert check(output(value)) == []
    assert outputs(output(value))["o"][2:] == [{"x": 3, "y": 1, "z": 2}, "hi"]


def test_a_mistake_in_an_anchor_is_reported_once_where_it_is_written():
    main = """
        resources:
          a: &token
            type: OS::Heat::RandomString
            properties: {lenght: 8}
          b: {<<: *token}
    """
    assert found(main) == [("error", "unknown-property", "main.yaml", 4)]


BROKEN = yaml.safe_load("heat_template_version: rocky\nresources: {a: {type: OS::Heat::Valeu}}")


def test_indented_json_keeps_its_own_lines():
    [error] = saved(str.encode, {"main.json": json.dumps(BROKEN, indent="\t")}).diagnostics
    assert (error.line, error.reconstructed, error.snippet.strip()) == (5, False, '"type": "OS::Heat::Valeu"')


def test_a_key_that_indented_json_repeats_is_warned_of_at_its_line():
    text = '{"heat_template_version": "rocky",\n "outputs": {"a": {"value": 1,\n "valu\\u0065": 2}}}'
    [warning] = saved(str.encode, {"main.json": text}).diagnostics
    assert (warning.code, warning.line, warning.path) == ("duplicate-key", 3, "outputs.a.value")


def test_sound_json_is_not_read_as_yaml_too():
    main = {"heat_template_version": "rocky", "resources": {"a": {"type": "OS::Heat::None"}}}
    with counted_calls() as calls:
        assert saved(str.encode, {"main.json": json.dumps(main, indent=1)}).diagnostics == []
    assert (calls["_load_json"] > 0, calls["_compose"]) == (True, 0)


def test_what_the_stock_client_flattens_is_shown_as_reconstructed_yaml():
    url = "file:///home/me/my%20stack/child.yaml"
    main = {"heat_template_version": "rocky", "resources": {"child": {"type": url}}}
    [error] = validate(Blueprint.of_request(main, files={url: json.dumps(BROKEN)})).diagnostics
    assert (error.file, error.path, error.reconstructed) == (url, "resources.a.type", True)
    assert error.snippet == "    type: OS::Heat::Valeu"


def test_files_are_gathered_through_templates_that_get_file_names():
    files = {
        "a": output("{get_file: lib/b.yaml}"),
        "lib/b.yaml": VERSION + output("{get_file: c}"),
        "lib/c": "\xff",
    }
    bundle = collect(lambda name: files[name].encode("latin-1"), "a", [], Limits())
    assert bundle.files == files | {"lib/c": "/w=="}


@pytest.mark.parametrize(("originals", "expected"), [(True, "last"), (False, "last\n")])
def test_a_block_that_ends_a_template_is_trimmed_as_heats_client_trims_it(originals, expected):
    files = {
        "main.yaml": "heat_template_version: rocky\nparameters: {p: {type: string}}\noutputs:\n"
        "  set: {value: {get_param: p}}\n  written:\n    value: |\n      last\n",
        "env.yaml": "parameters:\n  p: |\n    kept\n",
    }
    found = validate(Blueprint(files, "main.yaml", ["env.yaml"], relative=originals)).root.outputs
    assert (found["written"].value, found["set"].value) == (expected, "kept\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeffheat_template_version: rocky\n", True),
        ("description: x\nheat_template_version: rocky\n", True),
        ("---\n# Pasted from a page\n  heat_template_version: rocky\n  resources: {}\n", True),
        ('{"resources": {}, "heat_template_version": "rocky"}', True),
        ("# heat_template_version: rocky\nparameters: {}\n", False),
        ("parameter_defaults:\n  inner: |\n    heat_template_version: rocky\n", False),
    ],
)
def test_a_template_is_told_by_its_own_version_key(text, expected):
    assert looks_like_template(text) is expected


def test_a_bad_byte_is_reported_at_its_own_line_after_a_true_replacement_character():
    text = VERSION + "description: \ufffd\n# @\n"
    [error] = saved(lambda text: text.encode().replace(b"@", b"\xe9"), {"a": text}).diagnostics
    assert (error.line, error.column) == (3, 3)


def test_json_that_is_too_deep_to_walk_is_refused_in_a_hidden_parameter():
    declaration = f"parameters:\n  p: {{type: json, hidden: true, default: '{'[' * 600}{']' * 600}'}}\n"
    [error] = saved(str.encode, {"a": VERSION + declaration}).diagnostics
    assert error.code == "wrong-type"
