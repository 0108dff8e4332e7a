import pytest
import yaml

from orchweb.authoring.disk import LocalFiles
from orchweb.authoring.project import LocalProject
from orchweb.hot import bundle
from orchweb.hot.limits import Limits
from tests.growth import outgrowing
from tests.support import hot, resource

GOOD = hot({"note": resource("Value", value="fine")})
BAD = hot({"note": resource("Value", value="fine", colour="red")})
SIZED = hot({"note": resource("Value", value={"get_param": "size"})}, parameters={"size": {"type": "number"}})


def parent(type_name, **properties):
    return hot({"part": resource(type_name, **properties)})


def registry(**sections):
    return yaml.safe_dump({"resource_registry": sections.pop("types")} | sections)


def test_roots_are_the_templates_that_nothing_refers_to(repository):
    repository.write(
        {
            "a/main.yaml": parent("../lib/part.yaml"),
            "b.yml": parent("lib/part.yaml"),
            "lib/part.yaml": BAD,
            "pipeline.yaml": "parameters: {x: 1}\nsteps: []",
            "main.j2.yaml": f"{GOOD}{{% for %}}",
            "main.test.yaml": "parameters: {x: 1}",
        }
    )
    assert repository.roots(".") == [("a/main.yaml",), ("b.yml",)]
    assert repository.findings(".") == [("unknown-property", "lib/part.yaml")]


def test_a_child_is_checked_through_a_parent_outside_the_folder(repository):
    facade = hot(outputs={"data": {"resource_facade": "metadata"}})
    parts = {"a": resource("lib/a.yaml", size="big"), "b": resource("lib/b.yaml"), "c": resource("c.yaml")}
    repository.commit({"main.yaml": hot(parts), "lib/a.yaml": BAD, "lib/b.yaml": facade, "c.yaml": BAD})
    assert set(repository.findings("lib")) == {
        ("unknown-property", "main.yaml"),
        ("unknown-property", "lib/a.yaml"),
    }


def test_the_children_of_a_broken_parent_are_no_roots_and_are_still_checked(repository):
    repository.write({"main.yaml": parent("part.yaml") + "]", "part.yaml": BAD})
    assert repository.roots(".") == [("main.yaml",)]
    assert repository.findings(".") == [("syntax", "main.yaml"), ("unknown-property", "part.yaml")]


def test_templates_in_a_circle_are_not_passed_over(repository):
    repository.write({"a.yaml": parent("b.yaml"), "b.yaml": parent("a.yaml")})
    assert [code for code, _ in repository.findings(".")] == ["cycle"]


def test_a_template_that_lacks_its_version_is_not_passed_over(repository):
    repository.write({"main.yaml": GOOD.partition("\n")[2]})
    assert repository.findings(".") == [("bad-version", "main.yaml")]


def test_a_root_is_checked_with_each_environment_that_maps_its_types(repository):
    repository.write(
        {
            "main.yaml": parent("My::Part", size=1),
            "env/large.yaml": registry(types={"My::Part": "../large.yaml"}),
            "env/small.yaml": registry(types={"My::Part": "../small.yaml"}),
            "large.yaml": SIZED,
            "small.yaml": GOOD,
        }
    )
    assert repository.roots(".") == [("main.yaml", "env/large.yaml"), ("main.yaml", "env/small.yaml")]
    assert repository.findings(".") == [("unknown-property", "main.yaml")]


def test_neighbours_keep_their_own_environments(repository):
    for folder, child, values in ((".", SIZED, {"size": 1}), ("a", GOOD, {}), ("b", SIZED, {"size": 2})):
        repository.write(
            {
                f"{folder}/main.yaml": parent("My::Part", **values),
                f"{folder}/env.yaml": registry(types={"My::Part": "part.yaml"}),
                f"{folder}/part.yaml": child,
            }
        )
    assert sorted(repository.roots(".")) == [(f"{at}main.yaml", f"{at}env.yaml") for at in ("a/", "b/", "")]


