"""Status reasons, in the shapes that they come in."""

import json
import shutil
import textwrap

import pytest
import yaml

from orchweb.heat.locate import locate
from orchweb.hot.limits import Limits
from tests.heat.support import STACKS, checkout_of, orchweb, recorded
from tests.support import CASES, blueprint, blueprint_in, hot, resource

SHOP = recorded("shop")["stack"]["stack_status_reason"].replace("[2]", "[1]")
SCALED = recorded("scaled")["stack"]["stack_status_reason"]
SAID = "Deployment to server failed: deploy_status_code : Deployment exited with non-zero status code: 3"


def located(folder, reason):
    plan = folder if hasattr(folder, "files") else blueprint_in(folder)
    found = locate(plan, reason, Limits()).diagnostics
    doubts = " ".join(diagnostic.message for diagnostic in found if not diagnostic.is_error)
    return [diagnostic for diagnostic in found if diagnostic.is_error], doubts


def table(reason):
    first, *rest = (reason[start : start + 31] for start in range(0, len(reason), 31))
    rows = [("stack_status", "CREATE_FAILED"), ("stack_status_reason", first), *(("", line) for line in rest)]
    return "\n".join(
        f"| {name:19} | {value:31} |" for name, value in (*rows, ("parameters", "resources.salt: x"))
    )


