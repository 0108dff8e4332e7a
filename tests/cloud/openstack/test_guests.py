"""What servers are booted with, how they poll and signal, and what is said when they cannot."""

import json
import subprocess
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
from django.utils import timezone
from keystoneclient.contrib.ec2.utils import Ec2Signer

from orchweb.cli.formats import text
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import reveal
from orchweb.resources.nova import user_data
from orchweb.stacks.models import Operation, Run
from orchweb.stacks.operations import InvalidError
from tests.cli.support import browser
from tests.cloud.openstack.support import SERVER, collect, deployed, inputs_of, parts_of
from tests.support import PATIENCE, eventually, hot, resource

HANDLE = {"handle": resource("WaitConditionHandle")}
ELSEWHERE = resource("SoftwareDeployment", server="vm-1")


def agent_settings(stacks, stack, server):
    stacks.until(stack, f"{server}-deploy", waiting_for__contains="signal")
    return reveal(stacks.resource(stack, server).attributes["os_collect_config"])["cfn"]


def poll(settings, **changes):
    url, fields = settings["metadata_url"], {"Action": "DescribeStackResource", "SignatureVersion": "2"}
    fields["AWSAccessKeyId"] = settings["access_key_id"]
    request = {"params": fields, "verb": "GET", "host": url.split("/")[2], "path": "/cfn/v1/"}
    fields["Signature"] = Ec2Signer(settings["secret_access_key"]).generate(request)
    return browser().get(url, params=fields | changes)


def test_os_collect_config_fetches_a_deployment_and_its_signal_fails_it(stacks, public, tmp_path):
    stack = stacks.start(hot(deployed("a.b")))
    settings = agent_settings(stacks, stack, "a.b")
    fetched = collect(tmp_path, settings)
    (config,) = fetched["deployments"]
    assert (config["group"], config["config"]) == ("puppet", "for a.b <&> é")
    assert fetched["os-collect-config"]["cfn"] == settings

    stderr = f"no such class, with {settings['secret_access_key']}"
    answer = {"deploy_stdout": "", "deploy_stderr": stderr, "deploy_status_code": 6}
    assert browser().post(inputs_of(config)["deploy_signal_id"], json=answer).ok
    (cause,) = stacks.report(stacks.wait(stack)).diagnostics
    assert (cause.code, cause.deploy_stderr) == ("deployment-failed", "no such class, with ******")


def test_keys_are_good_for_one_server_and_die_with_it(stacks, public):
    stack = stacks.start(hot(deployed("a") | deployed("b")))
    a, b = (agent_settings(stacks, stack, name) for name in "ab")
    assert "for a" in poll(a).text
    assert "for b" not in poll(a).text
    forged = [
        {"AWSAccessKeyId": b["access_key_id"]},
        {"AWSAccessKeyId": "x"},
        {"Signature": "é"},
        {"More": "1"},
    ]
    assert [poll(a, **change).status_code for change in forged] == [403] * 4

    stacks.do("delete", stack)
    assert poll(a).status_code == 403


def refusals(stacks, far, resources):
    with pytest.raises(InvalidError) as caught:
        stacks.start(hot(resources), options=far)
    return caught.value.diagnostics


@pytest.mark.parametrize("url", ["", "http://localhost:8000", "http://[::1]", "http://0.0.0.0:80"])
def test_a_loopback_address_is_one_error_before_anything_is_built(stacks, far, settings, url):
    settings.PUBLIC_URL = url
    (cause,) = refusals(stacks, far, HANDLE | {"a": ELSEWHERE, "b": ELSEWHERE})
    assert (cause.code, cause.file) == ("guests-cut-off", "main.yaml")
    assert "ORCHWEB_PUBLIC_URL" in cause.hint


@pytest.mark.parametrize(
    ("name", "value"), [("PUBLIC_URL", "https://orchweb.example"), ("LOOPBACK_GUESTS", True)]
)
def test_an_address_that_guests_can_reach_is_accepted(stacks, far, settings, name, value):
    setattr(settings, name, value)
    assert stacks.create(hot(HANDLE), options=far).state == "CREATE_COMPLETE"


