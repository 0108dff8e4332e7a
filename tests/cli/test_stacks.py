"""The commands that talk to a server."""

import json
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.cli.support import FAILING_CLUSTER, ORCHWEB, Terminal, free_port, write
from tests.support import PATIENCE, eventually, hot, resource

SIZED = hot(
    {"secret": resource("RandomString", length={"get_param": "size"})},
    {"secret": {"get_attr": ["secret", "value"]}},
    parameters={"size": {"type": "number", "default": 8}},
)
BROKEN = resource("TestResource", fail=True)
WAITING = resource("SoftwareDeployment", server="elsewhere")


@pytest.fixture
def template(tmp_path):
    """Write a template, and give the arguments that name it."""
    return lambda text: ["-t", write(tmp_path, {"main.yaml": text}) / "main.yaml"]


def names(site):
    return [stack["stack_name"] for stack in site.report("list")]


def test_a_failure_deep_down_is_explained_by_deploy_and_again_by_explain(site, name):
    result = site.run("deploy", name, "-t", FAILING_CLUSTER)
    assert result.returncode == 1
    assert "cluster.nodes.1.install.join  CREATE_FAILED" in result.stderr
    for words in (
        "(2 of 3 members: 1, 2)",
        "--> software/install.yaml:12:3",
        "from tiers/node.yaml:8",
        "stderr: leader refused the join token of node 1",
        "not started because of this: announce",
    ):
        assert words in result.stdout
    again = site.call("explain", name)
    assert again.returncode == 1
    assert f"{again.stdout.rstrip()} (on the local cloud, a simulation)\n" == result.stdout


def test_a_stack_is_created_previewed_updated_listed_and_deleted(site, name, template):
    deploy = ["deploy", name, *template(SIZED)]
    assert [change["change"] for change in site.report(*deploy, "--dry-run")["changes"]] == ["add"]
    assert name not in names(site)

    created = site.report(*deploy, "--tag", "blue", "--timeout", 5)
    assert (created["status"], len(created["outputs"]["secret"])) == ("CREATE_COMPLETE", 8)
    plan = site.call(*deploy, "-P", "size=12", "--dry-run").stdout
    assert "! replace secret" in plan
    assert "length: 8 -> 12" in plan
    assert site.report("explain", name) == created

    update = site.call(*deploy, "-P", "size=12", "--format", "json")
    assert (update.returncode, len(json.loads(update.stdout)["outputs"]["secret"])) == (0, 12)
    assert "Stack CREATE" not in update.stderr
    [row] = [line.split() for line in site.call("list").stdout.splitlines() if line.startswith(name)]
    assert (row[1], row[-1]) == ("UPDATE_COMPLETE", "blue")

    deleted = site.call("delete", name)
    assert (deleted.returncode, deleted.stdout) == (0, "DELETE_COMPLETE\n")
    assert name not in names(site)
    assert site.call("explain", name).returncode == 2


