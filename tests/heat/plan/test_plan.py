"""`orchweb plan --heat-stack`, against what a real Heat answered. The fixture allows only GETs."""

import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from tests.heat.plan.support import edited, plan, told
from tests.heat.support import PASSWORD, STACKS, checkout_of, orchweb, refusal

LEDGER, OFFICE = STACKS / "ledger", "parts/office.yaml"
SAFE_CODE = "made-up-walnut-ferry"


@pytest.fixture
def name(heat):
    return heat.play("ledger")


@pytest.fixture
def checkout(tmp_path):
    """Its environment leaves the hidden value out."""
    return edited(tmp_path, ("env.yaml", f"parameter_defaults:\n  safe_code: {SAFE_CODE}\n", ""))


def listed(heat, name):
    return next(body for body in heat.reading["resources"] if body["resource_name"] == name)


def test_the_same_files_change_nothing_although_heat_masks_what_they_read(name, checkout):
    result = plan(name, checkout, "--fail-on", "change")
    assert result.changes == {}
    assert result.exit_code == 0


def test_the_deployed_registry_serves_if_no_environment_is_named(name, tmp_path):
    (tmp_path / "main.yaml").write_text((LEDGER / "main.yaml").read_text())
    result = plan(name, tmp_path)
    assert (result.report.status, result.changes) == ("VALID", {})


@pytest.mark.parametrize(
    ("words", "edits", "expected"),
    [
        (["-Ptitle=Bills"], [], {"sign": "update"}),
        ([], [("main.yaml", "default: Accounts", "default: Bills")], {}),
        ([], [("main.yaml", "default: 2", "default: 3")], {"office.keys.2": "add"}),
        (["-Pclerks=1"], [], {"office.keys.1": "delete"}),
        (["-Psalt_length=9"], [], {"salt": "replace", "office.safe": "replace?"}),
        ([f"-Ppassword={PASSWORD}"], [], {"sign": "replace?"}),
        ([], [("main.yaml", "key=KEY", "code=KEY")], {"sign": "replace?"}),
        ([], [(OFFICE, '[":",', '["-",')], {"office.safe": "replace?"}),
        ([], [("main.yaml", "min_wait: 0", "min_wait: 1")], {"pause": "replace"}),
        ([], [(OFFICE, "hours: nine", "hours: ten")], {"office.opening": "replace"}),
        ([], [("parts/open.sh", "5432", "5433")], {"office.script": "replace", "office.opening": "update?"}),
        ([], [(OFFICE, "  opening:\n", "  opening:\n    depends_on: safe\n")], {"office.opening": "update?"}),
    ],
)
def test_an_edit_has_the_effect_that_heats_rules_give_it(name, checkout, words, edits, expected):
    assert told(plan(name, edited(checkout, *edits), *words)) == expected


def test_a_replacement_names_its_property_and_the_data_that_goes(name, checkout):
    result = plan(name, checkout, "-Psalt_length=9", "--fail-on", "destroy")
    salt = result.changes["salt"]
    assert salt["because"] == "length"
    assert salt["properties"] == [{"name": "length", "old": 8, "new": 9, "known": True}]
    assert salt["holds_data"]
    assert salt["destroys"]
    assert result.exit_code == 1


def test_an_update_in_place_fails_only_on_change(name, checkout):
    codes = [plan(name, checkout, "-Ptitle=Bills", "--fail-on", on).exit_code for on in ("change", "destroy")]
    assert codes == [1, 0]


def test_heat_deletes_by_the_policy_that_a_resource_had_before(name, checkout):
    edits = [
        ("main.yaml", "    deletion_policy: Retain\n", "    properties: {length: 5}\n"),
        ("main.yaml", "  salt:\n", "  salt:\n    deletion_policy: Retain\n"),
    ]
    changes = plan(name, edited(checkout, *edits), "-Psalt_length=9").changes
    assert changes["salt"]["destroys"]
    assert changes["archive"]["retained"]


