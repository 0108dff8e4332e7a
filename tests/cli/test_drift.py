"""A second stack that has adopted the same objects changes them behind the first one's back."""

import pytest

from tests.cli.support import Terminal, write
from tests.resources.infrastructure import neutron, volume
from tests.support import eventually, hot

OURS = {"net": neutron("Net", name="ours"), "disk": volume()}


@pytest.fixture
def deploy(site, name, tmp_path):
    def deploy(resources, *words, name=name):
        return site.call(
            "deploy", name, "-t", write(tmp_path, {"main.yaml": hot(resources)}) / "main.yaml", *words
        )

    return deploy


@pytest.fixture
def tamper(site, name, deploy):
    deploy(OURS)
    [ours] = site.api("GET", f"/stacks?name={name}").json()["stacks"]
    export = site.api("GET", f"/stacks/{name}/{ours['id']}/export").json()
    site.api(
        "POST", "/stacks", json={"stack_name": f"{name}-twin", "adopt_stack_data": export}
    ).raise_for_status()
    eventually(lambda: site.report("explain", f"{name}-twin")["status"] == "ADOPT_COMPLETE")
    return lambda resources: deploy(resources, "--yes", name=f"{name}-twin").check_returncode()


@pytest.mark.slow
def test_a_check_exits_1_until_the_drift_is_repaired(site, name, deploy, tamper):
    tamper(OURS | {"net": neutron("Net", name="theirs")})
    found = site.call("check", name)
    assert (found.returncode, found.stdout.splitlines()[-1]) == (
        1,
        "CHECK_COMPLETE: 1 warning (1 difference)",
    )
    assert "CHECK_COMPLETE, drifted" in site.call("list").stdout
    planned = deploy(OURS, "--dry-run").stdout
    assert 'stays drifted: name should be "ours", but is "theirs"' in planned
    assert "2 to keep; 1 drifted" in planned
    assert "put right: name" in deploy(OURS, "--dry-run", "--repair").stdout
    assert "put right: name" in site.call("check", name, "--repair", "--dry-run").stdout
    with Terminal(site, "check", name, "--repair") as terminal:
        assert terminal.answer(f"Repair {name}?", "n") == 1
    assert site.report("check", name, "--repair")["status"] == "UPDATE_COMPLETE"
    again = site.call("check", name, "--repair")
    assert (again.returncode, again.stdout) == (0, "CHECK_COMPLETE (no drift)\n")


def test_what_is_gone_is_made_again_only_with_yes(site, name, tamper):
    tamper({"net": OURS["net"]})
    assert site.call("check", name).returncode == 1
    refused = site.call("check", name, "--repair")
    assert (refused.returncode, "! replace disk" in refused.stdout) == (1, True)
    assert site.call("check", name, "--repair", "--yes").returncode == 0


def test_a_schedule_is_set_shown_and_ended(site, name):
    for wrong in (["schedule-checks", "soon"], ["schedule-checks", "1m"], ["check", name, "--dry-run"]):
        assert site.call(*wrong).returncode == 2
    assert site.report("schedule-checks", "6h")["minutes"] == 360
    assert site.call("schedule-checks").stdout.endswith("Each stack is checked every 6 hours.\n")
    assert site.call("schedule-checks", "90m").stdout.endswith(" every 90 minutes.\n")
    assert site.call("schedule-checks", "24h").stdout.endswith(" every day.\n")
    assert site.call("schedule-checks", "off").stdout == "No checks are scheduled.\n"
