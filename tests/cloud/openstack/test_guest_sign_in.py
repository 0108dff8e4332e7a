"""POLL_SERVER_HEAT and HEAT_SIGNAL, for which a guest signs in as one resource."""

import json
from functools import partial

import pytest
from django.contrib.auth.models import User
from heatclient import client as heatclient
from keystoneclient.v3 import client as keystoneclient

from orchweb.accounts.models import AuditAction, AuditEntry, Role, Token
from orchweb.hot.values import MASK, reveal
from orchweb.stacks import guest_access, operations, reports
from tests.api.support import Api
from tests.cli.support import browser
from tests.cloud.openstack.support import SERVER, collect, deployed, inputs_of
from tests.support import blueprint, hot, resource

pytestmark = pytest.mark.usefixtures("public")
BY_HEAT = {"polling": "POLL_SERVER_HEAT", "signalling": "HEAT_SIGNAL"}


def heat_settings(stacks, stack, server):
    stacks.until(stack, f"{server}-deploy", waiting_for__contains="signal")
    return reveal(stacks.resource(stack, server).attributes["os_collect_config"])["heat"]


def sign_in(settings, user=None, project=None):
    user = {"id": settings["user_id"], "password": settings["password"]} if user is None else user
    identity = {"methods": ["password"], "password": {"user": user}}
    scope = {"project": {"id": project or settings["project_id"]}}
    return browser().post(
        f"{settings['auth_url']}/auth/tokens", json={"auth": {"identity": identity, "scope": scope}}
    )


def token_of(settings):
    return sign_in(settings).headers["X-Subject-Token"]


def url_of(settings, action):
    path = f"stacks/{settings['stack_id']}/resources/{settings['resource_name']}/{action}"
    return f"{guest_access.public_url()}/guest/v1/{path}"


def fetch(settings, token):
    return browser().get(url_of(settings, "metadata"), headers={"X-Auth-Token": token})


def deployment_settings(server_settings):
    (config,) = fetch(server_settings, token_of(server_settings)).json()["metadata"]["deployments"]
    return {name.removeprefix("deploy_"): value for name, value in inputs_of(config).items()}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_os_collect_config_fetches_a_deployment_and_the_stock_clients_answer_it(stacks, tmp_path):
    stack = stacks.start(hot(deployed("a b.c", **BY_HEAT)))
    settings = heat_settings(stacks, stack, "a b.c")
    fetched = collect(tmp_path, settings, "heat")
    (config,) = fetched["deployments"]
    assert config["config"] == "for a b.c <&> é"
    assert fetched["os-collect-config"] == {"collectors": ["ec2", "heat", "local"], "heat": settings}

    inputs = inputs_of(config)
    assert "deploy_signal_id" not in inputs
    credentials = {key: inputs[f"deploy_{key}"] for key in ("auth_url", "user_id", "password", "project_id")}
    keystone = keystoneclient.Client(**credentials)
    endpoint = keystone.service_catalog.url_for(
        service_type="orchestration", region_name=inputs["deploy_region_name"]
    )
    stderr = f"{inputs['deploy_password']} {settings['password']} {keystone.auth_token}"
    heatclient.Client("1", endpoint, token=keystone.auth_token).resources.signal(
        inputs["deploy_stack_id"],
        inputs["deploy_resource_name"],
        {"deploy_stderr": stderr, "deploy_status_code": 6},
    )
    (cause,) = stacks.report(stacks.wait(stack)).diagnostics
    assert cause.deploy_stderr == f"{MASK} {MASK} {inputs['deploy_user_id']}.{MASK}"


def test_a_password_and_its_token_are_good_for_one_server_and_die_with_it(stacks):
    stack = stacks.start(hot(deployed("a", **BY_HEAT) | deployed("b", **BY_HEAT)))
    a, b = (heat_settings(stacks, stack, name) for name in "ab")
    token = token_of(a)
    assert "for a" in fetch(a, token).text
    assert "for b" not in fetch(a, token).text
    assert fetch(b, token).status_code == 403
    assert fetch(b, token.replace(a["user_id"], b["user_id"])).status_code == 401
    assert sign_in(b | {"password": a["password"]}).status_code == 401

    stacks.update(stack, hot({"b": deployed("b", **BY_HEAT)["b"]}))
    assert (sign_in(a).status_code, fetch(a, token).status_code) == (401, 401)
    assert fetch(b, token := token_of(b)).ok
    stacks.do("delete", stack)
    assert (sign_in(b).status_code, fetch(b, token).status_code) == (401, 401)


@pytest.mark.parametrize("ending", ["replaced", "retained", "its stack dropped"])
def test_a_token_dies_however_its_server_leaves_a_nested_stack(stacks, ending):
    def deploy(do, resources):
        return do(hot({"inner": resource("inner.yaml")}), {"inner.yaml": hot(resources)})

    server = deployed("a", **BY_HEAT)["a"] | {
        "deletion_policy": "Retain" if ending == "retained" else "Delete"
    }
    stack = deploy(stacks.create, {"a": server})
    settings = reveal(stacks.resource(stack, "inner.a").attributes["os_collect_config"])["heat"]
    assert fetch(settings, token := token_of(settings)).ok
    if ending == "its stack dropped":
        stacks.update(stack, hot())
    else:
        replaced = {"a": server | {"properties": server["properties"] | {"availability_zone": "nova"}}}
        deploy(partial(stacks.update, stack), replaced if ending == "replaced" else {})
    assert (sign_in(settings).status_code, fetch(settings, token).status_code) == (401, 401)


