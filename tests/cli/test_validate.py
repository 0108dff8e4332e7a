import json
import os
import shlex
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from orchweb.cli.main import main
from tests import CHECKOUT
from tests.cli.support import Site, write
from tests.support import hot, resource

GOOD = hot({"note": resource("Value", value="fine")})
MISSPELT = """
    heat_template_version: 2021-04-16
    resources:
      secret:
        type: OS::Heat::RandomString
        properties:
          lenght: 8
    """
REPEATS_A_KEY = "heat_template_version: 2021-04-16\ndescription: one\ndescription: two\n"


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(
        tmp_path,
        {
            "good.yaml": GOOD,
            "warned.yaml": REPEATS_A_KEY,
            "my stack/main.yaml": hot({"part": resource("parts/part.yaml")}),
            "my stack/parts/part.yaml": MISSPELT,
        },
    )


def validate(*words, **environ):
    return CliRunner().invoke(main, ["validate", *map(str, words)], env=environ, catch_exceptions=False)


def diagnostics(*words, **environ):
    return json.loads(validate(*words, "--format", "json", **environ).stdout)["diagnostics"]


def test_it_loads_nothing_slow_and_makes_no_data_directory(here):
    site = Site(here)
    result = site.execute(
        sys.executable,
        "-c",
        "import atexit, sys; from orchweb.cli.main import main; atexit.register(lambda: print(*sys.modules));"
        "main(['validate', '-t', 'good.yaml'])",
    )
    verdict, *modules = result.stdout.split()
    assert (verdict, result.returncode) == ("VALID", 0)
    assert {"django", "celery", "yaql", "rich", "requests", "netaddr", "cryptography"}.isdisjoint(modules)
    assert not site.data.exists()


def test_json_names_files_from_the_root_templates_folder(here):
    result = validate("-t", "my stack/main.yaml", "--format", "json")
    report = json.loads(result.stdout)
    [found] = report["diagnostics"]
    assert (result.exit_code, report["status"], result.stderr) == (1, "INVALID", "")
    assert (found["file"], found["line"], found["trace"][0]["file"]) == ("parts/part.yaml", 6, "main.yaml")


def test_github_annotations_have_paths_from_the_working_directory(here):
    assert validate("-t", here / "my stack/main.yaml", "--format", "github").stdout.splitlines() == [
        "::error file=my stack/parts/part.yaml,line=6,col=7,endColumn=12,title=unknown-property::"
        "OS::Heat::RandomString has no property lenght.%0ADid you mean length?"
        "%0Afrom my stack/main.yaml:3   part",
        "INVALID: 1 error",
    ]


def test_sarif_has_rules_regions_and_the_parents(here):
    log = json.loads(validate("-t", "my stack/main.yaml", "--format", "sarif").stdout)
    [run] = log["runs"]
    [result] = run["results"]
    assert log["version"] == "2.1.0"
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [result["ruleId"]]
    assert result["level"] == "error"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20stack/parts/part.yaml"},
        "region": {"startLine": 6, "startColumn": 7, "endColumn": 13},
    }
    [parent] = result["relatedLocations"]
    assert parent["physicalLocation"]["artifactLocation"]["uri"] == "my%20stack/main.yaml"


def test_several_templates_make_one_report_that_tells_a_shared_mistake_once(here):
    found = diagnostics(
        "-t", "warned.yaml", "-t", "good.yaml", "my stack/main.yaml", "my stack/parts/part.yaml"
    )
    assert [(diagnostic["severity"], diagnostic["file"]) for diagnostic in found] == [
        ("error", "my stack/parts/part.yaml"),
        ("warning", "warned.yaml"),
    ]
    assert validate("my stack/main.yaml", "good.yaml").exit_code == 1
    assert validate("warned.yaml", "good.yaml").exit_code == 0


def test_a_warning_passes_unless_strict_and_can_be_ignored(here):
    assert validate("-t", "warned.yaml").exit_code == 0
    assert validate("-t", "warned.yaml", "--strict").exit_code == 1
    assert validate("-t", "warned.yaml", "--strict", "--ignore", "duplicate-key").stdout == "VALID\n"
    assert validate("-t", "my stack/main.yaml", "--ignore", "unknown-property").exit_code == 1