def test_only_a_real_cloud_refuses_a_transport_and_by_name(stacks, stand_in, far, settings):
    settings.LOOPBACK_GUESTS = True
    stand_in.add("flavors", name="m1.tiny")
    stand_in.add("images", name="cirros")
    resources = {
        "vm": resource(SERVER["type"], **SERVER["properties"], software_config_transport="POLL_TEMP_URL"),
        "deploy": resource(
            "SoftwareDeployment", server="vm-1", signal_transport="TEMP_URL_SIGNAL", actions=[]
        ),
        "handle": resource("WaitConditionHandle", signal_transport="ZAQAR_SIGNAL"),
    }
    found = [
        (diagnostic.path.rpartition(".")[2], diagnostic.arguments.get("value", diagnostic.resource))
        for diagnostic in refusals(stacks, far, resources)
    ]
    assert found == [
        ("signal_transport", "ZAQAR_SIGNAL"),
        ("software_config_transport", "vm"),
    ]
    assert stacks.create(hot(resources)).state == "CREATE_COMPLETE"


@pytest.mark.parametrize(
    ("polling", "signalling"), [("POLL_SERVER_CFN", "TEMP_URL_SIGNAL"), ("POLL_TEMP_URL", "CFN_SIGNAL")]
)
def test_swift_has_to_carry_both_ways_for_a_loopback_address_to_do(
    stacks, stand_in, far, polling, signalling
):
    box = resource("DeployedServer", software_config_transport=polling)
    deploy = resource("SoftwareDeployment", server={"get_resource": "box"}, signal_transport=signalling)
    assert "guests-cut-off" in [found.code for found in refusals(stacks, far, {"box": box, "deploy": deploy})]


def test_a_service_that_the_cloud_lacks_is_one_error_before_anything_is_built(stacks, far):
    (cause,) = refusals(stacks, far, {name: resource("OS::Aodh::EventAlarm") for name in "ab"})
    assert (cause.path, cause.arguments["service"]) == ("resources.a.type", "alarming")


def test_a_deployment_whose_signal_never_came_shows_the_console_log(stacks, stand_in, far, settings):
    settings.LOOPBACK_GUESTS = True
    stand_in.add("servers", id="vm-1")
    stand_in.console = "cloud-init: using hidden-value\ncloud-init: no route to host\n"
    parameters = {"key": {"type": "string", "hidden": True, "default": "hidden-value"}}
    stack = stacks.start(hot({"deploy": ELSEWHERE}, parameters=parameters), options=far)
    eventually(Run.objects.filter(pk=stack.pk, lease=None, wake_at__gt=timezone.now()).exists)
    Operation.objects.filter(stack=stack).update(deadline=timezone.now() - timedelta(seconds=1))
    Run.objects.filter(pk=stack.pk).update(wake_at=timezone.now())

    (cause,) = stacks.report(stacks.wait(stack)).diagnostics
    assert cause.console_log == "cloud-init: using ******\ncloud-init: no route to host\n"
    assert "no route to host" in "\n".join(text.diagnostic(cause))


class Booting(dict):
    name, stack_path, attributes, data = "vm", "shop/1", {}, {}


def boot(form, given, configs=None, **metadata):
    context = SimpleNamespace(
        software=SimpleNamespace(config=(configs or {}).get), poll_access=lambda _: {"access_key_id": "key"}
    )
    server = Booting(user_data=given, user_data_format=form, software_config_transport="POLL_SERVER_CFN")
    server.metadata = {"role": "web"} | metadata
    return user_data.user_data(server, context)


def test_raw_user_data_is_the_text_or_the_config_that_it_names():
    assert boot("RAW", "#cloud-config\n") == "#cloud-config\n"
    assert boot("RAW", "id", {"id": SimpleNamespace(config="from a config")}) == "from a config"


def unpacked(script, folder):
    """Do as cloud-init does with HEAT_CFNTOOLS user data, under `folder`, and return the runner's command."""
    parts = parts_of(boot("HEAT_CFNTOOLS", script))
    handler, runner = (
        parts[name][1].replace("/var/", f"{folder}/") for name in ("part-handler.py", "run-cfn-userdata.sh")
    )
    exec(handler, scope := {})
    for name, (content_type, content) in parts.items():
        scope["handle_part"](None, content_type, name, content)
    (folder / "log").mkdir()
    return ["sh", "-c", runner]