def test_a_guest_polls_and_signals_by_its_old_names_after_a_move(stacks):
    resources = deployed("a", **BY_HEAT)
    stack = stacks.start(hot(resources))
    server = heat_settings(stacks, stack, "a")
    deployment, moves = deployment_settings(server), {name: f"inner.{name}" for name in resources}
    moved = blueprint(hot({"inner": resource("inner.yaml")}), {"inner.yaml": hot(resources)})
    operations.update(stacks.member, stack, moved, operations.Options(moves=moves))
    stacks.until(stack, "inner.a-deploy", waiting_for__contains="signal")
    assert "for a" in fetch(server, token_of(server)).text
    headers = {"X-Auth-Token": token_of(deployment)}
    assert browser().post(url_of(deployment, "signal"), json={}, headers=headers).ok
    assert stacks.wait(stack).state == "UPDATE_COMPLETE"


def test_a_sign_in_stores_nothing_and_reaches_no_project(stacks, member):
    stack = stacks.start(hot(deployed("a", **BY_HEAT)))
    settings = heat_settings(stacks, stack, "a")
    cfn_key = reveal(guest_access.poll_access(stacks.resource(stack, "a").pk))["secret_access_key"]
    sign_ins = AuditEntry.objects.filter(deed__in=[AuditAction.SIGNED_IN, AuditAction.FAILED_SIGN_IN])
    before = [rows.count() for rows in (User.objects, Token.objects, sign_ins)]

    answer = sign_in(settings, {"name": settings["user_id"], "password": settings["password"]})
    assert (answer.status_code, member.project_id in answer.text) == (201, False)
    wrong = [
        {"password": cfn_key},
        {"password": "é"},
        {"user_id": "guest:"},
        {"project_id": member.project_id},
    ]
    assert [sign_in(settings | change).status_code for change in wrong] == [401] * len(wrong)
    exchange = {"methods": ["token"], "token": {"id": answer.headers["X-Subject-Token"]}}
    assert browser().post(answer.url, json={"auth": {"identity": exchange}}).status_code == 401
    assert [rows.count() for rows in (User.objects, Token.objects, sign_ins)] == before


def test_a_deployment_s_token_clears_no_hook(stacks):
    stack = stacks.start(hot(deployed("a", **BY_HEAT)))
    settings = deployment_settings(heat_settings(stacks, stack, "a"))
    headers = {"X-Auth-Token": token_of(settings)}
    answer = browser().post(url_of(settings, "signal"), json={"unset_hook": "pre-create"}, headers=headers)
    assert answer.status_code == 403


def test_a_password_outlasts_the_rotation_of_the_secret_key(stacks, settings):
    agent = heat_settings(stacks, stacks.start(hot(deployed("a", **BY_HEAT))), "a")
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "another" * 8, [settings.SECRET_KEY]
    assert "for a" in fetch(agent, token_of(agent)).text


def test_a_reader_is_shown_neither_password(stacks, member, join):
    outputs = {"agent": {"get_attr": ["a", "os_collect_config"]}}
    stack = stacks.start(hot(deployed("a", **BY_HEAT), outputs))
    server = heat_settings(stacks, stack, "a")
    deployment = deployment_settings(server)
    headers = {"X-Auth-Token": token_of(deployment)}
    browser().post(
        url_of(deployment, "signal"), json={"deploy_stdout": deployment["password"]}, headers=headers
    )
    assert stacks.wait(stack).state == "CREATE_COMPLETE"

    url = f"/stacks/{stack.name}/{stack.pk}"
    paths = [url, f"{url}/resources/a", f"{url}/resources/a-deploy", f"{url}/export", "/software_deployments"]
    paths.append(f"/software_deployments/metadata/{deployment['server_id']}")
    for role, is_shown in ((Role.MEMBER, True), (Role.READER, False)):
        api = Api(join(member.project, role))
        seen = "".join(api.send("GET", path).text for path in paths)
        assert [guest["password"] in seen for guest in (server, deployment)] == [is_shown] * 2


@pytest.mark.slow
@pytest.mark.parametrize("server", [SERVER, resource("DeployedServer")], ids=["Server", "DeployedServer"])
def test_a_server_hears_of_its_new_transport_through_the_old_one(stacks, tmp_path, server):
    def main(transport):
        return hot(
            {"vm": resource(server["type"], **server["properties"], software_config_transport=transport)}
        )

    stack = stacks.create(main("POLL_SERVER_CFN"))
    keys = reveal(stacks.resource(stack, "vm").attributes["os_collect_config"])["cfn"]
    stacks.update(stack, main("POLL_SERVER_HEAT"))
    fetched = collect(tmp_path, keys)["os-collect-config"]
    assert (fetched["collectors"][-2:], fetched["cfn"]) == (["heat", "local"], dict.fromkeys(keys))
    assert (
        fetch(fetched["heat"], token_of(fetched["heat"])).json()["metadata"]["os-collect-config"] == fetched
    )


def test_a_handle_gives_credentials_with_its_url_on_a_real_cloud(stacks, far, settings):
    settings.LOOPBACK_GUESTS = True
    resources = {
        "handle": resource("WaitConditionHandle", signal_transport="HEAT_SIGNAL"),
        "wait": resource("WaitCondition", handle={"get_resource": "handle"}, timeout=600),
    }
    stack = stacks.start(hot(resources, {"signal": {"get_attr": ["handle", "signal"]}}), options=far)
    stacks.until(stack, "wait", waiting_for__contains="signal")
    details = json.loads(reveal(stacks.resource(stack, "handle").attributes["signal"]))
    assert browser().post(details["alarm_url"], json={}, headers={"X-Auth-Token": token_of(details)}).ok
    assert stacks.wait(stack).state == "CREATE_COMPLETE"
    assert reports.report(stack, revealed=False).outputs == {"signal": MASK}