def test_values_are_checked_with_the_root_that_declares_them(repository):
    repository.write({"a.yaml": GOOD, "b.yaml": SIZED, "values.yaml": "parameters: {size: big}"})
    assert repository.findings(".") == [("wrong-type", "values.yaml")]


def test_an_environment_that_fits_no_root_is_checked_and_its_values_are_not_shown(repository):
    repository.write({"a.yaml": GOOD, "env.yaml": "parameter_defaults:\n  key: [swordfish\n"})
    assert repository.findings(".") == [("syntax", "env.yaml")]
    assert "swordfish" not in repository.run("validate", ".").output


def test_options_apply_to_every_root_that_they_suit(repository):
    repository.write({"a.yaml": GOOD, "b.yaml": SIZED})
    assert repository.findings(".", "-P", "size=big") == [("wrong-type", "b.yaml")]
    assert "Did you mean size?" in repository.run("validate", ".", "-P", "sise=1").stderr


@pytest.mark.parametrize("in_git", [True, False])
def test_what_git_ignores_is_skipped_unless_it_is_named(repository, in_git):
    files = {"build/a.yaml": BAD, "lib/b.gen.yaml": BAD, "lib/c.gen.yaml": GOOD}
    ignores = {".gitignore": "build/\n*.gen.yaml", "lib/.gitignore": "!c.gen.yaml"}
    (repository.commit if in_git else repository.write)(files | ignores)
    assert repository.roots(".") == [("lib/c.gen.yaml",)]
    assert repository.roots("build") == [("build/a.yaml",)]


def test_a_folder_with_no_templates_is_no_pass(repository):
    assert repository.run("validate", ".").exit_code == 2


def test_a_file_that_is_reached_by_a_link_is_one_child(repository):
    repository.write({"a/main.yaml": parent("lib/part.yaml"), "b.yaml": parent("lib/part.yaml")})
    repository.write({"lib/part.yaml": BAD})
    (repository.folder / "a/lib").symlink_to("../lib")
    assert repository.roots(".") == [("a/main.yaml",), ("b.yaml",)]
    assert len(repository.findings(".")) == 1


def test_each_file_is_parsed_once(repository, monkeypatch):
    repository.write({f"root{number}.yaml": parent("part.yaml") for number in range(5)} | {"part.yaml": GOOD})
    parsed, load = [], bundle.load
    monkeypatch.setattr(bundle, "load", lambda name, *rest: parsed.append(name) or load(name, *rest))
    repository.run("validate", ".")
    assert len(parsed) == 6


PROJECT = {
    "main.yaml": parent("My::Part", size=1),
    "good.yaml": registry(types={"My::Part": "sized.yaml"}),
    "unused.yaml": registry(types={"My::Part": "plain.yaml"}),
    "sized.yaml": SIZED,
    "plain.yaml": GOOD,
    "old/main.yaml": BAD,
    "orchweb.yaml": "roots:\n- {template: main.yaml, environments: [good.yaml]}\nexclude: [old/]",
}


@pytest.mark.parametrize("words", [[], ["."], ["main.yaml"], ["--changed", "sized.yaml"]])
def test_a_project_file_names_the_environments(repository, words):
    repository.write(PROJECT)
    assert repository.findings(*words) == []


def test_the_command_line_beats_the_project_file(repository):
    repository.write(PROJECT)
    assert repository.findings("main.yaml", "-e", "unused.yaml") == [("unknown-property", "main.yaml")]


