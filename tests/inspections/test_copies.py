"""Stored copies: in the dashboard, through the API, and by `--save`."""

import json
import shutil
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from orchweb.accounts.models import Role, Token
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import MASK, Secret
from orchweb.inspections import copies
from orchweb.inspections.models import Copy
from orchweb.stacks import reports
from orchweb.stacks.models import Signal, Stack
from orchweb.stacks.operations import create
from orchweb.stacks.provenance import trace_value
from orchweb.web.models import PendingInspection
from tests.api.conftest import live  # noqa: F401
from tests.heat.support import PASSWORD, STACKS, TOKEN, checkout_of, orchweb, places, recorded, refusal
from tests.support import blueprint, eventually, hot
from tests.web.support import answer_to, client_of, stack_at, text_of, url_of

JOIN = [("error", "deployment-failed", "parts/node.yaml", 14, 2, (("main.yaml", 9),))]


@pytest.fixture
def client(member):
    return client_of(member)


@pytest.fixture
def allowed(heat, monkeypatch):
    monkeypatch.setenv("ORCHWEB_CLOUD_HOSTS", heat.root.removeprefix("http://"))


def uploads(folder=STACKS / "shop"):
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    return {
        "folder": [SimpleUploadedFile(path.name, path.read_bytes()) for path in files],
        "paths": json.dumps([str(path.relative_to(folder.parent)) for path in files]),
    }


@pytest.fixture
def submit(client, heat):
    def submit(recording="shop", client=client, **fields):
        form = {"stack": heat.play(recording), "endpoint": heat.url, **uploads(), **fields}
        return answer_to(client.post("/inspect/", form))

    return submit


@pytest.fixture
def copy(submit, allowed):
    return stack_at(submit())


def call(client, member, method, path, body=None):
    headers = {"X-Auth-Token": Token.objects.issue(member, "test")[1]}
    url = f"/v1/{member.project_id}{path}"
    return client.generic(method, url, json.dumps(body or {}), "application/json", headers=headers)


def refreshed(client, stack):
    """Press Refresh, and give the page as it is once a worker has tried."""
    client.post(url_of(stack, "refresh/"))
    eventually(lambda: not Copy.objects.get(pk=stack.pk).is_refreshing)
    return text_of(client.get(url_of(stack)))


def test_a_copy_has_the_page_of_one_of_our_own_and_says_where_it_is_from(copy, client, heat):
    join = copy.all_resources.get(address="cluster.2.join")

    page = text_of(client.get(url_of(copy)))
    others = [
        client.get(url_of(copy), {"node": join.pk, "tab": tab}) for tab in ("overview", "events", "source")
    ]

    assert places(reports.report(copy, revealed=True)) == JOIN
    assert f"Read-only copy from {heat.url}" in page
    assert "north refused node 2 with the password ******" in text_of(others[0])
    assert "CREATE_FAILED" in text_of(others[1], "panel")
    assert PASSWORD not in page + "".join(one.text for one in others)
    assert "cluster.2.join" in client.get(url_of(copy), {"view": "timeline"}).text
    roles = dict(copy.all_resources.filter(stack=copy).values_list("name", "role"))
    assert roles == {"cluster": "through", "salt": "", "announce": "blocked"}


def test_a_copy_shows_the_checkouts_version_of_a_changed_template_where_it_names_its_lines(
    submit, allowed, client, tmp_path
):
    folder = shutil.copytree(STACKS / "shop", tmp_path / "shop")
    for name in ("main.yaml", "parts/node.yaml"):
        (folder / name).write_text(f"{(folder / name).read_text()}description: Edited since.\n")

    stack = stack_at(submit(**uploads(folder)))

    cause = reports.report(stack, revealed=True).diagnostics[0]
    for at, key in ((cause, "  join:"), (cause.trace[0], "  cluster:")):
        assert reports.source(stack.revision, at.file, Secrets()).lines[at.line - 1] == key
    source = text_of(client.get(url_of(stack), {"tab": "source", "file": cause.trace[0].file}))
    assert "Edited since." in source
    assert "unused-default" not in source


def test_a_copy_needs_no_ids_back_from_a_bulk_insert(submit, allowed, monkeypatch):
    """SQLite gives none before 3.35."""
    monkeypatch.setattr(type(connection.features), "can_return_rows_from_bulk_insert", False)
    assert stack_at(submit()).operation.status == "FAILED"