def test_a_parameter_is_split_at_its_first_equals_sign(here):
    parameters = {"query": {"type": "string", "constraints": [{"allowed_values": ["a=b", ""]}]}}
    write(here, {"main.yaml": hot(parameters=parameters)})
    exits = [validate("main.yaml", "-P", pair).exit_code for pair in ("query=a=b", "query=", "query=a")]
    assert exits == [0, 0, 1]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "Name a template"),
        (["absent.yaml"], "Cannot read absent.yaml: No such file"),
        (["-t", "my stack"], "Cannot read my stack: Is a directory"),
        (["good.yaml", "-e", "absent.yaml"], "Cannot read absent.yaml"),
        (["good.yaml", "-P", "hunter2"], "NAME=VALUE"),
        (["good.yaml", "--ignore", "duplicate-keys"], "Did you mean duplicate-key?"),
        (["http://127.0.0.1:9/main.yaml"], "ORCHWEB_TEMPLATE_HOSTS"),
    ],
)
def test_bad_usage_exits_2_and_prints_no_report(here, words, complaint):
    result = validate(*words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr
    assert "hunter2" not in result.stderr


def test_a_bad_setting_is_named(here):
    result = validate("good.yaml", ORCHWEB_MAX_RESOURCES="many")
    assert result.exit_code == 2
    assert "ORCHWEB_MAX_RESOURCES" in result.stderr


def test_an_environment_outside_the_folder_resolves_its_own_references(here):
    environment = "resource_registry: {My::Part: lib/part.yaml}"
    write(here, {"app/main.yaml": hot({"part": resource("My::Part")})})
    write(here, {"site/env.yaml": environment, "site/lib/part.yaml": MISSPELT})
    [found] = diagnostics("-t", "app/main.yaml", "-e", "site/env.yaml")
    assert found["file"] == "../site/lib/part.yaml"
    assert found["trace"][0]["registry"]["file"] == "../site/env.yaml"


@pytest.mark.parametrize("spell", [str, Path.as_uri])
def test_absolute_paths_and_file_urls_are_read(here, spell):
    write(here, {"main.yaml": hot({"whole": resource(spell(here / "my stack/main.yaml"))})})
    result = validate(spell(here / "main.yaml"), "--format", "github")
    assert result.stdout.startswith("::error file=my stack/parts/part.yaml,line=6,")


@pytest.mark.parametrize(
    ("reference", "hint"),
    [("goood.yaml", "Did you mean good.yaml?"), ("pipe", "not a regular file"), ("nul\0", "")],
)
def test_a_reference_that_cannot_be_read_is_located(here, reference, hint):
    os.mkfifo(here / "pipe")
    write(here, {"main.yaml": hot({"note": resource("Value", value={"get_file": reference})})})
    [found] = diagnostics("main.yaml")
    assert (found["code"], found["file"], found["line"]) == ("missing-file", "main.yaml", 7)
    assert hint in (found["hint"] or "")


def test_the_operators_environments_apply(here):
    write(here, {"main.yaml": hot({"part": resource("Site::Part")})})
    write(here, {"etc/env.d/site.yaml": "resource_registry: {Site::Part: OS::Heat::None}"})
    assert validate("main.yaml").exit_code == 1
    assert validate("main.yaml", ORCHWEB_ENVIRONMENT_DIR=str(here / "etc/env.d")).exit_code == 0


def test_the_pre_commit_hook_checks_templates_and_passes_over_other_yaml(here):
    [hook] = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    _, _, *words = shlex.split(hook["entry"])
    write(here, {"ci.yaml": "# not a heat_template_version: at all\njobs: {}", "broken.yaml": f"{GOOD}\n]"})
    assert validate(*words, "ci.yaml").exit_code == 0
    assert validate("--only-templates", "ci.yaml").exit_code == 0
    assert [
        diagnostic["file"] for diagnostic in diagnostics(*words, "ci.yaml", "good.yaml", "broken.yaml")
    ] == ["broken.yaml"]


def test_a_path_written_from_the_root_in_a_nested_template_is_explained(here):
    write(here, {"main.yaml": hot({"a": resource("lib/a.yaml")}), "lib/b.yaml": GOOD})
    write(here, {"lib/a.yaml": hot({"b": resource("lib/b.yaml")})})
    assert "There is lib/b.yaml, but a path is relative" in validate("main.yaml").stdout