@pytest.mark.parametrize("argument", [".", "main.yaml"])
@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("root: [main.yaml]", "unknown-key"),
        ("roots: [mian.yaml]", "missing-file"),
        ("roots: main.yaml", "bad-definition"),
        ("roots: [{environments: []}]", "missing-key"),
        ("roots: [{template: main.yaml, environments: [3]}]", "bad-definition"),
        ("ignore: [raec]", "bad-definition"),
        ("strict: maybe", "bad-definition"),
        ("roots: [", "syntax"),
    ],
)
def test_a_mistake_in_the_project_file_is_an_error(repository, argument, text, code):
    repository.write({"main.yaml": parent("My::Part"), "orchweb.yaml": text})
    assert repository.findings(argument) == [(code, "orchweb.yaml")]


def test_a_project_file_has_values_and_rules(repository):
    entry = "roots:\n- template: main.yaml\n  parameters: {size: big}\nignore: [duplicate-key]"
    repository.write({"app/main.yaml": f"{SIZED}outputs: {{}}", "app/orchweb.yaml": entry})
    [found] = repository.report("validate", ".")["diagnostics"]
    assert [(place["file"], place["line"]) for place in found["related"]] == [("app/orchweb.yaml", 3)]


def test_a_changed_file_is_checked_through_the_roots_that_use_it(repository):
    script = hot({"note": resource("Value", value={"get_file": "boot.sh"})})
    repository.commit({"a.yaml": parent("part.yaml"), "part.yaml": script, "boot.sh": "", "b.yaml": BAD})
    assert repository.roots("--changed", "boot.sh", "README.md") == [("a.yaml",)]
    assert repository.roots("--changed") == []
    repository.git("rm", "-q", "part.yaml")
    assert repository.findings("--changed") == [("missing-file", "a.yaml")]


def test_unsaved_texts_decide_which_roots_reach_a_file(repository):
    repository.write({"main.yaml": GOOD, "part.yaml": GOOD})
    project = LocalProject(repository.folder, disk := LocalFiles(Limits()))
    assert [root.template for root in project.roots_reaching(["part.yaml"])] == ["part.yaml"]
    disk.unsaved[path := project.path("main.yaml")] = parent("part.yaml") + "half: [typed"
    project.changed(path)
    assert [root.template for root in project.roots_reaching(["part.yaml"])] == ["main.yaml"]


@pytest.mark.parametrize(
    "environment",
    ["parameters: {size: 1}", "parameter_defaults: {size: 1}", registry(types={"My::Part": "../part.yaml"})],
    ids=["parameters", "defaults", "registry"],
)
def test_a_root_is_not_compared_with_the_environments_of_every_other_folder(repository, environment):
    main = parent("My::Part") if "My::Part" in environment else SIZED

    def find_roots(count):
        repository.write({"part.yaml": GOOD})
        for number in range(count):
            repository.write({f"app{number}/main.yaml": main, f"app{number}/env.yaml": environment})
        roots = LocalProject(repository.folder, LocalFiles(Limits())).roots
        assert {(root.template, *root.environments) for root in roots if root.environments} == {
            (f"app{number}/main.yaml", f"app{number}/env.yaml") for number in range(count)
        }

    assert outgrowing(find_roots) == {}


@pytest.mark.parametrize("name", ["app{}x-env.yaml", "site{}.yaml"], ids=["namesakes", "strangers"])
@pytest.mark.parametrize(
    "environment",
    ["parameters: {size: 1}", "parameter_defaults: {size: 1}", registry(types={"My::Part": "part.yaml"})],
    ids=["parameters", "defaults", "registry"],
)
def test_a_root_is_not_compared_with_every_environment_of_its_folder(repository, environment, name):
    main = parent("My::Part") if "My::Part" in environment else SIZED

    def find_roots(count):
        repository.write({"part.yaml": GOOD})
        pairs = {(f"app{number}x.yaml", name.format(number)) for number in range(count)}
        for template, own in pairs:
            repository.write({template: main, own: environment})
        roots = LocalProject(repository.folder, LocalFiles(Limits())).roots
        if name.startswith("app"):
            assert {(root.template, *root.environments) for root in roots if root.environments} == pairs

    assert outgrowing(find_roots, 16) == {}
