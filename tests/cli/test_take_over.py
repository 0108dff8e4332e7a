"""`orchweb take-over`, between a recorded Heat and a real server."""

from uuid import uuid4

import pytest

from tests.heat.support import PASSWORD, checkout_of, refusal
from tests.heat.takeover.conftest import heat
from tests.heat.takeover.support import LEDGER, SAFE_CODE, down

__all__ = ["heat"]
SECRETS = (f"-Ppassword={PASSWORD}", f"-Psafe_code={SAFE_CODE}")


@pytest.fixture
def take_over(heat, site, name):
    """Runs the command. The stack is given back afterwards, since all the tests have one server."""

    def run(*words):
        is_first_step = not {"--release", "--give-back"} & set(words)
        return site.call(
            "take-over",
            *([heat.name, "--name", name] if is_first_step else [name]),
            *words,
            OS_ENDPOINT=heat.url,
        )

    yield run
    run("--give-back", "--yes")


def ours(site, *words):
    return site.call(*words, **site.remote())


@pytest.mark.parametrize(
    "words", [SECRETS, (*checkout_of(LEDGER), SECRETS[0])], ids=["bare", "with a checkout"]
)
def test_the_outputs_stay_and_an_unchanged_deploy_changes_nothing(heat, site, name, take_over, words):
    result = take_over(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "a delete there would destroy them" in result.stdout
    assert heat.writes == []
    deploy = ("deploy", name, *checkout_of(LEDGER), SECRETS[0], "-Ptitle=Books")
    assert {change["change"] for change in site.report(*deploy, "--dry-run", **site.remote())["changes"]} == {
        "keep"
    }
    in_heat = {output["output_key"]: output["output_value"] for output in heat.reading["stack"]["outputs"]}
    assert site.report(*deploy, **site.remote())["outputs"] == in_heat


def test_the_stack_is_protected_until_heat_has_let_go(heat, site, name, take_over):
    take_over(*SECRETS)
    replacing = ("deploy", name, *checkout_of(LEDGER), SECRETS[0], "-Psalt_length=9", "--yes")
    for words in (("delete", name, "--yes"), ("unprotect", name), replacing):
        refused = ours(site, *words)
        assert refused.returncode == 1
        assert "take-over --release" in refused.stdout + refused.stderr
    assert take_over("--release").returncode == 1
    assert take_over("--release", "--dry-run").returncode == 0
    assert heat.writes == []
    heat.after = lambda method, url: down(method, url) if method == "DELETE" else None
    assert "stays protected" in take_over("--release", "--yes").stderr
    assert ours(site, "delete", name, "--yes").returncode == 1
    assert "may no longer have it" in take_over("--give-back", "--yes").stderr
    assert take_over("--release", "--yes").returncode == 0
    assert "No release" not in ours(site, "explain", name).stdout
    assert (heat.is_deleted, heat.harmed) == (True, [])
    assert ours(site, "delete", name, "--yes").returncode == 0


def test_a_stack_that_is_given_back_during_a_release_is_not_deleted_in_heat(heat, site, name, take_over):
    take_over(*SECRETS)
    path = f"/stacks/{name}/{site.api('GET', f'/stacks/{name}').json()['stack']['id']}/abandon"
    heat.after = lambda method, url: (
        site.api("DELETE", path).raise_for_status() if method == "PATCH" else None
    )
    assert take_over("--release", "--yes").returncode != 0
    assert heat.writes == ["PATCH"]


def test_a_delete_in_heat_that_was_no_release_is_said(heat, site, name, take_over):
    take_over(*SECRETS)
    heat.reading["stack"]["stack_status"] = "DELETE_COMPLETE"
    assert "may be gone too" in take_over("--release", "--yes").stderr
    assert "No release deleted" in ours(site, "explain", name).stdout
    assert ours(site, "delete", name, "--yes").returncode == 0


def test_a_members_own_protection_outlasts_the_release(site, name, take_over):
    take_over(*SECRETS)
    ours(site, "protect", name)
    take_over("--release", "--yes")
    assert "orchweb unprotect" in ours(site, "delete", name, "--yes").stdout
    ours(site, "unprotect", name)
    assert ours(site, "delete", name, "--yes").returncode == 0


def test_a_second_try_finds_the_first_and_makes_no_second_owner(heat, site, take_over):
    take_over(*SECRETS)
    assert take_over(*SECRETS).returncode == 0
    other = site.call(
        "take-over", heat.name, "--name", f"other-{uuid4().hex}", *SECRETS, OS_ENDPOINT=heat.url
    )
    assert other.returncode == 1
    assert "taken over already" in other.stderr


def test_a_stack_that_is_given_back_can_be_taken_over_anew(heat, take_over):
    take_over(*SECRETS)
    assert take_over("--give-back", "--yes").returncode == 0
    assert "Plan: take over" in take_over(*SECRETS).stderr
    assert heat.writes == []


@pytest.mark.parametrize(
    ("spoil", "words", "status", "said"),
    [
        (lambda heat: None, (*SECRETS, "--dry-run"), 0, "Plan: take over 11 resources"),
        (lambda heat: None, SECRETS[:1], 1, "hidden parameter safe_code"),
        (lambda heat: None, (*SECRETS, "-Ptitle=Other"), 1, "not deployed with this value"),
        (
            lambda heat: heat.reading["stack"].update(stack_status="UPDATE_FAILED"),
            SECRETS,
            1,
            "UPDATE_FAILED",
        ),
        (lambda heat: heat.listed("salt").update(attributes={}), SECRETS, 1, "the value of salt"),
        (lambda heat: heat.faults.update({"": refusal(401, "No.")}), SECRETS, 2, "refused the credentials"),
        (
            lambda heat: heat.faults.update({"software_dep": refusal(503, "No.")}),
            SECRETS,
            2,
            "could not be read",
        ),
    ],
)
def test_a_dry_run_or_a_refusal_says_why_and_leaves_both_sides_alone(
    heat, site, name, take_over, spoil, words, status, said
):
    spoil(heat)
    result = take_over(*words)
    assert said in result.stdout + result.stderr
    assert result.returncode == status
    assert PASSWORD not in result.stdout + result.stderr
    assert name not in ours(site, "list").stdout
    assert heat.writes == []


def test_an_object_that_has_vanished_leaves_the_stack_to_heat(heat, site, name, take_over):
    heat.reading["template"]["resources"]["disk"] = {"type": "OS::Cinder::Volume", "properties": {"size": 1}}
    disk = {
        "resource_name": "disk",
        "resource_type": "OS::Cinder::Volume",
        "physical_resource_id": str(uuid4()),
    }
    heat.reading["resources"].append(heat.listed("sign") | disk | {"attributes": {}})
    result = take_over(*SECRETS)
    assert result.returncode == 1
    assert "no longer exists" in result.stdout
    assert name not in ours(site, "list").stdout
    assert heat.writes == []
