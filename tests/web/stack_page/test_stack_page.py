import json
import re
from itertools import product

import pytest
import yaml
from msgspec.structs import replace

from orchweb.accounts.audit import AuditAction
from orchweb.accounts.models import AuditEntry, Role
from orchweb.examples import EXAMPLES
from orchweb.stacks.graph import graph_of
from orchweb.stacks.models import Worker
from orchweb.stacks.operations import Options
from tests.graph.support import failed_cluster
from tests.support import CASES, blueprint, blueprint_in, eventually, hot, resource
from tests.web.support import client_of, text_of, url_of

PASSWORD = "tr0ub4dor-and-3"
WAITING = hot({"wait": resource("SoftwareDeployment", server="elsewhere")})


def scripted(script, **sections):
    config = resource("SoftwareConfig", group="script", config=script)
    server = resource("OS::Nova::Server", image="any", flavor="m1.tiny", user_data_format="SOFTWARE_CONFIG")
    inputs = {name: {"get_param": name} for name in sections.get("parameters", ())}
    run = resource(
        "SoftwareDeployment",
        config={"get_resource": "config"},
        server={"get_resource": "server"},
        input_values=inputs,
    )
    return hot({"config": config, "server": server, "run": run}, **sections)


def test_a_failed_stack_opens_on_its_cause(failed, panel):
    text = panel(failed)
    for expected in (
        "The script exited with status 3.",
        "2 of 3 members",
        "software/install.yaml:12 Fix it here join:",
        "from tiers/node.yaml:8 install install: type: ../software/install.yaml",
        "from tiers/cluster.yaml:3 nodes nodes: type: OS::Heat::ResourceGroup",
        "from main.yaml:4 cluster cluster: {type: tiers/cluster.yaml}",
        "Not started because of this: announce",
        "deploy_stderr of member 1 Open all leader refused the join token of node 1",
        "deploy_stderr of member 2 Open all leader refused the join token of node 2",
        "announcement null The resource announce was never started.",
    ):
        assert expected in text


def test_a_selected_member_shows_its_own_script_and_values(failed, panel):
    text = panel(failed, "cluster.nodes.2.install.join")
    assert "token of node 2" in text
    assert "token of node 1" not in text
    for expected in ("Exit code3", "deploy_stdout", "signal_transport", "Definition", "CREATE_FAILED"):
        assert expected in text


def test_a_blocked_resource_shows_what_blocked_it(failed, panel):
    assert "The script exited with status 3." in panel(failed, "announce")
    assert "The script exited" not in panel(failed, "cluster.nodes.0")


@pytest.mark.slow
def test_every_node_of_every_kind_can_be_selected(stacks, failed, client):
    broken = stacks.create(blueprint_in(CASES / "core/resource-reads-output-broken-at-run-time"))
    for stack in (failed, broken):
        for node, tab in product(graph_of(stack).nodes.values(), ("overview", "events", "source")):
            response = client.get(url_of(stack), {"node": node.id, "tab": tab, "view": "tree"})
            assert f"<h2>{node.name}</h2>" in response.text


def test_the_reader_of_a_broken_output_points_at_that_output(stacks, panel):
    stack = stacks.create(blueprint_in(CASES / "core/resource-reads-output-broken-at-run-time"))
    assert "in service.outputs.settings bottom.yaml:9" in panel(stack, "reader")


def test_a_server_is_labelled_as_simulated(failed, panel):
    assert "OS::Nova::Server simulated" in panel(failed, "cluster.nodes.0.box")


def test_a_resource_names_the_registry_entry_that_chose_it(stacks, panel):
    stack = stacks.create(EXAMPLES["web-shop"].blueprint())
    assert "by environments/staging.yaml:3" in panel(stack, "database.primary")


@pytest.mark.slow
def test_secrets_are_masked_until_a_member_reveals_them(stacks, member, client, join):
    parameters = {"password": {"type": "string", "hidden": True, "default": PASSWORD}}
    stack = stacks.create(
        scripted('echo "out $password"; echo "err $password" >&2; exit 1', parameters=parameters)
    )
    reader = client_of(join(member.project, Role.READER))
    for node in ("", *graph_of(stack).nodes):
        for tab in ("overview", "script", "events", "source"):
            query = {"node": node, "tab": tab}
            assert PASSWORD not in client.get(url_of(stack), query).text
            assert PASSWORD not in reader.get(url_of(stack), query | {"reveal": 1}).text
    revealed = text_of(client.get(url_of(stack), {"node": stacks.resource(stack, "run").pk, "reveal": 1}))
    assert f'"password": "{PASSWORD}"' in revealed
    assert "out ******" in revealed


