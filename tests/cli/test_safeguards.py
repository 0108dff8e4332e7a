"""What keeps the command from destroying anything by surprise."""

import json

import pytest

from tests.cli.support import write
from tests.resources.infrastructure import volume
from tests.resources.support import failing_after, group
from tests.support import hot

COUNT = {"n": {"type": "number", "default": 1}}
DISKS = {"disks": group({"get_param": "n"}, volume())}


@pytest.fixture
def deploy(site, name, tmp_path):
    def deploy(resources, *words, **files):
        folder = write(tmp_path, {"main.yaml": hot(resources, parameters=COUNT), **files})
        return site.call("deploy", name, "-t", folder / "main.yaml", *words)

    return deploy


def test_with_no_terminal_a_cloud_object_goes_only_with_yes(deploy):
    assert deploy(DISKS, "-P", "n=2").returncode == 0
    refused = deploy(DISKS)
    assert refused.returncode == 1
    assert "- delete  disks.1   OS::Cinder::Volume   (ITS DATA IS LOST)" in refused.stdout
    assert "--yes" in refused.stderr
    report = json.loads(deploy(DISKS, "--format", "json").stdout)
    assert [change["resource"] for change in report["changes"]] == ["disks.1"]
    assert deploy(DISKS, "--yes").returncode == 0


def test_a_rename_is_offered_as_a_move_which_needs_no_consent(deploy):
    deploy({"data": volume()})
    refused = deploy({"disk": volume()})
    assert (refused.returncode, "  --move data=disk\n" in refused.stdout) == (1, True)
    planned = deploy({"disk": volume()}, "--move", "data=disk", "--dry-run").stdout
    assert "> move    disk   OS::Cinder::Volume   (moved from data)" in planned
    assert deploy({"disk": volume()}, "--move", "data").returncode == 2
    assert deploy({"disk": volume()}, "--move", "data=disk").returncode == 0


def test_so_too_in_a_retry(site, name, deploy):
    deploy(DISKS, "-P", "n=2")
    deploy(failing_after(DISKS), "--yes")
    refused = site.call("retry", name)
    assert (refused.returncode, "disks.1" in refused.stdout) == (1, True)
    assert "CREATE_FAILED" not in refused.stderr
    assert "CREATE_FAILED" in site.call("retry", name, "--yes").stderr


def test_protection_refuses_with_status_1_until_it_is_lifted(site, name, deploy):
    deploy(DISKS, "-P", "n=2")
    assert site.report("protect", name, "disks.1") == {"whole_stack": False, "resources": ["disks.1"]}
    assert site.call("protect", name, "nothing").returncode == 1
    for refused in (deploy(DISKS, "--yes"), deploy(DISKS, "--dry-run"), site.call("delete", name, "--yes")):
        assert (refused.returncode, "protected" in refused.stdout) == (1, True)
    assert site.call("delete", name, "--yes").stdout.endswith("\nREFUSED: 1 error\n")
    assert site.report("delete", name, "--yes")["status"] == "INVALID"
    assert site.call("unprotect", name).stdout == f"Protected in {name}: nothing.\n"
    assert "3 to delete" in site.call("delete", name, "--dry-run").stdout
    assert site.call("delete", name).returncode == 0


def test_a_dry_run_that_is_sure_to_fail_exits_1(deploy, tmp_path):
    rule = {"env.yaml": "resource_registry: {resources: {disk: {restricted_actions: replace}}}"}
    words = ("-e", tmp_path / "env.yaml", "--rehearse")
    deploy({"disk": volume()}, *words, **rule)
    assert deploy({"disk": volume(name="new")}, *words, "--dry-run").returncode == 0
    assert deploy({"disk": volume()}, *words, "--dry-run", "--fail", "disk").returncode == 1
    doomed = deploy({"disk": volume(availability_zone="nova")}, *words, "--dry-run")
    assert (doomed.returncode, doomed.stdout.count("restricted-action")) == (1, 1)
