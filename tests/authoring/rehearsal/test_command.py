import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from orchweb.cli.main import main
from orchweb.resources.resource import skipped_time
from tests.cli.support import FAILING_CLUSTER, ORCHWEB, write
from tests.resources.infrastructure import server
from tests.resources.support import attr, ref
from tests.support import PATIENCE, eventually, hot, resource

GROUP = hot(
    {"nodes": resource("ResourceGroup", count=3, resource_def=server())},
    {"addresses": attr("nodes", "first_address")},
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working directory, which is also where temporary files go."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("ORCHWEB_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("ORCHWEB_ALLOW_UNCONFINED_SCRIPTS", "1")
    return tmp_path


def rehearse(template, *words, **files):
    write(Path(), {"main.yaml": template} | {f"{name}.yaml": text for name, text in files.items()})
    return CliRunner().invoke(main, ["rehearse", "-t", "main.yaml", *words], catch_exceptions=False)


def report(template, *words, **files):
    return json.loads(rehearse(template, *words, "--format", "json", **files).stdout)


def codes(found):
    return [diagnostic["code"] for diagnostic in found["diagnostics"]]


def scripted(script, **config):
    resources = {
        "config": resource("SoftwareConfig", **{"group": "script", "config": script} | config),
        "job": resource("SoftwareDeployment", config=ref("config"), server="built-elsewhere"),
    }
    return hot(resources, {"said": attr("job", "deploy_stdout")})


def test_members_get_their_addresses_in_order_and_no_file_is_left(folder):
    result = rehearse(GROUP)

    assert result.exit_code == 0
    assert 'addresses: ["10.0.0.2", "10.0.0.3", "10.0.0.4"]' in result.stdout
    assert result.stdout.splitlines()[-1].endswith("(a rehearsal)")
    assert [path.name for path in folder.iterdir()] == ["main.yaml"]


def test_nothing_of_a_server_or_of_the_sandbox_is_loaded(folder):
    write(folder, {"main.yaml": hot({"box": server(), "later": resource("None", "box")})})
    program = (
        "import sys; from orchweb.cli.main import main\n"
        "try: main(['rehearse', '-t', 'main.yaml', '--fail', 'later', '--rollback', '--html', 'page.html'])\n"
        "except SystemExit: print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)

    assert "ROLLBACK_COMPLETE" in printed
    assert not {"django", "celery", "requests", "orchweb.cloud.sandbox", "orchweb.cloud.local.locks"} & {
        *printed.split()
    }


@pytest.mark.parametrize(
    ("words", "status", "code"),
    [
        (["--fail", "nodes.1"], "CREATE_FAILED", "staged-failure"),
        (["--fail", "nodes.1", "--rollback"], "ROLLBACK_COMPLETE", "staged-failure"),
        (["--fail", "node.1"], "INVALID", "unknown-resource"),
        (["-P", "size=1"], "INVALID", "unknown-parameter"),
    ],
)
def test_what_does_not_complete_exits_with_1_and_still_has_its_page(words, status, code):
    result = rehearse(GROUP, *words, "--format", "json", "--html", "page.html")

    found = json.loads(result.stdout)
    assert (result.exit_code, found["status"], codes(found)[0]) == (1, status, code)
    assert found["diagnostics"][0]["message"] in (page := Path("page.html").read_text())
    assert 'data-address="nodes.1"' in page


def test_the_stack_has_the_name_that_it_is_given():
    template = hot(outputs={"name": {"get_param": "OS::stack_name"}})

    assert report(template, "--name", "shop")["outputs"] == {"name": "shop"}
    assert rehearse(template, "--name", "1 shop").exit_code == 2


def test_a_hook_is_taken_as_cleared():
    hooks = "resource_registry: {resources: {nodes: {hooks: [pre-create]}}}"

    found = report(GROUP, "-e", "env.yaml", env=hooks)

    assert found["status"] == "CREATE_COMPLETE"
    assert "The hook pre-create of nodes is assumed to be cleared." in json.dumps(found)


def test_a_wait_that_nothing_can_end_times_out_at_once():
    resources = {
        "slow": resource("TestResource", wait_secs=0.01),
        "stuck": resource("TestResource", wait_secs=-1),
    }

    (cause,) = report(hot(resources))["diagnostics"]
    assert (cause["code"], cause["resource"]) == ("timed-out", "stuck")
    assert codes(report(hot(resources), "--fail", "slow")) == ["staged-failure"]


def test_pauses_are_skipped_but_keep_their_order_and_count_towards_the_timeout(monkeypatch):
    slept = []
    monkeypatch.setattr("time.sleep", slept.append)
    resources = {
        "first": resource("TestResource", wait_secs=2000),
        "second": resource("TestResource", "first", wait_secs=2000),
    }

    assert report(hot({"first": resources["first"]}))["status"] == "CREATE_COMPLETE"
    (cause,) = report(hot(resources))["diagnostics"]
    assert (cause["code"], cause["resource"]) == ("timed-out", "second")
    assert not any(slept)
    assert skipped_time.get(None) is None


def test_secrets_in_outputs_are_printed_only_when_asked():
    login = {"list_join": [":", ["admin", {"get_param": "word"}]]}
    template = hot(
        outputs={"login": login, "user": "admin"}, parameters={"word": {"type": "string", "hidden": True}}
    )

    assert "correct-horse" not in rehearse(template, "-P", "word=correct-horse").output
    assert report(template, "-P", "word=abc")["outputs"] == {"login": "******", "user": "admin"}
    assert report(template, "-P", "word=abc", "--reveal")["outputs"]["login"] == "admin:abc"


def test_the_page_has_the_graph_the_source_and_the_outputs_as_text_and_no_secret():
    parameters = {"word": {"type": "string", "hidden": True}}
    resources = {"salt": resource("RandomString"), "<b>": resource("TestResource", value="correct-horse")}
    outputs = {
        "markup": "<script>alert(1)</script>",
        "salt": attr("salt", "value"),
        "word": {"get_param": "word"},
    }

    found = report(
        hot(resources, outputs, parameters=parameters),
        *("-P", "word=correct-horse", "--fail", "<b>", "--reveal", "--html", "page.html"),
    )

    page = Path("page.html").read_text()
    for shown in ('data-address="salt"', "OS::Heat::TestResource\n", "&lt;script&gt;alert(1)", "******"):
        assert shown in page
    for absent in ("correct-horse", found["outputs"]["salt"], "<script", "<link", "src=", "url(", "@import"):
        assert absent not in page


def test_annotations_name_files_from_the_working_directory(folder):
    write(folder, {"heat/main.yaml": GROUP})

    result = CliRunner().invoke(main, ["rehearse", "-t", "heat/main.yaml", "--fail", "nodes", "-f", "github"])

    assert result.stdout.startswith("::error file=heat/main.yaml,line=3,")
    assert result.stdout.splitlines()[-1].startswith("CREATE_FAILED")


def test_scripts_run_only_when_asked_and_their_disks_are_removed(folder):
    assert report(scripted("echo hello"))["outputs"] == {"said": ""}

    found = report(scripted("echo hello"), "--run-scripts")

    assert (found["outputs"], codes(found)) == ({"said": "hello\n"}, [])
    assert [path.name for path in folder.iterdir()] == ["main.yaml"]


def test_a_config_that_is_no_script_is_still_assumed():
    assert codes(report(scripted("- hosts: all", group="ansible"), "--run-scripts")) == ["assumed"]


def test_scripts_that_fail_are_one_cause_with_their_stderr():
    words = ["rehearse", "-t", str(FAILING_CLUSTER), "--run-scripts", "--format", "json"]

    cause = json.loads(CliRunner().invoke(main, words).stdout)["diagnostics"][0]

    assert (cause["code"], cause["count"], cause["deploy_status_code"]) == ("deployment-failed", 2, 3)
    assert cause["deploy_stderr"]


def test_scripts_that_are_switched_off_fail_their_deployments(monkeypatch):
    monkeypatch.setenv("ORCHWEB_RUN_SCRIPTS", "0")

    assert codes(report(scripted("true"), "--run-scripts")) == ["script-not-run"]


def test_a_job_that_is_cancelled_ends_its_script_and_removes_its_disk(folder):
    write(folder, {"main.yaml": scripted('touch "$heat_outputs_path.begun"; sleep 200')})

    with subprocess.Popen([ORCHWEB, "rehearse", "-t", "main.yaml", "--run-scripts"]) as command:
        eventually(lambda: list(folder.glob("orchweb-*/disks/*/job/outputs.begun")))
        command.send_signal(signal.SIGTERM)
        assert command.wait(PATIENCE) == 1

    assert [path.name for path in folder.iterdir()] == ["main.yaml"]
