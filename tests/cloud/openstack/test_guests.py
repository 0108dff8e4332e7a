"""What servers are booted with, how they poll and signal, and what is said when they cannot."""

import json
import subprocess
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import unquote
from wsgiref.simple_server import make_server

import pytest
from django.core.wsgi import get_wsgi_application
from django.utils import timezone
from keystoneclient.contrib.ec2.utils import Ec2Signer

from orchweb.cli.formats import text
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import reveal
from orchweb.resources.nova import user_data
from orchweb.stacks.models import Operation, Run
from orchweb.stacks.operations import InvalidError
from tests.cli.support import browser
from tests.cloud.openstack.stand_in import serving
from tests.cloud.openstack.support import collect, inputs_of, parts_of
from tests.support import eventually, hot, resource

SERVER = resource("OS::Nova::Server", flavor="m1.tiny", image="cirros", user_data_format="SOFTWARE_CONFIG")
HANDLE = {"handle": resource("WaitConditionHandle")}
ELSEWHERE = resource("SoftwareDeployment", server="vm-1")


def deployed(server):
    """The local cloud leaves this group to a real agent."""
    return {
        f"{server}-config": resource("SoftwareConfig", group="puppet", config=f"for {server} <&> é"),
        server: SERVER,
        f"{server}-deploy": resource(
            "SoftwareDeployment", server={"get_resource": server}, config={"get_resource": f"{server}-config"}
        ),
    }


@pytest.fixture
def public(backend, settings):
    with serving(make_server("127.0.0.1", 0, get_wsgi_application())) as server:
        settings.PUBLIC_URL = f"http://127.0.0.1:{server.server_port}"
        yield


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
        "deploy": resource("SoftwareDeployment", server="vm-1", signal_transport="HEAT_SIGNAL", actions=[]),
        "handle": resource("WaitConditionHandle", signal_transport="ZAQAR_SIGNAL"),
    }
    found = [
        (diagnostic.path.rpartition(".")[2], diagnostic.arguments["value"])
        for diagnostic in refusals(stacks, far, resources)
    ]
    assert found == [
        ("software_config_transport", "POLL_TEMP_URL"),
        ("signal_transport", "HEAT_SIGNAL"),
        ("signal_transport", "ZAQAR_SIGNAL"),
    ]
    assert stacks.create(hot(resources)).state == "CREATE_COMPLETE"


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
    name, stack_path, metadata = "vm", "shop/1", {"role": "web"}


def boot(form, given, configs=None):
    context = SimpleNamespace(
        software=SimpleNamespace(config=(configs or {}).get), poll_access=lambda _: {"access_key_id": "key"}
    )
    return user_data.user_data(Booting(user_data=given, user_data_format=form), context)


def test_raw_user_data_is_the_text_or_the_config_that_it_names():
    assert boot("RAW", "#cloud-config\n") == "#cloud-config\n"
    assert boot("RAW", "id", {"id": SimpleNamespace(config="from a config")}) == "from a config"


def test_the_part_handler_and_the_runner_run_cfntools_user_data(tmp_path):
    parts = parts_of(boot("HEAT_CFNTOOLS", "#!/bin/sh\necho é\nexit 3"))
    handler, runner = (
        parts[name][1].replace("/var/", f"{tmp_path}/") for name in ("part-handler.py", "run-cfn-userdata.sh")
    )
    exec(handler, scope := {})
    for name, (kind, content) in parts.items():
        scope["handle_part"](None, kind, name, content)
    assert json.loads((tmp_path / "lib/heat-cfntools/cfn-init-data").read_text()) == {"role": "web"}
    (tmp_path / "log").mkdir()
    assert subprocess.run(["sh", "-c", runner]).returncode == 3
    assert (tmp_path / "log/heat-provision.log").read_text() == "é\n"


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
