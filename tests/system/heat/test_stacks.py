"""What only a live Heat can show."""

import shutil
import threading

import pytest
import requests

from orchweb.heat.access import connect_as_user
from orchweb.heat.inspection import fetch
from tests.heat.support import PASSWORD, STACKS, checkout_of, orchweb, places
from tests.support import hot, resource


def test_a_signalled_failure_has_its_stderr_and_no_secret(heat):
    result = orchweb("inspect", heat.fail_shop(heat.start_shop()), *checkout_of(STACKS / "shop"))

    (cause,) = result.report.diagnostics
    assert (cause.file, cause.line, cause.members) == ("parts/node.yaml", 14, ("1", "2"))
    assert cause.deploy_stderr == "north refused node 1 with the password ******\n"
    assert PASSWORD not in result.output


def test_a_password_signs_in_by_clouds_yaml(heat, tmp_path, monkeypatch):
    name = heat.wait(heat.create(STACKS / "scaled"))
    identity = heat.url.replace("/v1/admin", "/identity/v3")
    auth = f"auth_url: '{identity}', username: a, password: b, project_id: admin, user_domain_id: default"
    (tmp_path / "clouds.yaml").write_text(f"clouds: {{peer: {{auth: {{{auth}}}}}}}")
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    monkeypatch.delenv("OS_ENDPOINT")

    assert orchweb("inspect", "--os-cloud", "peer", name).report.status == "CREATE_FAILED"


def test_a_child_that_was_deleted_is_named_and_the_rest_is_shown(heat):
    name = heat.fail_shop(heat.start_shop())
    child = next(body for body in heat.resources(name) if body["resource_name"] == "2")["links"][2]["href"]
    requests.delete(child, timeout=60).raise_for_status()
    heat.until(lambda: requests.get(child, timeout=60).json()["stack"]["stack_status"] == "DELETE_COMPLETE")

    cause, gap = orchweb("inspect", name, *checkout_of(STACKS / "shop")).report.diagnostics

    assert (cause.file, cause.line, cause.count) == ("parts/node.yaml", 14, 2)
    assert (gap.code, gap.message.partition(" of ")[2]) == ("unread", "2 has been deleted.")


def test_a_failed_update_is_explained_by_the_new_files(heat, tmp_path):
    folder = shutil.copytree(STACKS / "scaled", tmp_path / "scaled")
    broken = (member := folder / "member.yaml").read_text()
    member.write_text(broken.replace("true", "false"))
    name = heat.wait(heat.create(folder))
    member.write_text(broken)
    heat.openstack("stack", "update", name, "-t", folder / "main.yaml")
    heat.until(lambda: heat.show(name)["stack_status"] == "UPDATE_FAILED")

    report = orchweb("inspect", heat.wait(name), *checkout_of(folder)).report

    assert [(diagnostic.file, diagnostic.line) for diagnostic in report.diagnostics] == [("member.yaml", 4)]


@pytest.fixture(scope="module")
def racks(heat, tmp_path_factory):
    """A group of 25 templates, each with 19 resources: 501 in 27 stacks."""
    folder = tmp_path_factory.mktemp("racks")
    group = resource("ResourceGroup", count=25, resource_def={"type": "rack.yaml"})
    (folder / "main.yaml").write_text(hot({"racks": group}))
    (folder / "rack.yaml").write_text(hot({f"slot{n}": resource("Value", value=n) for n in range(19)}))
    return heat.create(folder)


@pytest.mark.usefixtures("racks")  # Heat builds them in the minute that this has to wait.
def test_a_time_out_is_explained_by_what_was_running(heat):
    name = heat.create(STACKS / "slow", "--timeout", "1")

    result = orchweb("inspect", "--follow", "--timeout", 240, name, *checkout_of(STACKS / "slow"))

    assert places(result.report) == [("error", "timed-out", "kitchen.yaml", 4, 1, (("main.yaml", 3),))]
    assert "CREATE_FAILED  Timed out" in result.stderr


def test_500_nested_resources_take_ten_concurrent_gets(heat, racks, monkeypatch):
    heat.until(lambda: heat.show(racks)["stack_status"] == "CREATE_COMPLETE")
    client, methods, threads, send = connect_as_user(None, 240), [], set(), requests.adapters.HTTPAdapter.send

    def counted(adapter, request, **options):
        methods.append(request.method)
        threads.add(threading.get_ident())
        return send(adapter, request, **options)

    with monkeypatch.context() as patch:
        patch.setattr(requests.adapters.HTTPAdapter, "send", counted)
        reading = fetch.read(client, racks)

    assert (len(reading.resources), len(reading.nested), reading.gaps) == (501, 26, [])
    assert len(reading.events) > fetch.EVENTS_A_PAGE
    assert methods == ["GET"] * 10
    assert len(threads) > 1
