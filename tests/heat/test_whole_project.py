"""`orchweb inspect --all`."""

import json

import pytest
from click.testing import CliRunner

from orchweb.cli.main import main
from orchweb.heat.inspection import listing
from tests.heat.support import PASSWORD, refusal

NO_HOST = "ResourceInError: Went to status ERROR due to No valid host was found for {}."


def inspect_all(*words):
    return CliRunner().invoke(main, ["inspect", "--all", *words], catch_exceptions=False)


def stacks_in(result):
    return {stack["stack_name"]: stack for stack in json.loads(result.stdout)["stacks"]}


def test_every_stack_is_listed_and_a_cause_that_two_share_is_explained_once(heat_project):
    heat_project.add("sound")
    heat_project.add("lonely", "UPDATE_FAILED", "The disk is full")
    for name in ("east", "west"):
        heat_project.add_recorded(name, "shop")

    result = inspect_all()

    assert result.exit_code == 1
    assert "sound    CREATE_COMPLETE" in result.stdout
    assert "2 stacks failed alike, such as east:" in result.stdout
    assert result.stdout.count("The script exited with status 3.") == 1
    assert "also in west   cluster.1.join" in result.stdout
    assert "The disk is full" in result.stdout
    assert result.stdout.endswith("4 stacks: 3 failed, from 2 causes\n")
    assert PASSWORD not in result.output


def test_json_has_each_report_and_each_cause(heat_project):
    for name in ("east", "west"):
        heat_project.add(name, "CREATE_FAILED", NO_HOST.format(f"{name}-part-abcdefgh2345"))

    result = inspect_all("--format", "json")

    [cause] = json.loads(result.stdout)["causes"]
    assert [stack["stack_name"] for stack in cause["stacks"]] == ["east", "west"]
    assert stacks_in(result)["west"]["diagnostics"][0]["code"] == "cloud-error"


@pytest.mark.parametrize(("names", "last_line"), [([], "0 stacks"), (["sound"], "1 stack, and none failed")])
def test_a_project_with_no_failure_exits_with_0(heat_project, names, last_line):
    for name in names:
        heat_project.add(name)

    result = inspect_all()

    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, last_line)


def test_only_the_failed_are_read_if_that_is_asked(heat_project):
    heat_project.add("sound")
    heat_project.add("undone", "ROLLBACK_COMPLETE")

    assert list(stacks_in(inspect_all("--failed", "--format", "json"))) == ["undone"]
    assert not [path for path in heat_project.asked() if "sound" in path]


def test_a_long_list_is_read_in_pages_and_is_of_one_project(heat_project, monkeypatch):
    monkeypatch.setattr(listing, "STACKS_A_PAGE", 2)
    for name in "abcd":
        heat_project.add(name)

    assert list(stacks_in(inspect_all("--format", "json"))) == list("abcd")
    assert sum("tenant=admin" in path for path in heat_project.asked()) == 3


@pytest.mark.parametrize("is_purged", [False, True])
def test_a_stack_that_goes_midway_is_left_out(heat_project, is_purged):
    heat_project.add("first", "CREATE_FAILED")
    heat_project.add("second")
    heat_project.faults["first/.*/template"] = lambda: heat_project.delete("second", is_purged=is_purged)

    result = inspect_all("--format", "json")

    assert (result.exit_code, list(stacks_in(result))) == (1, ["first"])
    assert "second has been deleted meanwhile" in result.stderr


def test_a_heat_that_stops_answering_is_given_up_and_its_list_is_still_reported(heat_project):
    for name in "abcde":
        heat_project.add(name, "CREATE_FAILED", "The disk is full")
    heat_project.faults["/stacks/"] = refusal(503, "Down.")

    result = inspect_all()

    assert result.exit_code == 2
    assert "Not read: a, b, c. 3 tries failed: " in result.stdout
    assert "Not read: d, e. Heat was not asked" in result.stdout
    assert "5 stacks failed alike" in result.stdout


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        (refusal(401, "No."), "Heat refused the credentials"),
        (refusal(404, "No."), "Heat's API is not at"),
        ((200, {"versions": []}), "Heat's API is not at"),
    ],
)
def test_a_list_that_cannot_be_had_is_said(heat_project, fault, said):
    heat_project.faults[""] = fault

    result = inspect_all()

    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


@pytest.mark.parametrize("words", [["shop"], ["--follow"], ["-t", "main.yaml"]])
def test_what_is_about_one_stack_is_refused(heat_project, words):
    assert (inspect_all(*words).exit_code, heat_project.requests) == (2, [])
