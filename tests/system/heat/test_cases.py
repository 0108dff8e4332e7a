"""Each case is made in Heat and run here, and both must lead to the same lines."""

import json

import pytest

from orchweb.hot.diagnostics.report import Report
from orchweb.stacks.operations import InvalidError
from tests.heat.support import STACKS, checkout_of, orchweb, places
from tests.support import CASES, blueprint_in
from tests.system.heat.support import RefusedError

EXPECTED = {case: json.loads((case / "expect.json").read_text()) for case in sorted(CASES.glob("*/*"))}
SERVERS = [case for case, expected in EXPECTED.items() if expected.get("unlike_heat") == "needs a server"]
"""This Heat has no Nova."""
REFUSED = [
    case
    for case, expected in EXPECTED.items()
    if expected["status"] == "INVALID" and not expected.get("args")
]
REFUSED.append(CASES / "core/validate-nested-with-a-bad-value")
CREATED = [case for case in EXPECTED if case not in (*SERVERS, *REFUSED)]


def values_for(case):
    """The case that only validates has no value to be created with."""
    given = [word for word in EXPECTED.get(case, {}).get("args", ()) if "=" in word]
    return given or (["flavour=mint"] if case.name == "validate-nested-without-values" else [])


def create(heat, case):
    return heat.create(case, *(f"--parameter={value}" for value in values_for(case)))


def run_here(stacks, case):
    plan = blueprint_in(case, parameters=dict(value.split("=") for value in values_for(case)))
    try:
        return stacks.report(stacks.create(plan))
    except InvalidError as refusal:
        return Report.of_validation(refusal.diagnostics)


@pytest.mark.parametrize(
    "case",
    [*CREATED, STACKS / "refused-values", STACKS / "scaled", *STACKS.glob("ports-*")],
    ids=lambda case: case.name,
)
def test_inspect_names_the_lines_that_a_run_here_does(case, heat, stacks):
    name, here = heat.wait(create(heat, case)), run_here(stacks, case)

    there = orchweb("inspect", name, *checkout_of(case))
    bare = orchweb("inspect", name)

    assert places(there.report) == places(here)
    assert there.report.status == heat.show(name)["stack_status"]
    assert there.exit_code == ("FAILED" in there.report.status)
    if here.status != "INVALID":
        assert (there.report.status, there.report.outputs) == (here.status, here.outputs)
    errors = [
        (diagnostic.code, diagnostic.path) for diagnostic in there.report.diagnostics if diagnostic.is_error
    ]
    assert [
        (diagnostic.code, diagnostic.path) for diagnostic in bare.report.diagnostics if diagnostic.is_error
    ] == errors
    assert all(diagnostic.reconstructed for diagnostic in bare.report.diagnostics)
    for secret in EXPECTED.get(case, {}).get("never", ()):
        assert secret not in there.output + bare.output
    if errors:
        located = orchweb("locate", *checkout_of(case), heat.show(name)["stack_status_reason"])
        first = there.report.diagnostics[0]
        assert located.report.diagnostics[0].file == first.file
        assert located.report.diagnostics[0].line in range(first.line - 1, first.end_line + 1)


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case.name)
def test_locate_leads_from_heats_refusal_to_a_line_that_is_refused_here(case, heat, stacks):
    with pytest.raises(RefusedError) as refusal:
        create(heat, case)

    values = [f"--parameter={value}" for value in values_for(case)]
    located = orchweb("locate", *checkout_of(case), *values, str(refusal.value))

    assert located.exit_code == 0
    assert set(places(located.report)) <= set(places(run_here(stacks, case)))


@pytest.mark.parametrize(
    "case", [case for case in SERVERS if "script" in case.name], ids=lambda case: case.name
)
def test_a_deployment_failed_by_a_signal_leads_to_the_line_that_its_script_does_here(
    case, heat, stacks, tmp_path
):
    """Heat gets a stand-in for each server, and a signal with what the script says here."""
    here = run_here(stacks, case)
    cause = here.diagnostics[0]
    (stand_in := tmp_path / "servers.yaml").write_text(
        "resource_registry: {OS::Nova::Server: OS::Heat::None}"
    )
    name = heat.create(case, "-e", stand_in)
    deployments = heat.deployments(name, cause.group_size or 1)
    for deployment in deployments:
        is_spared = (
            cause.members
            and "-nodes-" in deployment["links"][1]["href"]
            and "-0-" in deployment["links"][1]["href"]
        )
        heat.signal(deployment, 0 if is_spared else cause.deploy_status_code, cause.deploy_stderr)

    there = orchweb("inspect", heat.wait(name), *checkout_of(case), "-e", stand_in).report

    assert places(there) == places(here)
    found = there.diagnostics[0]
    assert (found.message, found.members, found.blocked) == (cause.message, cause.members, cause.blocked)
    assert found.deploy_stderr == cause.deploy_stderr
