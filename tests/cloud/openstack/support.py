"""The way to the real services, and the real guest agent."""

import json
import os
import subprocess
import sys
from email import message_from_string
from pathlib import Path

from orchweb.cloud.openstack.account import read_account
from tests.support import PATIENCE, resource

REAL = os.environ.get("TEST_CLOUDS_YAML")
"""A clouds.yaml with the clouds `demo` and `admin`. `.ci/check-openstack` starts them and sets this."""
HOSTS = {"ORCHWEB_CLOUD_HOSTS": "127.0.0.1"}
SERVER = resource("OS::Nova::Server", flavor="m1.tiny", image="cirros", user_data_format="SOFTWARE_CONFIG")


def real_cloud(entry="demo"):
    from orchweb.cloud.openstack.cloud import OpenStackCloud

    return OpenStackCloud(read_account(Path(REAL).read_text(), entry)[1])


def parts_of(user_data):
    """The type and the text of each part, by its file name."""
    return {
        part.get_filename(): (part.get_content_type(), part.get_payload(decode=True).decode())
        for part in message_from_string(user_data).get_payload()
    }


def deployed(server, polling="POLL_SERVER_CFN", signalling="CFN_SIGNAL"):
    """A server and a deployment. The local cloud leaves the config's group to a real agent."""
    ids = {"server": {"get_resource": server}, "config": {"get_resource": f"{server}-config"}}
    return {
        f"{server}-config": resource("SoftwareConfig", group="puppet", config=f"for {server} <&> é"),
        server: resource(SERVER["type"], **SERVER["properties"], software_config_transport=polling),
        f"{server}-deploy": resource("SoftwareDeployment", **ids, signal_transport=signalling),
    }


def collect(folder, settings, collector="cfn"):
    """Run os-collect-config once, with only one collector: the default ones call a metadata address."""
    assert settings["auth_url" if collector == "heat" else "metadata_url"].startswith("http://127.0.0.1:")
    lines = [
        "[DEFAULT]",
        f"cachedir = {folder}/cache",
        f"backup_cachedir = {folder}/backup",
        f"[{collector}]",
    ]
    lines += [f"{key} = {value}" for key, value in settings.items()]
    (config := folder / "os-collect-config.conf").write_text("\n".join(lines))
    result = subprocess.run(
        [Path(sys.executable).with_name("os-collect-config"), "--config-file", config, "--print", collector],
        env={"HOME": str(folder)},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout).get(collector)


def inputs_of(config):
    return {given["name"]: given["value"] for given in config["inputs"]}