def test_values_are_traced_and_what_heat_masks_stays_unknown(copy):
    def steps(step):
        return [step, *(one for source in step.sources for one in steps(source))]

    leader, password = (
        steps(trace_value(copy, f"cluster.1.join.properties.input_values.{name}", revealed=True))
        for name in ("leader", "password")
    )

    assert ("north", "env.yaml", 4) in [(step.value, step.file, step.line) for step in leader]
    assert copy.parameters["password"] == Secret(MASK)
    assert "unused-default" not in [step.value for step in password]
    assert not any(step.first_null for step in password)


def test_a_generated_string_is_a_secret_even_if_attributes_cannot_be_read(submit, allowed, heat):
    heat.faults["with_detail"] = refusal(403, "No.")

    outputs = reports.report(stack_at(submit()), revealed=False).outputs

    assert outputs == {"announcement": None, "salt": MASK, "size": 3}


def test_a_copy_takes_no_name_of_ours_and_each_project_has_its_own(copy, stacks, heat, join, submit):
    own = stacks.wait(create(stacks.member, heat.name, blueprint(hot())))
    other = stack_at(submit(client=client_of(join())))

    assert (own.state, copy.name, other.name) == ("CREATE_COMPLETE", f"{heat.name}@127.0.0.1", copy.name)
    assert other.pk != copy.pk
    assert stack_at(submit()).pk == copy.pk


def test_nothing_can_change_a_copy_or_set_a_worker_on_it(copy, client, member):
    join = copy.all_resources.get(address="cluster.1.join")
    root, nested = (f"/stacks/{one.name}/{one.pk}" for one in (copy, join.stack))
    changes = [
        ("DELETE", root, None),
        ("PATCH", root, {}),
        ("POST", f"{root}/retry", {}),
        ("POST", f"{root}/actions", {"check": None}),
        ("POST", f"{root}/snapshots", {}),
        ("DELETE", f"{root}/abandon", None),
        ("POST", f"{nested}/resources/join/signal", {"deploy_status_code": 0}),
        ("PATCH", f"{nested}/resources/join", {"mark_unhealthy": True}),
    ]
    parts = ("", "/resources", "/events", "/outputs", "/template", "/files", "/environment", "/export")
    reads = [*(stack + part for stack in (root, nested) for part in parts), f"{nested}/resources/join"]

    assert {call(client, member, *change).status_code for change in changes} == {400}
    assert {call(client, member, "GET", path).status_code for path in reads} == {200}
    assert call(client, member, "GET", "/software_deployments").json() == {"software_deployments": []}
    assert Stack.objects.get(pk=copy.pk).run.operation is None
    assert not Signal.objects.filter(root=copy).exists()


def test_a_stack_in_progress_is_followed_to_its_end(submit, allowed, heat, client, monkeypatch):
    monkeypatch.setattr(copies, "LOOK_AGAIN", timedelta(0))
    stack = stack_at(submit("shop-in-progress"))
    assert "being followed" in text_of(client.get(url_of(stack)))

    heat.play("shop")

    eventually(Copy.objects.filter(stack=stack, due_at=None).exists)
    assert places(reports.report(Stack.objects.get(pk=stack.pk), revealed=True)) == JOIN


def test_a_refresh_keeps_the_ids_and_one_that_fails_keeps_the_copy(copy, client, heat):
    ids = set(copy.all_resources.values_list("pk"))
    heat.reading["stack"]["stack_status"] = "DELETE_FAILED"

    refreshed(client, copy)
    heat.faults[""] = refusal(401, "The token has expired.")
    page = refreshed(client, copy)

    assert set(copy.all_resources.values_list("pk")) == ids
    assert "DELETE_FAILED" in page
    assert "may be out of date. Heat refused the credentials" in page


def test_inspect_answers_while_heat_hangs_and_keeps_no_credentials_of_a_refusal(
    client, member, heat, allowed, join
):
    heat.faults[""] = lambda: heat.closing.wait() and refusal(401, "The token has expired.")
    form = {"stack": heat.play("shop"), "endpoint": heat.url, "token": TOKEN, **uploads()}

    sent = client.post("/inspect/", form)
    eventually(lambda: heat.requests)
    waiting = client.get(sent.url)
    heat.closing.set()
    refused = answer_to(sent)

    assert (waiting.status_code, waiting["Refresh"]) == (202, "1")
    assert "Heat refused the credentials" in text_of(refused)
    assert "4 files" in text_of(refused)
    assert TOKEN not in str(PendingInspection.objects.get(member=member).fields) + refused.text
    assert client_of(join(member.project)).get(sent.url).status_code == 404


