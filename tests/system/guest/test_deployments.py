"""Servers with Heat's own agents, which fetch deployments, run them and answer."""

import json

import pytest

from tests.support import hot, resource
from tests.system.guest.support import server, wait_condition

BOOTS = """\
#!/bin/sh
NOTIFY --silent --data-binary '{"data": "booted"}'
"""
GREETS = """\
#!/bin/bash
echo "$deploy_action"
echo -n "Hello, $who" >"$heat_outputs_path.greeting"
"""
SHOWS_INTERVAL = "#!/bin/sh\ngrep ^polling_interval /etc/os-collect-config.conf"
LEAVES = '#!/bin/sh\necho "Leaving, on $deploy_action" >/dev/console'
FAILING = {
    "bash": "#!/bin/bash\nset -e\necho starting\ninstall-the-shop --now\n",
    "dash": "#!/bin/sh\nset -e\necho starting\ninstall-the-shop --now\n",
    "python": "#!/usr/bin/python3\ndef port(settings):\n    return settings['port']\n\nprint(port({}))\n",
}


def deployed(name, script, signal_transport, outputs=(), **properties):
    config = resource(
        "SoftwareConfig", group="script", config=script, outputs=[{"name": key} for key in outputs]
    )
    ids = {"server": {"get_resource": "vm"}, "config": {"get_resource": f"{name}-config"}}
    deployment = resource("SoftwareDeployment", signal_transport=signal_transport, **ids, **properties)
    return {f"{name}-config": config, name: deployment}


def template(polling, signalling, who, failing=()):
    vm = server("SOFTWARE_CONFIG", BOOTS, software_config_transport=polling)
    resources = {
        **wait_condition(),
        "vm": vm | {"metadata": {"os-collect-config": {"polling_interval": 3}}},
        **deployed("greet", GREETS, signalling, ["greeting"], input_values={"who": who}),
        **deployed("leave", LEAVES, signalling, actions=["DELETE"]),
        "interval-config": resource("SoftwareConfig", group="script", config=SHOWS_INTERVAL),
        "interval": resource(  # A group's deployment signals as a resource of a nested stack.
            "SoftwareDeploymentGroup",
            servers={"only": {"get_resource": "vm"}},
            config={"get_resource": "interval-config"},
            signal_transport=signalling,
        ),
    }
    for name in failing:
        resources |= deployed(name, FAILING[name], signalling)
    outputs = {
        "boot": ["handle-wait", "data"],
        "greeting": ["greet", "greeting"],
        "action": ["greet", "deploy_stdout"],
        "interval": ["interval", "deploy_stdouts", "only"],
    }
    return hot(resources, {name: {"get_attr": path} for name, path in outputs.items()})


@pytest.mark.parametrize(
    ("polling", "signalling", "next_polling"),
    [
        ("POLL_SERVER_CFN", "CFN_SIGNAL", "POLL_SERVER_HEAT"),
        ("POLL_SERVER_HEAT", "HEAT_SIGNAL", "POLL_SERVER_CFN"),
    ],
)
def test_one_server_is_configured_updated_failed_and_left(stacks, cloud, polling, signalling, next_polling):
    stack = stacks.create(template(polling, signalling, "Zoë & <Ann>"))
    assert stack.state == "CREATE_COMPLETE", stack.reason
    assert stacks.outputs(stack) == {
        "boot": json.dumps({"1": "booted"}),
        "greeting": "Hello, Zoë & <Ann>",
        "action": "CREATE\n",
        "interval": "polling_interval = 3\n",
    }

    stacks.update(stack, template(polling, signalling, "Zoë & <Ann>", FAILING))
    assert stack.state == "UPDATE_FAILED"
    causes = [cause for cause in stacks.report(stack).diagnostics if cause.code == "deployment-failed"]
    stderr = {cause.resource: cause.deploy_stderr for cause in causes}
    assert "line 4: install-the-shop: command not found" in stderr["bash"]
    assert ": 4: install-the-shop: not found" in stderr["dash"]
    assert stderr["python"].endswith("KeyError: 'port'\n")

    # The agent hears of the other transport through the one that it has.
    stacks.update(stack, template(next_polling, signalling, "Bob"))
    assert stack.state == "UPDATE_COMPLETE", stack.reason
    assert (stacks.outputs(stack)["greeting"], stacks.outputs(stack)["action"]) == ("Hello, Bob", "UPDATE\n")

    assert "Leaving, on" not in cloud.guest.console
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert "Leaving, on DELETE" in cloud.guest.console
    assert (len(cloud.guests), cloud.things["servers"]) == (1, {})
