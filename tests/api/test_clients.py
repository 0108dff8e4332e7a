"""The `openstack` client and openstacksdk, unmodified, against a live server."""

import json
import logging
from importlib.metadata import entry_points
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from tests.api.support import AWAITING, ECHO, FAILING, SCRIPT_FAILURE, text
from tests.support import eventually, hot, resource

pytestmark = pytest.mark.filterwarnings("ignore:::(openstack|heatclient|osc_lib|cliff|keystone)")


@pytest.fixture(autouse=True)
def workplace(live, member, tmp_path, monkeypatch):
    """A folder with a clouds.yaml, in which the clients pause only until the operation has ended."""
    member.user.set_password("sesame")
    member.user.save()
    auth = {"auth_url": f"{live}/identity/v3", "username": member.user.username, "password": "sesame"}
    auth |= {
        "project_name": member.project.name,
        "user_domain_name": "Default",
        "project_domain_id": "default",
    }
    monkeypatch.chdir(tmp_path)
    Path("clouds.yaml").write_text(yaml.safe_dump({"clouds": {"orchweb": {"auth": auth}}}))
    Path("echo.yaml").write_text(ECHO)
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # After two polls with no event a client reads the stack, and fails if its delete has just ended.
    running = member.project.stacks.filter(parent=None, status="IN_PROGRESS")
    brisk = SimpleNamespace(sleep=lambda seconds: eventually(lambda: not running.exists()))
    monkeypatch.setattr("heatclient.common.event_utils.time", brisk)
    monkeypatch.setattr("openstack.orchestration.util.event_utils.time", brisk)


@pytest.fixture
def openstack(live, api, capsys, monkeypatch):
    """Runs the client's shell in this process, signed in as `orchweb env` would have it."""
    from openstackclient.shell import OpenStackShell
    from osc_lib.clientmanager import ClientManager

    monkeypatch.setenv("OS_AUTH_TYPE", "admin_token")
    monkeypatch.setenv("OS_ENDPOINT", f"{live}/v1/{api.member.project_id}")
    monkeypatch.setenv("OS_TOKEN", api.token)

    def run(line, *more, status=0):
        vars(ClientManager)[
            "orchestration"
        ]._handle = None  # It keeps its first client for the whole process.
        root = logging.getLogger()
        handlers, level = root.handlers[:], root.level
        try:
            returned = OpenStackShell().run([*line.split(), *more])
        finally:
            root.handlers[:] = handlers
            root.setLevel(level)
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return json.loads(printed.out) if "-f json" in line else printed.out + printed.err

    return run


def url_of(api, name):
    return api.send("GET", f"/stacks/{name}")["Location"]


def test_every_subcommand_is_run_here():
    commands = [point.name.replace("_", " ") for point in entry_points(group="openstack.orchestration.v1")]
    source = Path(__file__).read_text()
    assert len(commands) > 40
    assert [command for command in commands if f'"{command}' not in source] == []


@pytest.mark.slow
def test_a_nested_failure_is_found_and_its_stderr_printed(openstack, api):
    Path("install.yaml").write_text(AWAITING)
    Path("main.yaml").write_text(
        hot({"node": {"type": "install.yaml"}}, {"why": {"get_attr": ["node", "stderr"]}})
    )
    assert "NestedParameters" in openstack("orchestration template validate --show-nested -t main.yaml")
    openstack("stack create -t main.yaml web")
    stack = url_of(api, "web")
    eventually(lambda: api.resources(stack, nested_depth=1, name="install", status="IN_PROGRESS"))
    nested = api.resources(stack)["node"]["physical_resource_id"]
    openstack(f"stack resource signal {nested} install --data", json.dumps(SCRIPT_FAILURE))
    api.wait(stack)
    assert "CREATE_FAILED" in openstack("stack list")
    assert "no space left" in openstack("stack show web")
    assert "why" in openstack("stack output list web")
    assert openstack("stack output show web why -f json")["output_value"] == "no space left\n"
    failed = openstack("stack resource list -n 5 --filter status=FAILED web -f json")
    assert [member["resource_name"] for member in failed] == ["node", "install"]
    assert "no space left" in openstack("stack failures list --long web")
    deployment = failed[1]["physical_resource_id"]
    assert "no space left" in openstack(f"software deployment output show {deployment} --all --long")
    openstack("stack delete --yes --wait web")
    assert api.show(api.wait(stack))["stack_status"] == "DELETE_COMPLETE"


def test_failures_reach_the_terminal_with_their_places(openstack):
    Path("failing.yaml").write_text(FAILING)
    Path("typo.yaml").write_text(hot({"one": resource("Valeu")}))
    Path("main.yaml").write_text(hot({"inner": {"type": "typo.yaml"}}))
    assert "Test Resource failed" in openstack("stack create --wait -t failing.yaml web", status=1)
    printed = openstack("stack create -t main.yaml other", status=1)
    assert all(part in printed for part in ("typo.yaml, line", "resources.one.type", "mean OS::Heat::Value?"))