def test_a_cfntools_script_s_output_reaches_the_console_and_the_log(tmp_path):
    runner = unpacked("#!/bin/sh\necho é\necho no >&2\nexit 3", tmp_path)
    assert json.loads((tmp_path / "lib/heat-cfntools/cfn-init-data").read_text()) == {"role": "web"}
    result = subprocess.run(runner, capture_output=True, text=True, timeout=PATIENCE)
    said = f"é\nno\n{tmp_path}/lib/heat-cfntools/cfn-userdata exited with status 3.\n"
    assert (result.returncode, result.stdout) == (3, said)
    assert (tmp_path / "log/heat-provision.log").read_text() == said
    assert not (tmp_path / "lib/heat-cfntools/provision-finished").exists()


def test_cfntools_user_data_that_is_no_script_is_passed_over_aloud(tmp_path):
    runner = unpacked("#cloud-config\n", tmp_path)
    result = subprocess.run(runner, capture_output=True, text=True, timeout=PATIENCE, check=True)
    assert "was not run" in result.stdout


def test_a_daemon_that_a_cfntools_script_starts_does_not_hold_up_the_boot(tmp_path):
    runner = unpacked("#!/bin/sh\nexec 3<&0\ncat <&3 &", tmp_path)  # It runs until its input is closed.
    with subprocess.Popen(runner, stdin=subprocess.PIPE) as process:
        assert process.wait(PATIENCE) == 0
    assert (tmp_path / "lib/heat-cfntools/provision-finished").exists()


def test_a_server_boots_with_its_own_agent_settings_under_those_of_its_transport():
    own = {"splay": 5, "collectors": ["request"], "request": {"metadata_url": "u"}, "cfn": {"path": "p"}}
    parts = parts_of(boot("SOFTWARE_CONFIG", "", **{"os-collect-config": own}))
    assert json.loads(parts["cfn-init-data"][1])["os-collect-config"] == {
        "splay": 5,
        "collectors": ["ec2", "cfn", "local"],
        "request": {"metadata_url": None},
        "cfn": {"access_key_id": "key", "stack_name": "shop", "path": "vm.Metadata"},
    }


def test_a_server_fetches_its_own_agent_settings_as_they_change(stacks, public, tmp_path):
    def main(**own):
        return hot({"vm": SERVER | {"metadata": {"os-collect-config": own}}})

    stack = stacks.create(main(splay=5, command="true"))
    keys = reveal(stacks.resource(stack, "vm").attributes["os_collect_config"])["cfn"]
    assert collect(tmp_path, keys)["os-collect-config"]["splay"] == 5
    stacks.update(stack, main(splay=6))
    fetched = collect(tmp_path, keys)["os-collect-config"]
    assert fetched == {"splay": 6, "collectors": ["ec2", "cfn", "local"], "cfn": keys}


def test_software_config_keeps_the_user_s_parts_and_says_where_to_poll():
    inner = boot("HEAT_CFNTOOLS", "#!/bin/sh\necho é").replace("cfn-init-data", "mine")
    parts = parts_of(boot("SOFTWARE_CONFIG", inner))
    assert parts["cfn-userdata"] == ("text/x-cfninitdata", "#!/bin/sh\necho é")
    settings = json.loads(parts["cfn-init-data"][1])["os-collect-config"]
    assert settings["cfn"] == {"access_key_id": "key", "stack_name": "shop", "path": "vm.Metadata"}
    assert parts_of(boot("SOFTWARE_CONFIG", "#!/bin/sh"))["userdata"] == ("text/plain", "#!/bin/sh")


def test_an_ignition_config_gets_the_same_data_as_a_file():
    given = {"ignition": {"version": "3.0.0"}, "storage": {"files": [{"path": "/mine"}]}}
    mine, added, _ = json.loads(boot("SOFTWARE_CONFIG", json.dumps(given)))["storage"]["files"]
    assert (mine["path"], added["path"]) == ("/mine", "/var/lib/heat-cfntools/cfn-init-data")
    assert "os-collect-config" in json.loads(unquote(added["contents"]["source"].removeprefix("data:,")))
    with pytest.raises(ProblemError):
        boot("SOFTWARE_CONFIG", json.dumps(given | {"storage": []}))