def test_the_api_has_a_copy_read_again(copy, client, member, heat):
    heat.reading["stack"]["stack_status"] = "CHECK_FAILED"

    assert call(client, member, "POST", f"/inspections/{copy.pk}/refresh").status_code == 202

    assert eventually(Stack.objects.filter(pk=copy.pk, action="CHECK").first).status == "FAILED"


def test_only_a_writer_of_the_project_refreshes_or_forgets(copy, client, member, join, submit, stacks):
    reader, outsider = client_of(join(member.project, Role.READER)), client_of(join())
    for action in ("refresh/", "forget/"):
        assert [one.post(url_of(copy, action)).status_code for one in (reader, outsider)] == [403, 404]
    assert submit(client=reader).status_code == 403
    own = stacks.create(hot())

    client.post(url_of(own, "forget/"))
    client.post(url_of(copy, "forget/"))

    assert list(Stack.objects.filter(project=member.project)) == [own]
    assert not Copy.objects.filter(pk=copy.pk).exists()


def test_the_server_calls_no_host_that_its_operator_has_not_allowed(submit, heat, monkeypatch):
    monkeypatch.delenv("ORCHWEB_CLOUD_HOSTS", raising=False)

    response = submit(token=TOKEN)

    assert "adding it to ORCHWEB_CLOUD_HOSTS" in text_of(response)
    assert heat.requests == []
    assert TOKEN not in response.text
    assert "4 files" in text_of(response)


def test_a_clouds_yaml_signs_in_and_is_stored_encrypted_but_may_name_no_file(submit, allowed, heat):
    heat.token = TOKEN
    auth = (
        f"auth: {{auth_url: '{heat.root}/identity', username: ann, password: {PASSWORD}, project_id: admin}}"
    )

    refused = submit(clouds_yaml=f"clouds: {{prod: {{{auth}, cacert: ca.pem}}}}")
    stack = stack_at(submit(clouds_yaml=f"clouds: {{prod: {{{auth}}}}}"))

    assert "the server opens none" in text_of(refused)
    assert stack.copy.access["account"]["sign_in"]["password"] == PASSWORD
    with connection.cursor() as cursor:
        cursor.execute("SELECT access, checkout FROM inspections_copy")
        assert PASSWORD not in refused.text + str(cursor.fetchall())


def test_a_projects_cloud_is_used_for_as_long_as_the_project_has_it(submit, allowed, heat, member, client):
    heat.token, url = TOKEN, f"{heat.root}/identity/v3"
    sign_in = {"user_id": "ann", "password": PASSWORD, "project_id": "admin"}
    cloud = member.project.clouds.create(name="prod", credentials={"auth_url": url, "sign_in": sign_in})

    stack = stack_at(submit(cloud="prod", endpoint=""))
    cloud.delete()

    assert (stack.origin, stack.copy.access) == (heat.url, {})
    assert "no cloud named prod" in refreshed(client, stack)


def test_the_paste_box_gives_the_trace(client):
    reason = recorded("shop")["stack"]["stack_status_reason"]

    page = text_of(client.post("/locate/", {"reason": reason, **uploads()}))

    assert "The script exited with status 3." in page
    assert "parts/node.yaml:14" in page
    assert "Add the stack's templates" in text_of(client.post("/locate/", {"reason": reason}))


def test_save_sends_the_reading_to_orchweb_and_explain_finds_it(heat, live, member, monkeypatch, tmp_path):  # noqa: F811
    (tmp_path / "clouds.yaml").write_text(
        f"clouds: {{prod: {{auth_type: none, auth: {{endpoint: '{heat.url}'}}}}}}"
    )
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    monkeypatch.setenv("OS_AUTH_TYPE", "admin_token")
    monkeypatch.setenv("OS_ENDPOINT", f"{live}/v1/{member.project_id}")
    monkeypatch.setenv("OS_TOKEN", Token.objects.issue(member, "test")[1])

    saved = orchweb(
        "inspect", "--os-cloud", "prod", heat.play("shop"), "--save", *checkout_of(STACKS / "shop")
    )
    explained = orchweb("explain", heat.name, "--html", tmp_path / "page.html")

    assert f"Saved as {heat.name}@127.0.0.1: {live}/stacks/" in saved.stderr
    assert (places(explained.report), explained.report.outputs) == (JOIN, saved.report.outputs)
    page = (tmp_path / "page.html").read_text()
    assert "<svg" in page
    assert "north refused node 1" in page
    assert saved.report.outputs["salt"] not in page


