import codecs

import pytest

from orchweb.authoring.fixes import edited, fixes_of
from orchweb.engine.plan.validate import validate
from orchweb.hot.limits import Limits
from tests.support import blueprint

MAIN = """\
heat_template_version: wallaby
parameters:
  volume_size: {type: number, default: 1}  # größe 🙂
  disk1: {type: string, default: a, constraints: [allowed_values: [a, large]]}
  net_a: {type: string, default: a}
conditions:
  wanted: true
  spared: {not: wanted}
resources:
  volume:
    type: "OS::Cinder::Volume"
    condition: wanted
    properties:
      'size': {get_param: volume_size}  # in GiB
      name: {get_param: disk1}
      description: {get_param: net_a}
  part: {description: 🙂, type: part.yaml, properties: {flavor: x}, depends_on: [volume]}
outputs:
  state: {value: {get_attr: [volume, status]}}
  address: {value: {get_attr: [part, address]}}
  id:
    value:
      - get_resource: volume"""
PART = """\
heat_template_version: 2021-04-16
parameters: {flavor: {type: string}}
outputs: {address: {value: x}}
"""
SLIPS = [
    ("heat_template_version", "heat_template_verison"),
    ("wallaby", "walaby"),
    ("resources:", "resource:"),
    ("type: number", "type: Number"),
    ("Cinder::Volume", "Cinder::Volme"),
    ("condition: wanted", "condition: watned"),
    ("    properties:", "    propertes:"),
    ("'size'", "'sise'"),
    ("get_param: volume_size", "get_param: volumesize"),
    ("{get_param: volume_size}", "{get_parm: volume_size}"),
    ("{flavor: x}", "{flavour: x}"),
    ("[volume]", "[volmue]"),
    ("volume, status", "volume, staus"),
    ("[volume, status", "[volum, status"),
    ("part, address", "part, adress"),
    ("get_resource: volume", "get_resource: Volume"),
]


def fixed(repository, content, *words):
    repository.write({"part.yaml": PART})
    (path := repository.folder / "main.yaml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    repository.run("validate", "--fix", *words)
    return path.read_bytes()


@pytest.mark.parametrize(("right", "wrong"), SLIPS)
def test_a_slip_is_put_right(repository, right, wrong):
    assert right in MAIN
    assert fixed(repository, MAIN.replace(right, wrong)) == MAIN.encode()


def test_slips_that_hide_each_other_are_put_right_in_one_run(repository):
    text = MAIN
    for right, wrong in SLIPS:
        text = text.replace(right, wrong)
    assert fixed(repository, text, "main.yaml") == MAIN.encode()


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_every_other_byte_stays(repository, newline, mark, encoding):
    def saved(text):
        return mark + text.replace("\n", newline).encode(encoding)

    assert fixed(repository, saved(MAIN.replace("wallaby", "walaby").replace("flavor", "flavr"))) == saved(
        MAIN
    )


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("get_param: disk1", "get_param: disk2"),
        ("get_param: net_a", "get_param: net_b"),
        ("get_param: volume_size", "get_param: volume_sizes"),
        ("get_param: volume_size", "get_param: vol_size"),
        ("  volume_size: {", "  volme_size: {"),
        ("  volume_size: {", "  volume_Size: {"),
        ("  volume:\n", "  volmue:\n"),
        ("{value: {get_attr: [part, address]}}", "{value: {get_params: page}}"),
        ("default: a, con", "default: larg, con"),
        ("      name:", "      sise: 2\n      name:"),
        ("'size': {get_param: volume_size}", "sise: big"),
        ("'size':", "sise: 1\n      siez:"),
        ("{get_param: net_a}", "{get_param: &shared net_A}\n      metadata: {note: *shared}"),
        ("{get_param: disk1}", "{get_resource: prat}"),
        ("{get_param: disk1}", "0644"),
    ],
)
def test_what_is_doubtful_or_brings_a_new_error_is_left(repository, right, wrong):
    doubtful = MAIN.replace(right, wrong)
    assert doubtful != MAIN
    assert fixed(repository, doubtful.replace("wallaby", "walaby")) == doubtful.encode()


@pytest.mark.parametrize(
    ("declared", "uses", "is_fixed"),
    [
        ("galrea", ["galera"], False),
        ("galrea", ["galera", "galera"], False),
        ("galera", ["galera", "galrea"], True),
        ("count", ["count", "count", "mount"], False),
        ("flavor", ["flavr"], True),
    ],
)
def test_a_declared_name_is_spread_only_if_something_shows_that_it_is_right(
    repository, declared, uses, is_fixed
):
    def text(names):
        calls = ", ".join(f"get_param: {name}" for name in names)
        parameters = f"parameters: {{{declared}: {{type: string}}}}"
        return f"heat_template_version: wallaby\n{parameters}\noutputs: {{o: {{value: [{calls}]}}}}"

    assert fixed(repository, text(uses)).decode() == text([declared] * len(uses) if is_fixed else uses)


def test_a_word_that_two_roots_spell_differently_is_left(repository):
    environment = "parameters: {flavor: x}\n"
    roots = "roots: [{template: a.yaml, environments: [e.yaml]}, {template: b.yaml, environments: [e.yaml]}]"
    files = {"a.yaml": PART, "b.yaml": PART.replace("flavor", "flavour"), "e.yaml": environment}
    repository.write(files | {"orchweb.yaml": roots})
    assert repository.report("validate", "--fix")["fixes"] == []


def test_a_file_outside_the_folder_is_left_and_a_link_stays_one(repository):
    wrong = PART.replace("outputs", "ouputs")
    parent = "heat_template_version: wallaby\nresources: {a: {type: ../out.yaml}, b: {type: link.yaml}}"
    repository.write({"in/main.yaml": parent, "in/part.yaml": wrong, "out.yaml": wrong})
    repository.write({"in/env.yaml": "parameter_defaults: {flavor: x}"})
    (repository.folder / "in/link.yaml").symlink_to("part.yaml")
    repository.run("validate", "in", "--fix")
    assert [(repository.folder / name).read_text() for name in ("in/part.yaml", "out.yaml")] == [PART, wrong]
    assert (repository.folder / "in/link.yaml").is_symlink()


def offered(text):
    made = blueprint(text, {"part.yaml": PART})
    bundle = made.bundle(Limits())
    diagnostics = validate(made, bundle=bundle).diagnostics
    return [fix for found in diagnostics for fix in fixes_of(found, bundle.parsed(found.file))]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (MAIN.replace("{get_param: disk1}", "0644"), MAIN.replace("{get_param: disk1}", '"0644"')),
        (MAIN.replace("get_param: disk1", "get_param: disk2"), MAIN),
        (
            "heat_template_version: 2013-05-23\nconditions: {}",
            "heat_template_version: 2016-10-14\nconditions: {}",
        ),
    ],
)
def test_an_editor_is_offered_the_doubtful_fixes(text, result):
    [fix] = offered(text)
    assert not fix.certain
    assert edited(text, [fix.edit]) == result


def test_no_fix_tells_a_secret():
    hidden = MAIN.replace("default: a, con", "hidden: true, default: larger, con")
    assert not [fix for fix in offered(hidden) if "larger" in fix.title]
