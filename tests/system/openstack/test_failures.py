import base64
import json

from tests.cli.support import browser, write
from tests.cloud import kinds
from tests.cloud.contract.support import until
from tests.cloud.openstack.support import collect, inputs_of, parts_of, real_cloud
from tests.support import hot, resource


def server(**properties):
    usual = {"flavor": "m1.tiny", "image": "cirros", "networks": [{"network": "private"}]}
    return resource("OS::Nova::Server", **usual | properties)


def line_of(text, words):
    return next(number for number, line in enumerate(text.splitlines(), 1) if words in line)


def test_the_flavor_that_no_host_fits_is_a_located_diagnostic_with_nova_s_fault(site, census):
    node = hot({"vm": server(flavor="m1.impossible")})
    write(site.folder, {"main.yaml": hot({"node": resource("node.yaml")}), "node.yaml": node})
    (cause,) = site.deploy(site.folder / "main.yaml")["diagnostics"]
    assert (cause["code"], cause["file"], cause["resource"]) == ("cloud-error", "node.yaml", "node.vm")
    assert cause["line"] in (line_of(node, "vm:"), line_of(node, "flavor:"))
    assert "No valid host" in cause["message"]
    site.delete()
    assert census.new() == {}


def test_misspelt_names_are_refused_before_anything_is_built(site, census):
    misspelt = server(flavor="m1.tinny", image="ciros", key_name="defalt", networks=[{"network": "privat"}])
    write(site.folder, {"main.yaml": hot({"net": resource("OS::Neutron::Net"), "vm": misspelt})})
    hints = {diagnostic["hint"] for diagnostic in site.deploy(site.folder / "main.yaml")["diagnostics"]}
    assert hints == {f"Did you mean {name}?" for name in ("m1.tiny", "cirros", "default", "private")}
    assert census.new() == {}


def test_a_refusal_has_neutron_s_words_and_request_id(site):
    port = resource("OS::Neutron::Port", network="private", fixed_ips=[{"ip_address": "192.0.2.9"}])
    (cause,) = site.deploy(write(site.folder, {"main.yaml": hot({"port": port})}) / "main.yaml")[
        "diagnostics"
    ]
    assert "192.0.2.9 is not a valid IP" in cause["message"]
    assert "req-" in f"{cause['message']} {cause['hint']}"
    site.delete()


def test_an_agent_set_up_from_nova_s_user_data_fetches_a_deployment_and_fails_it(site, census, tmp_path):
    resources = {
        "vm": server(user_data_format="SOFTWARE_CONFIG"),
        "config": resource("SoftwareConfig", group="script", config="#!/bin/sh\nexit 0"),
        "deploy": resource(
            "SoftwareDeployment", server={"get_resource": "vm"}, config={"get_resource": "config"}
        ),
    }
    site.start(hot(resources))
    (deployment,) = until(lambda: site.api("GET", "/software_deployments").json()["software_deployments"])
    booted = real_cloud("admin").get(kinds.SERVER, deployment["server_id"])["OS-EXT-SRV-ATTR:user_data"]
    settings = json.loads(parts_of(base64.b64decode(booted).decode())["cfn-init-data"][1])[
        "os-collect-config"
    ]
    (config,) = collect(tmp_path, settings["cfn"])["deployments"]
    answer = {"deploy_stdout": "", "deploy_stderr": "disk full\n", "deploy_status_code": 28}
    assert browser().post(inputs_of(config)["deploy_signal_id"], json=answer).ok

    assert site.outcome()["status"] == "CREATE_FAILED"
    assert "stderr: disk full" in site.call("explain", "it").stdout
    site.delete()
    assert collect(tmp_path, settings["cfn"]) is None
    assert census.new() == {}


def test_a_wait_whose_signal_never_came_shows_the_console_log(site):
    handle = {"get_resource": "handle"}
    resources = {
        "handle": resource("WaitConditionHandle"),
        "vm": server(user_data_format="RAW", user_data={"get_attr": ["handle", "curl_cli"]}),
        "built": resource("None", depends_on="vm"),
        "wait": resource("WaitCondition", depends_on="built", handle=handle, timeout=1),
    }
    (cause,) = site.deploy(write(site.folder, {"main.yaml": hot(resources)}) / "main.yaml")["diagnostics"]
    assert (cause["code"], cause["console_log"].splitlines()[-1]) == ("wait-timed-out", "LAST LINE")
    site.delete()