def test_a_generated_secret_is_masked(stacks, panel):
    stack = stacks.create(hot({"key": resource("RandomString")}, {"key": {"get_attr": ["key", "value"]}}))
    key = stacks.outputs(stack)["key"]
    assert key not in panel(stack) + panel(stack, "key")
    assert key in panel(stack, reveal=1)


def test_what_users_write_stays_text(stacks, client):
    markup = "<img src=x onerror=alert(1)>"
    template = yaml.safe_load(scripted(f"printf '\\033[31m{markup}\\033[0m' >&2; exit 1", description=markup))
    template["resources"][markup] = resource("Value", value={markup: markup})
    template["outputs"] = {markup: {"value": markup, "description": markup}}
    stack = stacks.create(yaml.safe_dump(template))
    assert "<img src=x" not in client.get("/").text
    for query in ("", "view=tree", "view=timeline", "view=output&of=run", "tab=source", "tab=events"):
        response = client.get(url_of(stack, f"?{query}"))
        assert markup in text_of(response), query
        assert "<img src=x" not in response.text, query
        assert "\x1b" not in response.text, query


def test_a_flattened_template_is_labelled_as_reconstructed(stacks, panel):
    flat = json.dumps(yaml.safe_load(hot({"bad": resource("TestResource", fail=True)})))
    assert "main.yaml:3 reconstructed" in panel(stacks.create(replace(blueprint(flat), relative=False)))


def test_after_a_rollback_the_cause_shows_the_text_that_failed(stacks, panel):
    stack = stacks.create(hot({"old": resource("None")}))
    stacks.update(
        stack, hot({"new": resource("TestResource", fail=True)}), options=Options(disable_rollback=False)
    )
    assert stack.state == "ROLLBACK_COMPLETE"
    assert "new: type: OS::Heat::TestResource" in panel(stack)


def test_a_wait_says_what_it_is_for_and_can_be_cancelled(stacks, client, panel, no_grace):
    stack = stacks.start(WAITING)
    eventually(lambda: "Nothing will pick this deployment up" in panel(stack))
    assert "For a signal from the server elsewhere" in panel(stack, "wait")
    client.post(url_of(stack, "cancel/"))
    assert stacks.wait(stack).state == "CREATE_FAILED"
    assert stack.reason in panel(stack)


def test_a_wait_names_a_server_of_the_stack_by_its_address(stacks, panel, no_grace):
    deployment = resource("SoftwareDeployment", server={"get_resource": "host"})
    stack = stacks.start(hot({"host": resource("DeployedServer"), "wait": deployment}))
    stacks.until(stack, "wait", waiting_for__startswith="a signal")
    assert "For a signal from the server host" in panel(stack)
    stacks.do("cancel", stack, rollback=False)


def test_retry_runs_the_stack_again(stacks, client):
    stack = stacks.create(scripted("test -e tried || { touch tried; exit 1; }"))
    assert stack.state == "CREATE_FAILED"
    client.post(url_of(stack, "retry/"))
    assert stacks.wait(stack).state == "UPDATE_COMPLETE"
    assert "There is nothing to retry" in client.post(url_of(stack, "retry/"), follow=True).text


def test_delete_first_names_what_it_will_destroy(stacks, client):
    failed = failed_cluster(stacks)
    assert "3 OS::Nova::Server" in text_of(client.get(url_of(failed, "delete/")))
    assert stacks.wait(failed).state == "CREATE_FAILED"
    client.post(url_of(failed, "delete/"))
    assert stacks.wait(failed).state == "DELETE_COMPLETE"
    assert "This stack has been deleted." in client.get(url_of(failed)).text
    assert failed.name not in client.get("/").text


def test_pages_say_when_no_worker_is_alive(stacks, client, monkeypatch):
    paths = ["/", "/stacks/new/", url_of(stacks.create(hot()))]
    monkeypatch.setattr(Worker, "any_alive", lambda: False)
    assert all("No worker is running" in client.get(path).text for path in paths)


def test_a_nested_stacks_address_selects_its_box(failed, client):
    nested = failed.family.get(address="cluster.nodes")
    assert client.get(url_of(nested)).url == f"{url_of(failed)}?node={nested.address}"


def test_nonsense_in_the_query_is_ignored(failed, client):
    query = {"node": "\0", "tab": "source", "file": "../../etc/passwd", "line": "²", "open": "x", "view": "?"}
    assert "heat_template_version" in client.get(url_of(failed), query).text
    assert client.get(url_of(failed), {"tab": "../base"}).status_code == 200
    for view in ("timeline", "output"):
        numbers = dict.fromkeys(("operation", "row", "start", "upto"), "9" * 40)
        query = {"view": view, "of": "cluster.nodes.1.install.join", "find": "(", "value": "\0.."} | numbers
        assert client.get(url_of(failed), query).status_code == 200