@pytest.mark.parametrize("status", ["UPDATE_FAILED", "CHECK_FAILED"])
def test_a_failed_resource_is_replaced_with_the_same_files(heat, name, checkout, status):
    listed(heat, "sign")["resource_status"] = status
    assert told(plan(name, checkout)) == {"sign": "replace"}


def test_what_a_failed_update_did_not_get_to_is_not_taken_to_be_as_its_files_say(heat, name, checkout):
    later = {"updated_time": "2099-01-01T00:00:00Z"}
    heat.reading["stack"] |= {"stack_status": "UPDATE_FAILED"} | later
    listed(heat, "office").update(later)
    assert told(plan(name, checkout)) == dict.fromkeys(("sign", "pause", "archive"), "replace?")


def test_a_resource_that_was_replaced_and_is_still_there_is_deleted(heat, name, checkout):
    old = {"physical_resource_id": "earlier", "creation_time": "2020-01-01T00:00:00Z"}
    heat.reading["resources"].insert(0, listed(heat, "sign") | old)
    assert told(plan(name, checkout)) == {"sign": "delete"}


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_no_secret_is_printed(heat, name, form):
    result = plan(name, LEDGER, f"-Ppassword={PASSWORD}", "-Psalt_length=9", form=form)
    assert "office.safe" in result.stdout
    for secret in (PASSWORD, SAFE_CODE, listed(heat, "salt")["attributes"]["value"]):
        assert secret not in result.output


def test_markdown_keeps_a_users_text_as_text(name, checkout):
    hostile = "``` <b>@all</b> [a](b)"
    edit = ("main.yaml", "  pause:", '  "\\n````\\n# <i>":\n    type: OS::Heat::None\n  pause:')
    result = plan(name, edited(checkout, edit), f"-Ptitle={hostile}", form="markdown")
    tokens = MarkdownIt().parse(result.stdout)
    assert any(token.type == "fence" and hostile in token.content for token in tokens)
    assert [token.type for token in tokens if token.level == 0 and token.nesting >= 0] == [
        "heading_open",
        "paragraph_open",
        "fence",
    ]


def test_a_mistake_in_the_files_is_located_and_there_is_no_plan(name, checkout):
    result = plan(name, edited(checkout, (OFFICE, "count:", "cuont:")))
    [error] = result.report.diagnostics
    assert (error.file, error.line) == (OFFICE, 15)
    assert (result.exit_code, result.changes) == (1, {})


def test_a_new_parameter_needs_a_value(name, checkout):
    result = plan(
        name, edited(checkout, ("main.yaml", "parameters:\n", "parameters:\n  more: {type: string}\n"))
    )
    assert "missing-parameter" in [found.code for found in result.report.diagnostics if found.is_error]


@pytest.mark.parametrize(
    ("pattern", "status", "words"),
    [
        ("", 401, "refused the credentials"),
        ("/files", 403, "The files could not be read"),
        ("/resources", 503, "resources"),
    ],
)
def test_a_heat_that_does_not_tell_all_gets_no_plan(heat, name, pattern, status, words):
    heat.faults[pattern] = refusal(status, "No.")
    result = plan(name, LEDGER)
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_slow_heat_is_given_up_on(heat, name):
    heat.faults[""] = heat.hang
    result = plan(name, LEDGER, "--timeout", 0.05)
    assert result.exit_code == 2
    assert "did not answer within" in result.stderr


def test_something_to_compare_with_is_needed():
    assert "--heat-stack" in orchweb("plan", *checkout_of(LEDGER)).stderr


def test_no_django_is_loaded(name):
    code = "import sys, atexit; atexit.register(lambda: print('django' in sys.modules))\n"
    code += "from orchweb.cli.main import main; main()"
    line = [sys.executable, "-c", code, "plan", "--heat-stack", name, *checkout_of(LEDGER)]
    printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    assert printed.endswith("Nothing was changed.\nFalse\n")
