import re
import shutil

import pytest

from orchweb.authoring.assist.rename import RenameError, rename
from tests import CHECKOUT
from tests.authoring.assist.support import HEAD, SHOP, Desk, changed, pointing, save

GIB, SIZE = ("parts/disk.yaml", "g¦ib: {type"), ("parts/disk.yaml", "si¦ze: {value")
TIER, VOLUME = ("parts/disk.yaml", "ti¦er: {type"), ("parts/disk.yaml", "vol¦ume:")
COUNT = ("main.yaml", "co¦unt: {type")
SPARE = "    properties:\n      gib: {get_param: [sizes, large]}"
OTHER_DISK = f"{HEAD}parameters: {{gib: {{type: number}}, tier: {{type: string, default: a}}}}\n"


def renamed(desk, new="fresh"):
    files = dict(desk.files)
    for extent in reversed(
        rename(desk.watched.whole_library(desk.texts), desk.file, desk.offset, new).extents
    ):
        files[extent.file] = files[extent.file][: extent.start] + new + files[extent.file][extent.end :]
    return files


def counts(files):
    return {name: text.count("fresh") for name, text in files.items() if "fresh" in text}


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        (COUNT, {"main.yaml": 4, "env.yaml": 1}),
        (("env.yaml", "co¦unt"), {"main.yaml": 4, "env.yaml": 1}),
        (GIB, {"main.yaml": 2, "parts/disk.yaml": 3}),
        (TIER, {"env.yaml": 1, "parts/disk.yaml": 2}),
        (SIZE, {"main.yaml": 3, "parts/disk.yaml": 1}),
        (VOLUME, {"main.yaml": 1, "parts/disk.yaml": 1, "env.yaml": 1}),
        (("main.yaml", "spa¦re:"), {"main.yaml": 2, "env.yaml": 1}),
        (("main.yaml", "[dis¦ks]"), {"main.yaml": 5}),
        (("main.yaml", "ma¦ny: {not"), {"main.yaml": 3}),
    ],
)
def test_a_name_changes_in_parents_children_and_environments(tmp_path, place, expected):
    files = renamed(Desk(tmp_path, pointing(*place)))
    assert counts(files) == expected
    assert Desk(tmp_path, files).check().diagnostics == []


def test_templates_that_stand_in_for_each_other_change_together(tmp_path):
    files = SHOP | {"other.yaml": OTHER_DISK, "cheap.yaml": "resource_registry: {Shop::Disk: other.yaml}\n"}
    assert counts(renamed(Desk(tmp_path, pointing(*GIB, files))))["other.yaml"] == 1


def test_another_stack_with_the_same_names_is_left_alone(tmp_path):
    files = {f"{folder}/{name}": text for folder in "ab" for name, text in SHOP.items()}
    for file, marked in (COUNT, GIB, TIER):
        found = counts(renamed(Desk(tmp_path, pointing(f"a/{file}", marked, files))))
        assert {name[0] for name in found} == {"a"}


def test_a_broken_file_that_only_holds_a_longer_word_is_no_obstacle(tmp_path):
    files = pointing(*COUNT) | {"other.yaml": f"{HEAD}description: [account"}
    assert counts(renamed(Desk(tmp_path, files))) == {"main.yaml": 4, "env.yaml": 1}


def test_the_project_file_tests_and_ignored_environments_follow(tmp_path):
    files = SHOP | {
        "orchweb.yaml": "roots: [{template: main.yaml, environments: [env.yaml], parameters: {count: 1}}]\n",
        "main.test.yaml": "template: main.yaml\nruns: [{name: count, parameters: {count: 2}}]\n",
        ".gitignore": "local.yaml\n",
        "local.yaml": "parameters: {count: 4}\n",
    }
    found = counts(renamed(Desk(tmp_path, pointing(*COUNT, files))))
    assert [found.get(name) for name in ("orchweb.yaml", "main.test.yaml", "local.yaml")] == [1, 1, 1]


def test_the_addresses_and_expectations_of_a_test_follow(tmp_path):
    run = (
        "{fail: [disks.0.volume], mock: {spare.volume: {size: 1}}, expect: {changes: {keep: [spare.volume]}}}"
    )
    expected = "{outputs: {total.0: {$id_of: disks.*.volume}}, resources: {spare: {properties: {gib: 9}}}}"
    test = f"template: main.yaml\nenvironments: [env.yaml]\nruns:\n- {run}\n- expect: {expected}\n"
    files = SHOP | {"main.test.yaml": test}
    for place, count in ((VOLUME, 4), (GIB, 1), (("main.yaml", "to¦tal"), 1)):
        assert counts(renamed(Desk(tmp_path, pointing(*place, files))))["main.test.yaml"] == count
    files = changed(
        "main.test.yaml",
        "spare: {properties: {gib",
        "disks: {properties: {resource_def.properties.gib",
        files,
    )
    with pytest.raises(RenameError, match=r"main\.test\.yaml"):
        renamed(Desk(tmp_path, pointing(*GIB, files)))


@pytest.mark.parametrize(
    "written",
    [
        "    properties: {if: [many, {gib: 1}, {map_merge: [{'gib': 2}]}]}",
        "    metadata: {a: &shared {gib: 1}}\n    properties: {<<: *shared, gib: 2}\n    description: gib",
    ],
)
def test_properties_are_found_inside_calls_and_merges(tmp_path, written):
    files = pointing(*GIB, changed("main.yaml", SPARE, written))
    if "&" in written:
        with pytest.raises(RenameError, match="an alias repeats it"):
            renamed(Desk(tmp_path, files))
    else:
        assert counts(renamed(Desk(tmp_path, files)))["main.yaml"] == 3


