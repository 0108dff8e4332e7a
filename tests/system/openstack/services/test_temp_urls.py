"""orchweb serves nothing here, and its public URL is on loopback: a guest has only Swift."""

import base64
import json

import pytest
from django.utils import timezone

from orchweb.hot.values import reveal
from orchweb.resources.swift import CONTAINER, mailboxes
from orchweb.stacks import operations, reports
from orchweb.stacks.models import Event, Run
from tests.cli.support import browser
from tests.cloud import kinds
from tests.cloud.contract.support import until
from tests.cloud.openstack.support import collect, deployed, inputs_of, parts_of, real_cloud
from tests.resources.infrastructure import cause
from tests.resources.support import attr, ref
from tests.support import blueprint, eventually, hot, resource

MACHINE = resource("DeployedServer", software_config_transport="POLL_TEMP_URL")
DONE = {"deploy_stdout": "done", "deploy_stderr": "", "deploy_status_code": 0}


@pytest.fixture(autouse=True)
def nothing_left(cloud):
    before = cloud.objects(CONTAINER)
    yield
    assert {found["id"] for found in cloud.objects(CONTAINER)} <= {found["id"] for found in before}


def deployment(server, **properties):
    return resource("SoftwareDeployment", server=server, signal_transport="TEMP_URL_SIGNAL", **properties)


def poll_url(stacks, stack, address="box"):
    settings = reveal(stacks.until(stack, address, status="COMPLETE").attributes["os_collect_config"])
    return settings["request"]["metadata_url"]


def fetched(url, count, action="CREATE"):
    """The inputs of each deployment, once there are so many for the action."""

    def ready():
        configs = answer.json()["deployments"] if (answer := browser().get(url)).ok else []
        wanted = [inputs for inputs in map(inputs_of, configs) if inputs["deploy_action"] == action]
        return len(wanted) == count and wanted

    return eventually(ready)


def answer(inputs, **options):
    sent = browser().request(inputs["deploy_signal_verb"], inputs["deploy_signal_id"], **options)
    assert sent.ok


def test_an_agent_set_up_from_nova_s_user_data_deploys_with_no_worker_held(
    stacks, far, tmp_path, monkeypatch
):
    monkeypatch.setattr(mailboxes, "POLLS", (4, 4))
    resources = deployed("vm", "POLL_TEMP_URL", "TEMP_URL_SIGNAL")
    resources["vm"]["properties"]["networks"] = [{"network": "private"}]
    stack = stacks.start(hot(resources, {"said": attr("vm-deploy", "deploy_stdout")}), options=far)
    until(stack.all_resources.filter(address="vm-deploy", waiting_for__contains="signal").exists)
    eventually(lambda: Run.objects.filter(pk=stack.pk, lease=None, wake_at__gt=timezone.now()).exists())

    booted = real_cloud("admin").get(kinds.SERVER, stacks.ids(stack)["vm"])["OS-EXT-SRV-ATTR:user_data"]
    boot_data = json.loads(parts_of(base64.b64decode(booted).decode())["cfn-init-data"][1])
    settings = boot_data["os-collect-config"]["request"]
    (config,) = collect(tmp_path, settings, "request")["deployments"]
    assert config["config"] == "for vm <&> é"
    answer(inputs := inputs_of(config), json=DONE | {"deploy_stdout": f"via {settings['metadata_url']}"})

    assert stacks.wait(stack).state == "CREATE_COMPLETE"
    assert stacks.outputs(stack) == {"said": f"via {settings['metadata_url']}"}
    shown = [reports.report(stack, revealed=False), [row.attributes for row in stack.all_resources.all()]]
    assert "temp_url_sig" not in repr([shown, list(Event.objects.filter(root=stack).values())])
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert browser().get(settings["metadata_url"]).status_code == 404
    assert browser().put(inputs["deploy_signal_id"]).status_code == 404