def test_a_refusal_is_an_invalid_report_and_makes_no_stack(site, name, template):
    result = site.call("deploy", name, *template(hot({"a": resource("Valeu")})), "--format", "json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["status"]) == (1, "INVALID")
    assert [(diagnostic["file"], diagnostic["line"]) for diagnostic in report["diagnostics"]] == [
        ("main.yaml", 4)
    ]
    assert name not in names(site)


@pytest.mark.parametrize(("name", "status"), [("detail", "CREATE_COMPLETE"), ("a/b?c", "INVALID")])
def test_a_name_is_never_taken_for_a_path(site, template, name, status):
    assert site.report("deploy", name, *template(SIZED))["status"] == status


def test_a_rolled_back_stack_exits_1_with_its_cause(site, name, template):
    result = site.call("deploy", name, *template(hot({"bad": BROKEN})), "--rollback")
    assert result.returncode == 1
    assert result.stdout.endswith("ROLLBACK_COMPLETE: 1 error (on the local cloud, a simulation)\n")


def test_retry_redoes_what_failed_and_keeps_the_rest(site, name, template):
    failed = site.report(
        "deploy", name, *template(SIZED.replace("resources:", f"resources:\n  bad: {BROKEN}"))
    )
    retried = site.call("retry", name, "--format", "json")
    assert retried.returncode == 1
    assert "bad  CREATE_IN_PROGRESS" in retried.stderr
    assert json.loads(retried.stdout)["outputs"] == failed["outputs"]

    site.call("deploy", name, *template(SIZED))
    needless = site.call("retry", name)
    assert needless.returncode == 2
    assert "nothing to retry" in needless.stderr


def test_the_first_cause_shows_at_once_and_ctrl_c_leaves_the_operation_running(
    site, name, template, tmp_path
):
    slow, log = resource("TestResource", wait_secs=10 * PATIENCE), tmp_path / "deploy.log"
    with site.started(
        ORCHWEB, "deploy", name, *template(hot({"bad": BROKEN, "slow": slow})), log=log
    ) as deploy:
        eventually(lambda: "error[resource-failed]" in log.read_text())
        deploy.send_signal(signal.SIGINT)
        assert deploy.wait(PATIENCE) == 130
    assert "The operation goes on" in log.read_text()
    assert site.report("explain", name)["status"] == "CREATE_IN_PROGRESS"
    key = site.api("GET", f"/stacks/{name}").json()["stack"]["id"]
    site.api("POST", f"/stacks/{name}/{key}/actions", json={"cancel_without_rollback": None})
    assert "Cancelled by admin." in site.call("explain", name).stderr


def test_on_a_terminal_progress_is_live_and_a_delete_that_overtakes_is_a_failure(site, name, template):
    with Terminal(site, "deploy", name, *template(hot({"[bold]gate": WAITING}))) as terminal:
        terminal.expect("[bold]gate")
        terminal.expect("1 running")
        site.call("delete", name)
        assert terminal.wait() == 1


@pytest.mark.slow
def test_on_a_terminal_replacing_and_deleting_ask_first(site, name, template):
    deploy = ["deploy", name, *template(SIZED)]
    before = site.report(*deploy)
    with Terminal(site, *deploy, "-P", "size=9") as terminal:
        assert terminal.answer("Go on?", "n") == 1
        assert "replace secret" in terminal.text
    with Terminal(site, "delete", name) as terminal:
        assert terminal.answer(f"Delete {name}", "") == 1
    assert site.report("explain", name) == before

    with Terminal(site, *deploy, "-P", "size=9", "--yes") as terminal:
        assert terminal.wait() == 0
    with Terminal(site, "delete", name) as terminal:
        assert terminal.answer(f"Delete {name}", "y") == 0


def test_the_local_server_is_reached_without_django_or_a_proxy(site):
    script = "import sys; from orchweb.cli.main import main; main(['list'], standalone_mode=False)"
    proxy = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": "", "NO_PROXY": ""}
    result = site.execute(sys.executable, "-c", f"{script}; assert 'django' not in sys.modules", **proxy)
    assert result.returncode == 0
    assert site.call("list", **proxy, **site.remote()).returncode == 0


def test_a_kept_token_that_is_refused_is_replaced(site):
    kept = site.data / "token.json"
    kept.write_text(json.dumps(json.loads(kept.read_text()) | {"token": "ow_revoked"}))
    assert site.run("list").returncode == 0
    assert "ow_revoked" not in kept.read_text()


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"OS_TOKEN": "ow_wrong"}, "refused the token"),
        ({"OS_TOKEN": ""}, "Set both"),
        ({"OS_ENDPOINT": "nonsense"}, "Cannot reach nonsense"),
    ],
)
def test_an_endpoint_that_cannot_be_used_exits_2(site, variables, complaint):
    result = site.call("list", **site.remote() | variables)
    assert result.returncode == 2
    assert complaint in result.stderr


def test_nothing_is_deployed_to_a_server_that_is_not_orchweb(site, template):
    requests = []

    class Heat(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"api": {"revision": "27"}, "engine": {"revision": "27"}}')

        def log_request(self, *_):
            requests.append(self.requestline)

    with HTTPServer(("127.0.0.1", 0), Heat) as heat:
        threading.Thread(target=heat.serve_forever, args=[0.01], daemon=True).start()
        endpoint = f"http://127.0.0.1:{heat.server_port}/v1/p"
        result = site.call("deploy", "web", *template(SIZED), OS_ENDPOINT=endpoint, OS_TOKEN="any")
        heat.shutdown()
    assert result.returncode == 2
    assert "is not an orchweb server" in result.stderr
    assert requests == ["GET /v1/p/build_info HTTP/1.1"]


def test_a_rehearsal_fails_where_it_is_told_to_and_stays_a_rehearsal(site, name, template):
    words = ["deploy", name, *template(hot({"job": WAITING}))]
    assert site.call(*words, "--fail", "job").returncode == 2
    assert "staged-failure" in site.call(*words, "--rehearse", "--fail", "job").stdout
    for_real = site.call(*words)
    assert "is a rehearsal" in for_real.stdout + for_real.stderr
    assert site.report(*words, "--rehearse")["status"] == "UPDATE_COMPLETE"


def test_progress_says_that_nothing_will_pick_a_deployment_up(site, name, tmp_path):
    inner = hot({"install": resource("SoftwareDeployment", server="web-1")})
    write(tmp_path, {"main.yaml": hot({"tier": resource("tier.yaml")}), "tier.yaml": inner})
    with Terminal(site, "deploy", name, "-t", tmp_path / "main.yaml") as terminal:
        terminal.expect("tier.install  Nothing will pick this deployment up")
        site.call("delete", name, "--yes")
        assert terminal.wait() == 1