def test_save_never_takes_the_heat_in_os_endpoint_for_the_server(heat, monkeypatch, tmp_path):
    monkeypatch.setenv("OS_TOKEN", TOKEN)
    monkeypatch.setenv("ORCHWEB_DATA_DIR", str(tmp_path))

    result = orchweb("inspect", heat.play("shop"), "--save")

    assert (result.exit_code, heat.requests) == (2, [])
    assert "Start one with `orchweb serve`" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("junk", [[None, "x", {"links": 7}], {"id": [], "x": None}], ids=["list", "map"])
def test_a_reading_of_any_shape_is_stored_or_refused(junk, client, member):
    whole = recorded("shop")
    for part in whole:
        response = call(client, member, "POST", "/inspections", {"reading": whole | {part: junk}})

        assert response.status_code == (400 if part in ("origin", "stack") else 201), part


@pytest.mark.slow
@pytest.mark.parametrize("secret", ["q~7", "plover-anvil"])
@pytest.mark.parametrize(
    ("section", "name"), [("parameters", "password"), ("parameter_defaults", "in_no_template_of_ours")]
)
def test_a_reader_does_not_get_from_the_checkout_what_heat_masks(
    client, member, heat, allowed, join, tmp_path, section, name, secret
):
    folder = shutil.copytree(STACKS / "shop", tmp_path / "shop")
    environment = folder / "env.yaml"
    environment.write_text(
        environment.read_text().replace(f"{section}:\n", f"{section}:\n  {name}: {secret}\n")
    )
    stack = heat.play("shop")
    heat.reading["environment"][section][name] = MASK
    copy = stack_at(client.post("/inspect/", {"stack": stack, "endpoint": heat.url, **uploads(folder)}))

    def holding(who):
        parts = ("environment", "template", "files", "export", "diagnosis", f"operations/{copy.operation_id}")
        answers = {part: call(client, who, "GET", f"/stacks/{copy.name}/{copy.pk}/{part}") for part in parts}
        return [part for part, answer in answers.items() if secret in answer.text]

    assert "environment" in holding(member)
    assert holding(join(member.project, Role.READER)) == []


@pytest.mark.parametrize("given", ["{get_param: [cfg, pw]}", "{get_file: pw.txt}"])
def test_a_reader_does_not_get_what_the_checkout_computes_for_a_template_that_is_not_built(
    client, member, heat, allowed, join, tmp_path, given
):
    folder = shutil.copytree(STACKS / "shop", tmp_path / "shop")
    main = folder / "main.yaml"
    spare = f"  spare: {{type: Shop::Node, condition: false, properties: {{password: {given}}}}}\n"
    declared = "  cfg: {type: json, default: {pw: plover-anvil}}\n"
    text = main.read_text().replace("\nparameters:\n", f"\nparameters:\n{declared}")
    main.write_text(text.replace("\nresources:\n", f"\nresources:\n{spare}"))
    (folder / "pw.txt").write_text("plover-anvil\n")
    stack = heat.play("shop")
    heat.reading["environment"]["parameter_defaults"]["note"] = "plover-anvil"
    copy = stack_at(client.post("/inspect/", {"stack": stack, "endpoint": heat.url, **uploads(folder)}))

    def holding(who):
        parts = ("", "/environment", "/template", "/files", "/export", f"/operations/{copy.operation_id}")
        answers = {part: call(client, who, "GET", f"/stacks/{copy.name}/{copy.pk}{part}") for part in parts}
        return [part for part, answer in answers.items() if "plover-anvil" in answer.text]

    assert holding(member)
    assert holding(join(member.project, Role.READER)) == []


def test_a_copy_keeps_no_payload_that_heat_s_reasons_repeat(client, heat, allowed):
    stack, payload = heat.play("shop"), "cHc9bmV2ZXItdG9sZCA" * 50
    reason = f"BadRequest: Value: {payload}. It is too long"
    heat.reading["stack"]["stack_status_reason"] = reason
    for record in (*heat.reading["resources"], *heat.reading["events"]):
        record["resource_status_reason"] = reason
    copy = stack_at(client.post("/inspect/", {"stack": stack, "endpoint": heat.url}))
    reasons = {one.reason for one in (copy, *copy.all_resources.all(), *copy.all_events.all())}
    assert reasons == {"BadRequest: Value: [payload left out]. It is too long"}
    assert payload[:40] not in str(reports.report(copy, revealed=True).to_json())
