"""`orchweb inspect`, through the cloud's Keystone, of a stack that the cloud's own Heat failed to build."""

import json
import os
from uuid import uuid4

import pytest
import yaml

from tests.cli.support import browser, write
from tests.cloud.contract.support import PATIENCE, until
from tests.heat.support import checkout_of, orchweb
from tests.system.judge.tenants import User
from tests.system.openstack.support import CloudSite

FILES = {
    "main.yaml": """
        heat_template_version: 2021-04-16
        resources:
          site: {type: site.yaml}
        """,
    "site.yaml": """
        heat_template_version: 2021-04-16
        resources:
          net: {type: OS::Neutron::Net}
          handle:
            type: OS::Heat::WaitConditionHandle
            properties: {signal_transport: CFN_SIGNAL}
          ready:
            type: OS::Heat::WaitCondition
            depends_on: net
            properties: {handle: {get_resource: handle}, timeout: 600}
        """,
}


@pytest.fixture(scope="module")
def demo():
    user = User("demo")
    if not user.sdk.has_service("orchestration"):
        pytest.skip("The peer was started without Heat.")
    return user


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("inspected"), FILES)


@pytest.fixture(scope="module")
def failed(demo, folder):
    """The name of a stack whose wait condition was told of a failure, through heat-api-cfn."""
    name, texts = f"inspected-{uuid4().hex[:8]}", {name: (folder / name).read_text() for name in FILES}
    body = {"stack_name": name, "template": texts.pop("main.yaml"), "files": texts}
    path = f"/stacks/{name}/{demo.heat.call('POST', '/stacks', body)['stack']['id']}"

    def waiting():
        listed = demo.heat.call("GET", f"{path}/resources", nested_depth=1, name="ready")["resources"]
        return next((found for found in listed if found["resource_status"] == "CREATE_IN_PROGRESS"), None)

    try:
        site = until(waiting)["links"][1]["href"].removeprefix(demo.heat.url)
        handle = demo.heat.call("GET", f"{site}/resources/handle")["resource"]
        url = json.loads(handle["attributes"]["signal"])["alarm_url"]
        assert url.startswith("http://127.0.0.1:")
        signal = {"status": "FAILURE", "reason": "the disk is full"}
        browser().put(url, json=signal, timeout=PATIENCE).raise_for_status()
        until(lambda: demo.heat.call("GET", path)["stack"]["stack_status"] == "CREATE_FAILED")
        yield name
    finally:
        demo.heat.delete(path)


@pytest.fixture
def inspect(failed, folder, tmp_path, monkeypatch):
    """Inspects the stack with an entry of clouds.yaml, or else with the variables given."""

    def run(entry=None, **variables):
        for name in [name for name in os.environ if name.startswith("OS_")]:
            monkeypatch.delenv(name)
        (path := tmp_path / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"it": entry or {}}}))
        for name, value in (variables | {"OS_CLIENT_CONFIG_FILE": str(path)}).items():
            monkeypatch.setenv(name, value)
        return orchweb("inspect", *["--os-cloud", "it"] * bool(entry), failed, *checkout_of(folder))

    return run


def test_a_password_in_clouds_yaml_leads_to_the_line(inspect, demo):
    [cause] = inspect(demo.entry).report.diagnostics
    assert (cause.file, cause.line) == ("site.yaml", 7)
    assert "the disk is full" in cause.message


def test_adding_the_cloud_lists_the_stack_with_its_cause(failed, tmp_path):
    def causes():
        is_listed = any(stack["stack_name"].startswith(f"{failed}@") for stack in site.report("list"))
        found = site.report("explain", failed)["diagnostics"] if is_listed else []
        return [cause for cause in found if cause["file"] == "site.yaml"]

    site = CloudSite(tmp_path)
    with site.serving():
        site.add_cloud(watched=True)
        assert "the disk is full" in until(causes)[0]["message"]
        assert site.report("cloud", "list")[1]["watch"]["problem"] is None
    assert "Traceback" not in site.log.read_text()


def test_the_variables_of_an_openrc_sign_in(inspect, demo):
    variables = {f"OS_{key.upper()}": value for key, value in demo.entry["auth"].items()}
    assert inspect(**variables).report.status == "CREATE_FAILED"


def test_an_application_credential_signs_in(inspect, demo):
    keystone, user_id = demo.sdk.identity, demo.sdk.current_user_id
    made = keystone.create_application_credential(user_id, name=uuid4().hex, roles=[{"name": "reader"}])
    auth = {"application_credential_id": made.id, "application_credential_secret": made.secret}
    try:
        result = inspect(
            {
                "auth_type": "v3applicationcredential",
                "auth": auth | {"auth_url": demo.entry["auth"]["auth_url"]},
            }
        )
    finally:
        keystone.delete_application_credential(user_id, made)
    assert result.report.status == "CREATE_FAILED"


def test_a_wrong_password_is_said_and_not_shown(inspect, demo):
    result = inspect(demo.entry | {"auth": demo.entry["auth"] | {"password": "made-up-otter"}})
    assert result.exit_code == 2
    assert "made-up-otter" not in result.output
    assert "Traceback" not in result.output
