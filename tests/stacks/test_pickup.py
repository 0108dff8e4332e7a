"""A deployment that nothing will pick up says so while it waits."""

import base64
import hmac
from urllib.parse import quote

import pytest
from django.test import Client

from orchweb.cloud.local import kinds
from orchweb.hot.values import reveal
from orchweb.stacks import pickup
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.models import SoftwareDeployment, Stack
from orchweb.stacks.operations import Options
from tests.api.support import Api
from tests.support import eventually, hot, resource

NEVER = "Nothing will pick this deployment up: "
SERVER = {"get_resource": "host"}


def server(form="SOFTWARE_CONFIG"):
    return resource("OS::Nova::Server", image="cirros", flavor="m1.small", user_data_format=form)


def deploying(target, group="script", sections=None, **resources):
    config = resource("SoftwareConfig", group=group, config="true")
    deployment = resource("SoftwareDeployment", server=target, config={"get_resource": "config"})
    return hot(resources | {"config": config, "install": deployment}, **sections or {})


def wait_in(api, stack, saying=""):
    def noted():
        wait = (
            api.resources(f"/stacks/{stack.name}/{stack.pk}", nested_depth=3).get("install", {}).get("wait")
        )
        return wait if wait and wait["note"] and saying in wait["note"] else None

    return eventually(noted)


@pytest.fixture
def api(member):
    return Api(member)


@pytest.mark.parametrize(
    ("main", "why"),
    [
        (deploying("web-1"), "no stack of this project has a server with that id"),
        (deploying(SERVER, host=resource("OS::Neutron::Net")), "the id of host, an OS::Neutron::Net."),
        (
            deploying(SERVER, host=resource("host.yaml")),
            "nested stack host. Give that template an output OS::",
        ),
        (deploying(SERVER, "puppet", host=server()), "only the group script, and this config's is puppet."),
    ],
    ids=["a name", "a network", "a nested stack", "a group with no hook"],
)
def test_the_api_says_why_a_wait_is_hopeless(stacks, api, main, why):
    wait = wait_in(api, stacks.start(main, {"host.yaml": hot({"vm": server()})}))

    assert wait["hopeless"]
    assert wait["note"].startswith(NEVER)
    assert why in wait["note"]
    assert wait["waiting_for"].startswith("a signal from the server")


def test_a_server_that_may_yet_ask_is_not_given_up(stacks, api):
    stack = stacks.start(deploying(SERVER, host=resource("DeployedServer")))

    assert not wait_in(api, stack)["hopeless"]
    stacks.signal(stack, "install", {})
    assert "wait" not in api.resources(f"/stacks/{stack.name}/{stacks.wait(stack).pk}")["install"]


def test_a_server_that_was_deleted_behind_its_stack_is_named(stacks, api, member):
    hosts = stacks.create(hot({"host": server()}))
    local_cloud(member.project_id).delete(kinds.SERVER, server_id := stacks.ids(hosts)["host"])

    note = wait_in(api, stacks.start(deploying(server_id)))["note"]

    assert note.endswith(
        f"the server host in the stack {hosts.name} has been deleted from the simulated cloud."
    )


@pytest.mark.parametrize("by_update", [False, True])
def test_a_wait_becomes_hopeless_when_another_stack_deletes_its_server(stacks, api, by_update):
    hosts = stacks.create(hot({"host": resource("DeployedServer")}))
    stack = stacks.start(deploying(stacks.ids(hosts)["host"]))
    assert not wait_in(api, stack)["hopeless"]

    stacks.update(hosts, hot()) if by_update else stacks.do("delete", hosts)

    assert wait_in(api, stack, "no longer in any stack")["hopeless"]


def test_another_projects_server_is_not_named(stacks, join):
    hosts = stacks.create(hot({"host": resource("DeployedServer")}))
    theirs = type(stacks)(join())

    wait = wait_in(Api(theirs.member), theirs.start(deploying(stacks.ids(hosts)["host"])))

    assert "no stack of this project" in wait["note"]


def test_a_hidden_group_is_masked_for_a_reader(stacks, join, member):
    hidden = {"parameters": {"group": {"type": "string", "hidden": True, "default": "made-up-puffin"}}}
    stack = stacks.start(deploying(SERVER, {"get_param": "group"}, hidden, host=server()))

    assert wait_in(Api(join(member.project, "reader")), stack)["note"].endswith("this config's is ******.")


def test_a_nested_server_of_the_wrong_format_is_named_on_either_kind_of_cloud(stacks):
    files = {"host.yaml": hot({"vm": server("RAW")}, {"OS::stack_id": {"get_resource": "vm"}})}
    stack = stacks.create(deploying(SERVER, host=resource("host.yaml")), files)
    why = "the user_data_format of host.vm is RAW. Set it to SOFTWARE_CONFIG."

    assert stack.deployments.get().note == f"On a real cloud nothing would pick this deployment up: {why}"
    Stack.objects.filter(pk=stack.pk).update(cloud="elsewhere")
    assert pickup.note_for_agent(SoftwareDeployment.objects.get(root=stack)) == NEVER + why


def test_with_scripts_switched_off_there_is_no_wait(stacks, settings):
    settings.RUN_SCRIPTS = False

    stack = stacks.create(deploying(SERVER, host=server()))

    assert "scripts are switched off" in stack.reason


def test_a_rehearsal_has_no_note(stacks):
    stack = stacks.create(deploying(SERVER, host=server()), options=Options(rehearse=True))

    assert eventually(stack.deployments.filter(awaits_guest=False).first).note == ""


def test_an_agent_that_asks_disproves_the_note(stacks, api):
    stack = stacks.start(deploying(SERVER, "puppet", host=server()))
    wait_in(api, stack)

    pickup.mark_fetched(stacks.resource(stack, "host"))

    assert stack.deployments.get().note == ""


def test_a_servers_poll_ends_the_note_that_it_has_not_asked(stacks, api):
    stack = stacks.start(deploying(SERVER, host=resource("DeployedServer")))
    wait_in(api, stack, "has not asked")
    keys = reveal(stacks.resource(stack, "host").attributes)["os_collect_config"]["cfn"]
    query = f"AWSAccessKeyId={keys['access_key_id']}&Action=DescribeStackResource"
    query += "&SignatureMethod=HmacSHA256&SignatureVersion=2"
    signed = f"GET\ntestserver\n/cfn/v1/\n{query}".encode()
    signature = base64.b64encode(hmac.digest(keys["secret_access_key"].encode(), signed, "sha256"))

    assert Client().get(f"/cfn/v1/?{query}&Signature={quote(signature, safe='')}").status_code == 200
    assert stack.deployments.get().note == ""