SHAPES = {
    "as it is": SHOP,
    "space before the colon": f"Error: resources.cluster.resources[1].resources.join: {SAID}",
    "wrapped": textwrap.fill(SHOP, 28),
    "wrapped on Windows and quoted": textwrap.indent(textwrap.fill(SHOP, 40), "> ").replace("\n", "\r\n"),
    "in a table": table(SHOP),
    "before a number": f"{SHOP} 12 minutes ago",
    "in JSON": f'{{"stack_status_reason": "{SHOP}"}}',
    "exception in mid-path": f"resources.cluster: Error: resources[1].resources.join: {SAID}",
    "exception after a dot": f"resources.cluster.resources[1].ResourceFailure: resources.join: {SAID}",
    "nested": f"resources.cluster: Resource CREATE failed: Error: resources[1]: resources.join: {SAID}",
    "exception as a step": f"resources.cluster.ResourceFailure.resources[1].resources.join: {SAID}",
    "the list of failures": (
        "shop.cluster.1.join:\n  resource_type: OS::Heat::SoftwareDeployment\n  physical_resource_id: 1\n"
        f"  status: CREATE_FAILED\n  status_reason: |\n    Error: resources.join: {SAID}\n  deploy_stdout:"
    ),
    "an event": f"2026-01-02 03:04:05Z [shop.cluster.1.join]: CREATE_FAILED  Error: resources.join: {SAID}",
    "a log": "\n".join(
        f"2026-01-02 03:04:05Z {entry}"
        for entry in (
            "[shop.salt]: CREATE_COMPLETE  state changed",
            f"[shop.cluster.1]: CREATE_FAILED  Error: resources[1].resources.join: {SAID}",
            f"[shop]: CREATE_FAILED  {SHOP}",
        )
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_leads_to_the_same_line(shape):
    (cause,), doubts = located(STACKS / "shop", SHAPES[shape])

    assert (cause.file, cause.line, cause.resource) == ("parts/node.yaml", 14, "cluster.1.join")
    assert (cause.message, doubts) == ("The script exited with status 3.", "")
    assert [(frame.file, frame.line) for frame in cause.trace] == [("main.yaml", 9)]


def events(*reasons):
    rows = [("resource_name", "resource_status_reason", "resource_status", "id")]
    for reason in reasons:
        first, *rest = textwrap.wrap(reason, 25)
        rows += [("scaled", first, "CREATE_FAILED", "1f-"), *(("", line, "", "2e-") for line in rest)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


SURROUNDINGS = {
    "JSON": lambda said: json.dumps({"about": "Some resources. Few", "reason": said, "n": 1}, indent=1),
    "JSON in JSON": lambda said: json.dumps({"stdout": json.dumps({"reason": said, "n": 1}, indent=1)}),
    "a table in JSON": lambda said: json.dumps({"stdout": table(said), "rc": 1}),
    "Python": lambda said: f"fatal: [host]: FAILED! => { ({'msg': said, 'rc': 1}) }",
    "YAML": lambda said: yaml.dump({"stack_status_reason": said, "tags": []}, width=40),
    "a ticket": lambda said: f"Our resources. They fail:\n\n{said}\n\nAny idea: why?",
    "words like a path": lambda said: f"See resources.yaml: {said}",
    "syslog": lambda said: f"Jan  2 03:04:05 host heat[1]: {said}\nJan  2 03:04:06 host cron[2]: failed",
    "Heat's log": lambda said: f"INFO heat.engine.resources.stack_resource [req-1] {said.partition(': ')[2]}",
    "a table in a job's log": lambda said: textwrap.indent(table(said), "2026-01-02 03:04:05.1 | "),
    "a table of events": lambda said: events("state changed", said),
    "a comment": lambda said: textwrap.indent(textwrap.fill(said, 40), "# "),
}


@pytest.mark.parametrize("around", SURROUNDINGS)
def test_what_surrounds_a_reason_is_taken_neither_for_its_path_nor_for_its_words(around):
    whole = "Resource CREATE failed: Error: resources.cluster.resources[1].resources.join: No."
    plan = blueprint_in(STACKS / "shop")

    (cause,), doubts = located(plan, SURROUNDINGS[around](whole))
    (parent,), warning = located(plan, SURROUNDINGS[around](f"{whole.partition('ces.join')[0]}..."))

    assert (cause.resource, cause.message, doubts) == ("cluster.1.join", "No.", "")
    assert parent.resource == "cluster.1"
    assert "cut short" in warning


def test_reasons_on_lines_of_their_own_are_each_followed():
    pasted = "\n".join(
        f"Resource CREATE failed: Error: resources.{name}: No." for name in ("salt", "announce")
    )

    assert {cause.resource for cause in located(STACKS / "shop", pasted)[0]} == {"salt", "announce"}


def test_a_resource_is_not_taken_for_a_member_of_a_numbered_group():
    inner = resource("ResourceGroup", resource_def={"type": "a.yaml"})
    grid = hot({"rows": resource("ResourceGroup", resource_def=inner)})
    plan = blueprint(grid, {"a.yaml": hot({"pump": resource("None")})})

    (cause,), _ = located(plan, "...1].resources[0].resources.pump: No.")

    assert cause.resource == "rows.*.0.pump"


def test_random_member_names_and_names_with_dots_are_followed():
    (cause,), doubts = located(STACKS / "scaled", SCALED)

    assert (cause.file, cause.line, cause.message, doubts) == (
        "member.yaml",
        4,
        "Test Resource failed warm_up",
        "",
    )


def test_a_reason_cut_anywhere_in_its_path_goes_no_further_than_is_certain_and_says_so():
    whole = located(STACKS / "scaled", SCALED)[0][0].resource
    plan = blueprint_in(STACKS / "scaled")
    for end in range(SCALED.index("web.pool"), SCALED.index("Test Resource")):
        causes, doubts = located(plan, SCALED[:end] + "..." * (end % 2))

        assert all(f"{whole}.".startswith(f"{cause.resource}.") for cause in causes), SCALED[:end]
        assert "cut short" in doubts, SCALED[:end]


def test_a_script_failure_with_no_details_is_a_whole_sentence():
    (cause,), _ = located(STACKS / "shop", SHOP.partition(": deploy_status_code")[0])

    assert cause.message == "The script reported an error."


def test_a_cut_name_that_fits_several_resources_lists_them():
    (cause,), doubts = located(STACKS / "scaled", SCALED[: SCALED.index("_up")])

    assert cause.file == "main.yaml"
    assert "may be any of: warm, warm_up" in doubts


def test_a_path_that_starts_in_a_nested_stack_is_placed_if_it_fits_once():
    (cause,), doubts = located(STACKS / "shop", f"Error: resources.join: {SAID}")

    assert (cause.file, cause.line, cause.resource) == ("parts/node.yaml", 14, "cluster.*.join")
    assert "does not start at the root" in doubts


def test_a_path_that_fits_several_places_is_not_guessed():
    files = {name: hot({"pump": resource("None")}) for name in ("a.yaml", "b.yaml")}

    causes, doubts = located(
        blueprint(hot({"a": resource("a.yaml"), "b": resource("b.yaml")}), files), "resources.pump: no"
    )

    assert causes == []
    assert "fits several places" in doubts


def test_a_resource_that_the_files_lack_stops_the_trace_at_its_parent():
    (cause,), doubts = located(STACKS / "shop", SHOP.replace("resources.join", "resources.joint"))

    assert cause.resource == "cluster.1"
    assert "parts/node.yaml has no such resource. Did you mean join?" in doubts


def test_a_resource_is_found_though_default_values_would_leave_it_out():
    members = resource("ResourceGroup", count=0, resource_def={"type": "a.yaml"}) | {"condition": False}
    plan = blueprint(hot({"pool": members}), {"a.yaml": hot({"pump": resource("None")})})

    (cause,), doubts = located(
        plan, "ResourceInError: resources.pool.resources[7].resources.pump: No valid host"
    )

    assert (cause.code, cause.file, cause.resource, doubts) == ("cloud-error", "a.yaml", "pool.7.pump", "")


@pytest.mark.parametrize(
    ("case", "place"),
    [
        ("core/registry-target-misspelt", ("env.yaml", 4)),
        ("language/registry-swap-mismatch", ("cabin.yaml", 5)),
    ],
    ids=["type", "property"],
)
def test_a_refusal_with_files_in_its_path_leads_to_the_line_to_edit(case, place):
    (cause,), doubts = located(CASES / case, recorded("refusals")[case])

    assert ((cause.file, cause.line), doubts) == (place, "")


def test_a_chain_of_outputs_leads_to_the_innermost():
    reason = recorded("resource-reads-broken-output")["stack"]["stack_status_reason"]

    (cause,), _ = located(CASES / "core/resource-reads-broken-output", reason)

    assert (cause.file, cause.line, cause.hint) == ("bottom.yaml", 8, "Did you mean QueueWorkers?")


def test_a_chain_of_outputs_that_leaves_out_a_group_is_followed_through_it():
    said = 'Incorrect index to "str_split" should be between 0 and 0'

    (cause,), doubts = located(STACKS / "ports-read", f"resources.site: Error in 0 output port: {said}")

    assert (cause.file, cause.line, cause.resource, doubts) == ("host.yaml", 8, "site.hosts.0", "")
    assert cause.message.endswith(said)


def test_the_command_reads_standard_input_and_masks_the_files_secrets():
    folder = CASES / "language/hidden-value-in-error"
    reason = recorded("hidden-value-in-error")["stack"]["stack_status_reason"]

    result = orchweb("locate", *checkout_of(folder), "-", stdin=reason, form="text")

    assert result.exit_code == 0
    assert "--> main.yaml:13:" in result.stdout
    assert "made-up-walrus-tango" not in result.output


@pytest.mark.parametrize(("reason", "advice"), [("Timed out", "orchweb inspect"), ("", "names no resource")])
def test_a_reason_with_no_path_leads_nowhere_and_says_so(reason, advice):
    result = orchweb("locate", *checkout_of(STACKS / "shop"), reason, form="text")

    assert result.exit_code == 1
    assert advice in result.stdout


def test_an_escape_for_half_a_surrogate_pair_becomes_text():
    [cause], _ = located(STACKS / "shop", '{"reason": "Error: resources.salt: No \\ud800 here."}')
    assert cause.message == "No ? here."


@pytest.mark.parametrize(
    ("lacking", "says"),
    [("env.yaml", "maps its type, Shop::Node"), ("parts/node.yaml", "parts/node.yaml, is missing")],
)
def test_a_parent_whose_template_is_unknown_is_not_given_as_the_failure(tmp_path, lacking, says):
    folder = shutil.copytree(STACKS / "shop", tmp_path / "shop")
    (folder / lacking).unlink()

    result = orchweb("locate", *checkout_of(folder), SHOP)

    [doubt] = result.report.diagnostics
    assert (result.exit_code, doubt.code) == (1, "partial-trace")
    assert says in doubt.message