def test_a_stack_is_made_read_and_updated(openstack, api):
    Path("main.yaml").write_text(
        hot(
            {"inner": resource("echo.yaml", word={"get_param": "word"}) | {"metadata": {"a": 1}}},
            parameters={"word": text()},
        )
    )
    Path("env.yaml").write_text("parameters: {word: one}")
    assert "echo" in openstack("stack create --dry-run -t main.yaml -e env.yaml web")
    assert "CREATE_COMPLETE" in openstack("stack create --wait -t main.yaml -e env.yaml --tags a,b web")
    assert "updated" in openstack("stack update --dry-run --show-nested --existing --parameter word=two web")
    assert "UPDATE_COMPLETE" in openstack("stack update --wait --existing --parameter word=two web")
    assert "inner" in openstack("stack template show web -f json")["resources"]
    assert openstack("stack environment show web -f json")["parameters"] == {"word": "two"}
    assert "echo.yaml" in openstack("stack file list web")
    assert openstack("stack resource show web inner -f json")["attributes"] == {"said": "two"}
    assert openstack("stack resource metadata web inner -f json") == {"a": 1}
    events = openstack("stack event list web --resource inner -f json")
    assert "echo" in openstack("stack event list web --nested-depth 2")
    assert "CREATE_IN_PROGRESS" in openstack(f"stack event show web inner {events[0]['id']}")
    openstack("stack resource mark unhealthy web inner ill")
    assert api.resources(url_of(api, "web"))["inner"]["resource_status"] == "CHECK_FAILED"


def test_actions_snapshots_and_adoption(openstack, api):
    stack = api.create(ECHO, stack_name="web")
    assert "SUSPEND_COMPLETE" in openstack("stack suspend --wait web")
    assert "RESUME_COMPLETE" in openstack("stack resume --wait web")
    assert "CHECK_COMPLETE" in openstack("stack check --wait web")
    snapshot = openstack("stack snapshot create web --name first -f json")["ID"]
    api.wait(stack)
    assert "first" in openstack("stack snapshot list web")
    assert "COMPLETE" in openstack(f"stack snapshot show web {snapshot}")
    openstack(f"stack snapshot restore web {snapshot}")
    assert api.show(api.wait(stack))["stack_status"] == "RESTORE_COMPLETE"
    openstack(f"stack snapshot delete --yes web {snapshot}")
    assert "echo" in openstack("stack export web -f json")["resources"]
    openstack("stack abandon web --output-file web.json")
    assert "ADOPT_COMPLETE" in openstack("stack adopt --wait --adopt-file web.json again")


def test_hooks_and_cancelling(openstack, api):
    stack = api.start(
        ECHO, stack_name="web", environment="resource_registry: {resources: {echo: {hooks: pre-create}}}"
    )
    eventually(lambda: "paused" in str(api.get(f"{stack}/events")))
    assert "echo" in openstack("stack hook poll web")
    openstack("stack hook clear --pre-create web echo")
    api.call("PUT", api.wait(stack), {"template": AWAITING}, expect=202)
    assert "ROLLBACK_COMPLETE" in openstack("stack cancel --wait web")


def test_software_commands(openstack):
    Path("script.sh").write_text("ls")
    config = openstack("software config create listing --group script --config-file script.sh -f json")["id"]
    assert config in openstack("software config list")
    assert openstack(f"software config show --config-only {config}").strip() == "ls"
    made = openstack(
        f"software deployment create d --config {config} --server s --signal-transport NO_SIGNAL -f json"
    )
    assert made["id"] in openstack("software deployment list --server s --long")
    assert "IN_PROGRESS" in openstack(f"software deployment show {made['id']} --long")
    assert "deploy_action" in openstack("software deployment metadata show s")
    openstack(f"software deployment delete {made['id']}")
    openstack(f"software config delete {config}")
    assert openstack("software config list -f json") == []


def test_orchestration_commands_with_a_password(openstack, monkeypatch):
    for name in ("OS_AUTH_TYPE", "OS_ENDPOINT", "OS_TOKEN"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("OS_CLOUD", "orchweb")
    assert "orchweb" in openstack("orchestration build info")
    assert "up" in openstack("orchestration service list")
    assert "OS::Heat::Value" in openstack("orchestration resource type list --long")
    assert "length" in openstack("orchestration resource type show --long OS::Heat::RandomString")
    assert "wallaby" in openstack("orchestration template version list")
    assert "get_file" in openstack("orchestration template function list heat_template_version.wallaby")


def test_the_sdk_creates_updates_and_deletes():
    import openstack

    Path("main.yaml").write_text(
        hot(
            {"inner": resource("echo.yaml", word={"get_param": "word"})},
            {"said": {"get_attr": ["inner", "said"]}},
            parameters={"word": text()},
        )
    )
    with openstack.connect(cloud="orchweb") as cloud:
        stack = cloud.create_stack("web", template_file="main.yaml", tags=["a"], wait=True, word="one")
        assert (stack.status, stack.outputs[0]["output_value"]) == ("CREATE_COMPLETE", "one")
        stack = cloud.update_stack("web", template_file="main.yaml", wait=True, word="two")
        assert (stack.status, stack.outputs[0]["output_value"]) == ("UPDATE_COMPLETE", "two")
        assert [member.name for member in cloud.orchestration.resources(stack)] == ["inner"]
        assert cloud.delete_stack("web", wait=True)
        assert cloud.list_stacks() == []
