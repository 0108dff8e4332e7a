"""A data directory in which release 0.1.0 stored hidden values in the clear, as SQL.

To make it again, put that release's `orchweb` package first on PYTHONPATH, and run this package.
"""

from base64 import b64encode
from pathlib import Path

import yaml

from tests.support import hot, resource

FOLDER = Path(__file__).parent
DUMPS = {"database.sql": "orchweb.sqlite3", "ledger.sql": "local-cloud/ledger.sqlite3"}
KEY = "made-up-key-" * 5

GIVEN = {"name": "heron-quartz", "ip": "10.0.0.177", "pin": "Zq7x9", "servers": {"otter-lane": "s1"}}
UNBUILT = "plover-anvil"
ECHOED = b64encode(b"password=heron-quartz\n" * 40).decode()
REFUSAL = f"Invalid input for the pin {GIVEN['pin']} in user_data. Value: {ECHOED} (status 400)"

NAME = {"get_param": "name"}
_SILENT = {"config": {"get_resource": "config"}, "signal_transport": "NO_SIGNAL"}
_REMOTE = hot({"r-NAME": resource("RandomString")}, {"o-NAME": {"get_attr": ["r-NAME", "value"]}})
MAIN = hot(
    {
        "key": resource("OS::Nova::KeyPair", name=NAME),
        "port": resource(
            "OS::Neutron::Port", network="private", fixed_ips=[{"ip_address": {"get_param": "ip"}}]
        ),
        "config": resource("SoftwareConfig", group=NAME),
        "job": resource("SoftwareDeployment", server=NAME, **_SILENT),
        "jobs": resource("SoftwareDeploymentGroup", servers={"get_param": "servers"}, **_SILENT),
        "remote": resource(
            "Stack", template={"str_replace": {"template": _REMOTE, "params": {"NAME": NAME}}}
        ),
        "off": resource("db.yaml", pw=UNBUILT) | {"condition": False},
    },
    {"remote": {"get_attr": ["remote", "outputs"]}},
    parameters={name: {"type": "json" if name == "servers" else "string", "hidden": True} for name in GIVEN},
)
_PARSED = yaml.safe_load(MAIN)
_GROUP = {name: _PARSED["resources"][name] for name in ("config", "jobs", "remote")}
_GROUPED = {"template": hot(_GROUP, parameters=_PARSED["parameters"]), "parameters": GIVEN}
EMPTIED = _GROUPED | {"template": hot(parameters=_PARSED["parameters"])}
"""What the stack `emptied` is updated to. The stack `deleted` is deleted."""
STACKS = {
    "emptied": _GROUPED,
    "deleted": _GROUPED,
    "named": {
        "template": MAIN,
        "files": {"db.yaml": hot(parameters={"pw": {"type": "string", "hidden": True}})},
        "parameters": GIVEN,
    },
    "refused": {
        "template": hot(
            {"job": resource("SoftwareDeployment", server="elsewhere")},
            parameters={"pin": {"type": "string", "hidden": True}},
        ),
        "parameters": {"pin": GIVEN["pin"]},
    },
}