def test_filters_narrow_the_graph_and_its_export(failed, client):
    def addresses(route="", **query):
        return set(re.findall(r'data-address="([^"]+)"', client.get(url_of(failed, route), query).text))

    assert addresses(q="ANNOUNCE") == addresses(status="blocked") == {"announce"}
    assert addresses("graph.svg", q="announce") == {"announce"}
    assert "cluster.nodes.0.box" in addresses(type="OS::Nova::Server") - addresses(failures=1)
    assert "No resource matches. Show all" in text_of(client.get(url_of(failed), {"q": "nothing"}))


def test_an_edge_that_no_template_states_names_its_rule(stacks, panel):
    net = {"get_resource": "net"}
    stack = stacks.create(
        hot(
            {
                "net": resource("OS::Neutron::Net"),
                "subnet": resource("OS::Neutron::Subnet", network=net, cidr="10.9.0.0/24"),
                "port": resource("OS::Neutron::Port", network=net),
            }
        )
    )
    subnet = stacks.resource(stack, "subnet")
    assert "port needs subnet because of a hidden rule (" in panel(stack, "port", needs=subnet.pk)
    assert "Needed by 2 subnet by get_resource main.yaml:10" in panel(stack, "net")
    chain = {"a": resource("None"), "b": resource("None", "a"), "c": resource("None", "b")}
    told = panel(stacks.create(hot(chain)), "c", needs="a")
    assert "c needs a through b, which needs it because of depends_on" in told


def test_a_complete_stack_shows_its_warnings(stacks, client):
    stack = stacks.create(
        hot(
            outputs={"lost": {"get_param": ["settings", "port"]}},
            parameters={"settings": {"type": "json", "default": {"prot": 1}}},
        )
    )
    text = text_of(client.get(url_of(stack)))
    assert "CREATE_COMPLETE 1 warning" in text
    assert stacks.report(stack).diagnostics[0].message in text


def test_a_reveal_is_audited_once_however_often_the_page_is_polled(stacks, member, client):
    stack = stacks.create(hot({"key": resource("RandomString")}))
    reveals = AuditEntry.objects.filter(project_id=member.project_id, deed=AuditAction.REVEALED)
    for _ in range(2):  # A header that says it is a poll does not hide the first.
        client.get(url_of(stack), {"reveal": 1}, headers={"X-Live": "1", "If-None-Match": '"old"'})
    assert reveals.count() == 1


def test_many_warnings_are_listed_on_request(stacks, panel):
    outputs = {f"o{number}": {"get_param": ["settings", f"key{number}"]} for number in range(8)}
    stack = stacks.create(
        hot(outputs=outputs, parameters={"settings": {"type": "json", "default": {"a": 1}}})
    )
    last = stacks.report(stack).diagnostics[-1].message
    assert "And 3 more. Show them" in (first := panel(stack))
    assert last not in first
    assert last in panel(stack, causes="all")


def test_after_an_edit_moves_a_secret_only_its_new_line_is_masked(stacks, panel):
    main = hot(parameters={"key": {"type": "string", "hidden": True}, "word": {"type": "string"}})
    stack = stacks.create(main, env="parameters:\n  key: q1x\n  word: plain\n")
    stacks.update(stack, main, env="parameters:\n  word: plain\n  key: q1x\n")
    text = panel(stack, tab="source", file="env.yaml")
    assert "word: plain" in text
    assert "key: ******" in text


def test_what_a_script_prints_need_not_be_utf8(stacks, client, panel):
    stack = stacks.create(scripted(r"printf 'caf\351 \355\240\200!' >&2; exit 1"))
    printed = client.get(url_of(stack, "output.txt"), {"of": "run", "stream": "deploy_stderr"}).text
    assert re.fullmatch("caf\ufffd \ufffd+!", printed)
    assert printed in panel(stack)


def test_the_graph_opens_on_the_cause_that_the_panel_begins_with(stacks, client):
    steps = {f"step{number}": resource("None", f"step{number - 1}") for number in range(1, 4)}
    failing = resource("TestResource", "step3", fail=True)
    files = {
        "late.yaml": hot({"step0": resource("None"), **steps, "last": failing}),
        "early.yaml": hot({"first": resource("TestResource", fail=True)}),
    }
    tiers = {f"tier{number}": resource("late.yaml") for number in range(5)}
    stack = stacks.create(hot(tiers | {"zone": resource("early.yaml")}), files)

    page = client.get(url_of(stack))

    first = re.search(r"error: \S+ in (\S+)", text_of(page, "panel"))[1]
    assert re.findall(r'<g(?=[^>]*style-cause[^>]*foremost)[^>]*data-address="([^"]+)', page.text) == [first]
