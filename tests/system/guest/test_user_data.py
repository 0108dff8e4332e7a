"""Servers with no agent: cloud-init runs their script, which can only signal a wait condition."""

import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from orchweb.stacks import operations
from orchweb.stacks.models import Operation, Run
from tests.support import blueprint, hot
from tests.system.guest.support import server, wait_condition

SUCCEEDS = """\
#!/bin/bash
set -e
echo "Installing the café"
NOTIFY --silent --data-binary "{\\"data\\": \\"$(cat /var/lib/cloud/data/instance-id)\\"}"
"""
FAILS = """\
#!/bin/bash
set -e
echo "Installing the shop"
install-the-shop --now
NOTIFY --silent
"""


def template(user_data_format, script, handle):
    resources = wait_condition(handle) | {"vm": server(user_data_format, script, handle=handle)}
    return hot(resources, {"said": {"get_attr": [f"{handle}-wait", "data"]}})


def has_booted(guest):
    return re.search(r"Cloud-init v\. \S+ finished", guest.console)


def run_out_of_time(stack):
    Operation.objects.filter(stack=stack).update(deadline=timezone.now() - timedelta(seconds=1))
    Run.objects.filter(pk=stack.pk).update(wake_at=timezone.now())


@pytest.mark.parametrize("user_data_format", ["RAW", "HEAT_CFNTOOLS"])
def test_a_script_signals_its_data_and_its_failing_successor_shows_why(stacks, cloud, user_data_format):
    stack = stacks.create(template(user_data_format, SUCCEEDS, "first"))
    assert stack.state == "CREATE_COMPLETE", stack.reason
    assert json.loads(stacks.outputs(stack)["said"]) == {"1": stacks.ids(stack)["vm"]}
    cloud.eventually(lambda: has_booted(cloud.guest))
    assert "Installing the café" in cloud.guest.console
    assert "Failed to run module" not in cloud.guest.console

    operations.update(stacks.member, stack, blueprint(template(user_data_format, FAILS, "second")), None)
    cloud.eventually(lambda: len(cloud.guests) == 2 and has_booted(cloud.guest))
    run_out_of_time(stack)
    assert stacks.wait(stack).state == "UPDATE_FAILED"
    logs = "".join(cause.console_log or "" for cause in stacks.report(stack).diagnostics)
    assert "line 4: install-the-shop: command not found" in logs
    assert "Failed to run module" in logs

    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    assert cloud.things["servers"] == {}