def test_a_stack_made_from_a_file_follows(tmp_path):
    stack = "type: OS::Heat::Stack, properties: {template: {get_file: parts/disk.yaml}, parameters: {gib: 1}}"
    files = changed(
        "main.yaml",
        "outputs:",
        f"  far: {{{stack}}}\noutputs:\n  b: {{value: {{get_attr: [far, outputs, size]}}}}",
    )
    assert counts(renamed(Desk(tmp_path, pointing(*GIB, files))))["main.yaml"] == 3
    assert counts(renamed(Desk(tmp_path, pointing(*SIZE, files))))["main.yaml"] == 4


@pytest.mark.parametrize(
    ("place", "file", "old", "new", "reason"),
    [
        (COUNT, "main.yaml", "admin", "{get_param: {get_param: password}}", "without being written"),
        (GIB, "main.yaml", SPARE, "    properties: {get_param: sizes}", "without being written"),
        (GIB, "main.yaml", SPARE, "    properties: {map_merge: {get_param: sizes}}", "without being written"),
        (SIZE, "main.yaml", "[disks, size]", "[spare]", "without being written"),
        (SIZE, "main.yaml", "[disks, size]", "[spare, {get_param: password}]", "without being written"),
        (
            GIB,
            "main.yaml",
            "type: parts/disk.yaml",
            "type: {get_param: password}",
            "not known which template",
        ),
        (GIB, "main.yaml", "[disks]", "[disks", "not valid YAML"),
        (GIB, "main.yaml", "  gib: {get_param: [sizes, large]}", '  "g\\x69b": 1', "with escapes"),
        (TIER, "env.yaml", "tier: fast", "fresh: fast", "would apply"),
        (TIER, "main.yaml", "  sizes: {type", "  fresh: {type: string}\n  sizes: {type", "has a meaning"),
        (COUNT, "main.yaml", "  login:", "  fresh:", "is taken"),
        (VOLUME, "env.yaml", "volume:", "vol*:", "pattern"),
        (("main.yaml", "co¦unt: {get_param"), "env.yaml", "3", "3", "Only a parameter"),
    ],
)
def test_a_rename_that_could_be_incomplete_is_refused(tmp_path, place, file, old, new, reason):
    with pytest.raises(RenameError, match=reason):
        renamed(Desk(tmp_path, pointing(*place, changed(file, old, new))))


def test_a_parameter_that_stands_for_a_built_in_property_is_not_renamed(tmp_path):
    files = changed("env.yaml", "  resources:", "  OS::Heat::Value: value.yaml\n  resources:")
    files["value.yaml"] = f"{HEAD}parameters: {{val¦ue: {{type: string}}}}\n"
    with pytest.raises(RenameError, match="no template of this project"):
        renamed(Desk(tmp_path, files))


def test_an_environment_that_fits_two_stacks_has_to_be_named(tmp_path):
    template = f"{HEAD}parameters: {{flavor: {{type: string}}}}\n"
    files = {"a.yaml": template, "b.yaml": template, "env.yaml": "parameters: {flavor: tiny}\n"}
    for file in ("a.yaml", "b.yaml"):
        with pytest.raises(RenameError, match="several stacks"):
            renamed(Desk(tmp_path, pointing(file, "fla¦vor", files)))
    files["orchweb.yaml"] = "roots: [{template: b.yaml, environments: [env.yaml]}]\n"
    assert counts(renamed(Desk(tmp_path, pointing("b.yaml", "fla¦vor", files)))) == {
        "b.yaml": 1,
        "env.yaml": 1,
    }


@pytest.mark.parametrize("new", ["", "two words", "yes", "12", "a.b", "a: b", "repeat", "tier"])
def test_a_new_name_must_be_free_and_mean_only_itself(tmp_path, new):
    with pytest.raises(RenameError):
        renamed(Desk(tmp_path, pointing(*GIB)), new)


def test_a_template_that_a_link_gives_two_names_is_one(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "link").symlink_to("parts")
    desk = Desk(tmp_path, pointing(*GIB, changed("main.yaml", "parts/disk", "link/disk")))
    assert counts(renamed(desk)) == {"main.yaml": 2, "parts/disk.yaml": 3}


@pytest.mark.parametrize("example", ["message-queue", "web-shop"])
@pytest.mark.slow
def test_an_example_finds_the_same_with_any_one_name_changed(tmp_path, example):
    shutil.copytree(CHECKOUT / "orchweb/examples" / example, tmp_path, dirs_exist_ok=True)
    files = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.rglob("*.yaml")}
    before, done = [found.code for found in Desk(tmp_path, files).check().diagnostics], 0
    for file, text in files.items():
        for name in re.finditer(r"(?m)^  (?=\w+:)", text) if text.startswith("heat_template") else ():
            desk = Desk(tmp_path, files | {file: f"{text[: name.end()]}¦{text[name.end() :]}"})
            save(tmp_path, after := renamed(desk))
            assert [found.code for found in Desk(tmp_path, after).check().diagnostics] == before
            done += 1
    assert done > 5
