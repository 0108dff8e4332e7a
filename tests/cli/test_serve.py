import json
import re
import signal
import socket

import pytest

from tests.cli.support import FAILING_CLUSTER, MANAGE, ORCHWEB, Site, browser, write
from tests.support import PATIENCE, eventually, hot, resource

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Set up by Django's own commands. It has no server, and each test must leave it so."""
    site = Site(tmp_path_factory.mktemp("installed"))
    assert site.execute(*MANAGE, "migrate").returncode == 0
    account = ["--noinput", "--username", "operator", "--email", "operator@example.org"]
    assert site.execute(*MANAGE, "createsuperuser", *account).returncode == 0
    return site


def signs_in(link):
    session = browser()
    session.get(link)
    return "sessionid" in session.cookies


def test_each_link_signs_in_once(site):
    assert browser().get(f"{site.url}/healthz").status_code == 200
    for link in (site.link, site.run("login").stdout.strip()):
        assert [signs_in(link), signs_in(link)] == [True, False]


@pytest.mark.parametrize("flag", ["", "--password"])
def test_the_exports_work_for_the_openstack_client_whatever_was_set_before(site, flag):
    openstack = ORCHWEB.removesuffix("orchweb") + "openstack"
    stale = {"OS_CLOUD": "other", "OS_PROJECT_ID": "other", "OS_TOKEN": "old", "OS_REGION_NAME": "Mars"}
    result = site.execute("sh", "-ec", f'eval "$({ORCHWEB} env {flag})"; {openstack} stack list', **stale)
    assert result.returncode == 0, result.stderr


def test_password_exports_are_stable_private_and_belong_to_a_service_account(site):
    first = site.exports("--password")
    assert site.exports("--password") == first
    assert {(site.data / name).stat().st_mode & 0o777 for name in ("token.json", "password.json")} == {0o600}
    script = "print([(u.username, u.has_usable_password()) for u in User.objects.order_by('pk')])"
    users = site.execute(*MANAGE, "shell", "--verbosity", 0, "-c", script).stdout.strip()
    assert users == str([("admin", False), (first["OS_USERNAME"], True)])


def test_a_second_server_on_the_same_data_is_refused(site):
    result = site.run("serve", "--port", 0)
    assert result.returncode == 2
    assert f"A server at {site.url} is already using" in result.stderr


def test_a_port_in_use_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = Site(tmp_path).run("serve", "--port", taken.getsockname()[1])
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert "Address already in use" in line


@pytest.mark.parametrize(
    "variable", ["ORCHWEB_LEASE_SECONDS", "ORCHWEB_ALLOW_UNCONFINED_SCRIPTS", "ORCHWEB_PUBLIC_URL"]
)
def test_a_bad_setting_is_one_line(installed, variable):
    result = installed.run("serve", "--port", 0, **{variable: "perhaps"})
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert variable in line


@pytest.mark.parametrize("words", [["login"], ["env"], ["list"], ["deploy", "web", "-t", FAILING_CLUSTER]])
def test_with_no_server_a_command_says_how_to_start_one(tmp_path, words):
    result = Site(tmp_path).call(*words)
    assert (result.returncode, result.stdout) == (2, "")
    assert "orchweb serve" in result.stderr


def test_a_run_outlives_kill_sigterm_and_ctrl_c(tmp_path):
    site = Site(tmp_path, ORCHWEB_LEASE_SECONDS="3")
    resources = {
        "first": resource("RandomString"),
        "gate": resource("SoftwareDeployment", "first", server="elsewhere"),
        "last": resource("Value", "gate", value={"get_resource": "first"}),
    }
    write(tmp_path, {"main.yaml": hot(resources, {"secret": {"get_attr": ["last", "value"]}})})
    progress = tmp_path / "deploy.log"
    with (
        site.serving() as server,
        site.started(ORCHWEB, "deploy", "web", "-t", "main.yaml", log=progress) as deploy,
    ):
        eventually(lambda: "gate  CREATE_IN_PROGRESS" in progress.read_text())
        [stack] = site.report("list")
        resource_path = f"/stacks/web/{stack['id']}/resources"
        secret = site.api("GET", f"{resource_path}/first").json()["resource"]["attributes"]["value"]
        server.kill()
        assert deploy.wait(PATIENCE) == 2
    assert "The operation goes on" in progress.read_text()
    assert "No server is running" in site.call("list").stderr

    with site.serving() as server:
        server.send_signal(signal.SIGINT)
        assert server.wait(PATIENCE) == 0
    with site.serving() as server:
        site.api("POST", f"{resource_path}/gate/signal", json={}).raise_for_status()
        eventually(lambda: site.report("explain", "web")["status"] == "CREATE_COMPLETE")
        assert site.report("explain", "web")["outputs"] == {"secret": secret}
    assert server.returncode == 0
    assert not re.search("Traceback|WARNING|ERROR", site.log.read_text())


@pytest.mark.parametrize("reloading", [[], ["--noreload"]], ids=["autoreload", "noreload"])
def test_djangos_own_commands_give_a_working_product(installed, name, reloading):
    site = installed
    (site.data / "server.json").unlink(missing_ok=True)  # The autoreloader kills a server, which leaves this.
    with site.started(*MANAGE, "runserver", "127.0.0.1:0", *reloading):
        eventually((site.data / "server.json").exists)
        report = json.loads(site.run("deploy", name, "-t", FAILING_CLUSTER, "--format", "json").stdout)
        assert report["status"] == "CREATE_FAILED"
        assert report["diagnostics"][0]["file"] == "software/install.yaml"
        assert signs_in(site.run("login").stdout.strip())
    eventually(lambda: "No server is running" in site.call("list").stderr)


WITHOUT_WORKER = """
import waitress
from orchweb.cli.server.credentials import owner_token
from orchweb.stacks.models import Worker
from orchweb.wsgi import application

Worker.objects.all().delete()  # One that an earlier test killed would still count as alive.
owner_token()
server = waitress.create_server(application, listen="127.0.0.1:0")
print(f"Listening at http://127.0.0.1:{server.effective_port}", flush=True)
server.run()
"""


def test_with_no_worker_deploy_says_so_and_starts_nothing(installed, name):
    with installed.started(*MANAGE, "shell", "--no-imports", "-c", WITHOUT_WORKER):
        listening = eventually(lambda: re.search(r"Listening at (\S+)\n", installed.log.read_text()))
        remote = installed.remote(listening[1])
        result = installed.call("deploy", name, "-t", FAILING_CLUSTER, **remote)
        assert result.returncode == 2
        assert "No worker is alive" in result.stderr
        assert name not in [stack["stack_name"] for stack in installed.report("list", **remote)]
