"""User data that failed, as a server's console tells it."""

import re

import pytest

from orchweb.cloud.protocol import CloudError
from orchweb.hot.secrets import Secrets
from orchweb.resources.cloud_init import failure_in, masked
from tests.resources.consoles import give_console, recorded
from tests.resources.infrastructure import cause, server
from tests.resources.support import attr, group, ref
from tests.support import hot, resource

FAILED, GOOD = recorded("raw-failed"), recorded("raw-good")
NOT_FOUND = "line 4: install-the-shop: command not found"
SCRIPT = "#!/bin/bash\ninstall-the-shop --now\n"


@pytest.mark.parametrize(
    "console",
    [FAILED, re.sub("[\x00-\x08\x0b-\x1f]", "", FAILED), FAILED + "noise\n" * 3000, GOOD + FAILED],
    ids=["whole", "as Nova gives it", "far from the end", "after a rebuild"],
)
def test_a_script_that_failed_is_found_with_its_last_output(console):
    failure = failure_in(console)
    last = f"/var/lib/cloud/instance/scripts/part-001: {NOT_FOUND}"
    assert failure.reason == f"a script failed. The last output was: {last}"
    assert f"\nInstalling the shop\n{last}\n" in failure.excerpt


def test_the_runner_of_heat_cfntools_tells_the_status():
    reason = failure_in(recorded("cfntools-failed")).reason
    assert reason.startswith("a script exited with status 127.")
    assert reason.endswith(NOT_FOUND)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (
            "cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /x)",
            "a script failed.",
        ),
        (
            "util.py[WARNING]: Failed running /var/lib/cloud/instance/scripts/runcmd [2]\n"
            "util.py[WARNING]: Running scripts-user (<module 'x'>) failed",
            "a script exited with status 2.",
        ),
        ("log_util.py[WARNING]: Running module write_files (<module 'x'>) failed", "the module write_files"),
        ("util.py[WARNING]: Running module package-update-upgrade-install (<m>) failed", "package_update"),
        (
            "util.py[WARNING]: Failed loading yaml blob. Invalid format at line 4 column 2:",
            "YAML, at line 4.",
        ),
        ("util.py[WARNING]: Failed loading yaml blob", "not valid YAML."),
        ("handlers[WARNING]: Unhandled non-multipart (text/x-not-multipart) userdata: 'b'apt'", "not run"),
        ("/var/lib/heat-cfntools/cfn-userdata was not run, since it does not start with #!.", "not run"),
        ("cc_final_message.py[WARNING]: Used fallback datasource", "no data source"),
    ],
)
def test_the_wordings_of_other_versions_and_failures_are_known(line, reason):
    assert reason in failure_in(f"[   9.1] cloud-init[7]: 2024-10-29 14:39:35,624 - {line}\n").reason


@pytest.mark.parametrize(
    "console",
    [
        GOOD,
        "",
        FAILED + GOOD,
        FAILED + "[    0.000000] Linux version 6.1.0\n",
        FAILED + "Cloud-init v. 0.7.5 running 'init' at Wed\n",
        GOOD + "util.py[WARNING]: Running module ssh-authkey-fingerprints (<module 'x'>) failed\n",
        GOOD + "util.py[WARNING]: Running module scripts-vendor (<module 'x'>) failed\n",
        GOOD + "util.py[DEBUG]: Running module runcmd (<module 'x'>) with frequency once-per-instance\n",
    ],
    ids=["good", "empty", "rebooted", "rebooting", "no local stage", "the image's", "the vendor's", "debug"],
)
def test_nothing_is_said_of_an_earlier_boot_or_of_what_is_not_the_user_data(console):
    assert failure_in(console) is None


@pytest.mark.parametrize("printed", ["top-\x1b[31msecret\nkey-material", "top-[31msecret\r\n{0}key-material"])
def test_a_secret_is_masked_across_codes_and_prefixes(printed):
    prefix = "[   9.1] cloud-init[7]: "
    shown = masked(prefix + printed.format(prefix), Secrets({"top-secret\nkey-material"}))
    assert "secret" not in shown
    assert "material" not in shown


def user_data_line(text):
    return next(number for number, line in enumerate(text.split("\n"), 1) if " user_data:" in line)


def test_a_wait_that_times_out_names_the_server_that_failed_and_its_user_data(stacks, cloud, monkeypatch):
    give_console(monkeypatch, lambda body: FAILED + "noise\n" * 99 if body["name"] == "web-4" else GOOD)
    inputs = {name: {"type": "string"} for name in ("name", "notify")}
    member = hot(
        {"box": server(name={"get_param": "name"}, user_data={"get_param": "notify"})}, parameters=inputs
    )
    resources = {
        "handle": resource("WaitConditionHandle"),
        "web": group(5, resource("member.yaml", name="web-%index%", notify=attr("handle", "curl_cli"))),
        "ready": resource("WaitCondition", "web", handle=ref("handle"), timeout=2, count=5),
    }
    found = cause(stacks, stacks.create(hot(resources), {"member.yaml": member}))
    assert found.code == "wait-timed-out"
    assert "cloud-init failed on the user data of web.4.box: a script failed." in found.message
    assert NOT_FOUND in found.console_log
    places = [(place.file, place.line) for place in found.related if place.relation == "script"]
    assert ("member.yaml", user_data_line(member)) in places


@pytest.mark.parametrize("layout", ["plain", "nested", "group"])
def test_a_check_warns_at_the_user_data_and_no_update_replaces_the_server(stacks, cloud, monkeypatch, layout):
    give_console(monkeypatch, FAILED)
    box = server(user_data=SCRIPT)
    files = {"part.yaml": hot({"box": box})}
    files["main.yaml"] = hot(
        {"it": {"plain": box, "nested": resource("part.yaml"), "group": group(2, box)}[layout]}
    )
    stack = stacks.create(files["main.yaml"], files)
    before = stacks.ids(stack)
    assert stacks.do("check", stack).state == "CHECK_COMPLETE"
    [warning] = stacks.report(stack).diagnostics
    assert (warning.code, warning.line) == ("user-data-failed", user_data_line(files[warning.file]))
    assert NOT_FOUND in warning.console_log
    assert stacks.ids(stacks.update(stack, files["main.yaml"], files)) == before


def test_a_later_check_takes_the_warning_back(stacks, cloud, monkeypatch):
    give_console(monkeypatch, FAILED)
    stack = stacks.do("check", stacks.create(hot({"box": server(user_data=SCRIPT)})))
    give_console(monkeypatch, FAILED + GOOD)
    assert stacks.report(stacks.do("check", stack)).diagnostics == []


def test_a_check_masks_what_it_quotes(stacks, cloud, monkeypatch):
    give_console(monkeypatch, FAILED)
    parameters = {"key": {"type": "string", "hidden": True, "default": "install-the-shop"}}
    stack = stacks.create(hot({"box": server(user_data={"get_param": "key"})}, parameters=parameters))
    [warning] = stacks.report(stacks.do("check", stack)).diagnostics
    assert "install-the-shop" not in str(warning.to_json())


def test_a_check_does_without_a_console_and_reads_none_for_a_server_with_no_user_data(
    stacks, cloud, monkeypatch
):
    def refuse(body):
        raise CloudError("Guest does not have a console available.")

    reads = give_console(monkeypatch, refuse)
    stack = stacks.create(hot({"bare": server(), "box": server(name="box", user_data=SCRIPT)}))
    assert stacks.do("check", stack).state == "CHECK_COMPLETE"
    assert stacks.report(stack).diagnostics == []
    assert reads == ["box"]