def test_deployments_of_several_stacks_come_and_go_in_what_a_server_fetches(stacks, far):
    def template(word):
        ours = deployment(ref("box"), input_values={"word": word})
        return hot({"box": MACHINE, **dict.fromkeys("abc", ours)})

    stack = stacks.start(template("first"), options=far)
    earlier = fetched(url := poll_url(stacks, stack), 3)
    for inputs in earlier:
        answer(inputs, json=DONE)
    assert stacks.wait(stack).state == "CREATE_COMPLETE"

    operations.update(stacks.member, stack, blueprint(template("second")))
    later = fetched(url, 3, "UPDATE")
    assert browser().put(earlier[0]["deploy_signal_id"], json=DONE).status_code == 404
    for inputs in later:
        answer(inputs, json=DONE)
    assert stacks.wait(stack).state == "UPDATE_COMPLETE"

    guest = stacks.start(hot({"d": deployment(stacks.ids(stack)["box"])}), options=far)
    answer(fetched(url, 1)[0], data="no JSON")
    assert "not JSON" in cause(stacks, stacks.wait(guest)).message
    stacks.do("delete", guest)
    assert len(browser().get(url).json()["deployments"]) == 3
    stacks.update(stack, hot({"box": MACHINE | {"metadata": {"role": "web"}}}))
    assert {"role": "web", "deployments": []}.items() <= browser().get(url).json().items()
    stacks.do("delete", stack)


def test_an_agent_hears_of_a_move_at_its_old_url_even_after_an_adoption(stacks, far, cloud, name):
    cloud.create(CONTAINER, {"name": name, "owner": "", "headers": {}}, "")
    chosen = {"deployment_swift_data": {"container": name, "object": "a b/c"}}
    stack = stacks.create(
        first := hot({"box": resource("DeployedServer", **MACHINE["properties"], **chosen)}), options=far
    )
    url = poll_url(stacks, stack)
    exported = {"resource_id": stacks.ids(stack)["box"], "resource_data": {"metadata_put_url": url}}
    stacks.do("abandon", stack)
    stack = stacks.wait(
        operations.create(
            stacks.member, "adopted", blueprint(first), far, adopt={"resources": {"box": exported}}
        )
    )
    assert poll_url(stacks, stack) == url

    stacks.update(stack, hot({"box": MACHINE}))
    moved = browser().get(url).json()["os-collect-config"]["request"]["metadata_url"]
    assert moved == poll_url(stacks, stack) != url
    stacks.do("delete", stack)
    assert cloud.get(CONTAINER, name)["headers"]["x-container-object-count"] == "0"
    cloud.delete(CONTAINER, name)


def test_the_container_that_heat_made_for_an_adopted_server_goes_with_it(stacks, far, cloud, name):
    cloud.create(CONTAINER, {"name": name, "owner": "", "headers": {}}, "")
    url = mailboxes.Mailbox(name, "metadata").open(cloud)
    exported = {"resources": {"box": {"resource_id": "box", "resource_data": {"metadata_put_url": url}}}}
    made = operations.create(stacks.member, "adopted", blueprint(hot({"box": MACHINE})), far, adopt=exported)
    stacks.do("delete", stacks.wait(made))
    assert cloud.get(CONTAINER, name) is None


@pytest.mark.parametrize(
    ("waiter", "handle"),
    [
        ("SwiftSignal", resource("SwiftSignalHandle")),
        ("WaitCondition", resource("WaitConditionHandle", signal_transport="TEMP_URL_SIGNAL")),
    ],
)
def test_every_signal_to_a_handle_counts_once_and_a_failure_can_be_tried_again(stacks, far, waiter, handle):
    wait = resource(waiter, handle=ref("handle"), timeout=60, count=3)
    stack = stacks.start(
        main := hot({"handle": handle, "wait": wait}, {"data": attr("wait", "data")}), options=far
    )
    attributes = reveal(stacks.until(stack, "handle", status="COMPLETE").attributes)
    url = attributes.get("endpoint") or json.loads(attributes["signal"])["alarm_url"]
    for body in ("", '{"id": "db", "data": 1}', '{"id": "web", "status": "FAILURE", "reason": "no disk"}'):
        assert browser().put(url, data=body).ok
    assert "no disk" in cause(stacks, stacks.wait(stack)).message

    operations.update(stacks.member, stack, blueprint(main))
    stacks.until(stack, "wait", waiting_for__contains="2 of 3")
    assert browser().put(url, json={"id": "web", "data": "up"}).ok
    assert json.loads(stacks.outputs(stacks.wait(stack))["data"]) == {"1": None, "db": 1, "web": "up"}
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
