"""A project's clouds, and which of them a stack is on."""

from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from orchweb.accounts.models import Role, Token
from orchweb.stacks import operations
from orchweb.stacks.clouds import clouds_in
from orchweb.stacks.operations import BusyError, ForbiddenError, InvalidError, Options, UnsupportedError
from tests.cli.support import Site, write
from tests.cloud.openstack.stand_in import PASSWORD
from tests.cloud.openstack.support import HOSTS
from tests.support import hot, resource, stored_bytes

EMPTY = hot()
NETWORK = hot({"net": resource("OS::Neutron::Net", name="mine")})


def names(member):
    return [cloud.name for cloud in clouds_in(member.project_id)]


def browser(member):
    client = Client()
    client.force_login(member.user)
    return client


def test_credentials_are_not_in_the_database_in_the_clear(far):
    stored = stored_bytes()
    assert (b"/identity" in stored, PASSWORD.encode() in stored) == (True, False)


def test_a_cloud_that_does_not_sign_in_is_not_added(member, stand_in, monkeypatch):
    with pytest.raises(InvalidError, match=r"requires authentication.*req-42"):
        operations.add_cloud(member, stand_in.clouds_yaml(password="wrong"))
    monkeypatch.delenv("ORCHWEB_CLOUD_HOSTS")
    with pytest.raises(InvalidError, match="ORCHWEB_CLOUD_HOSTS"):
        operations.add_cloud(member, stand_in.clouds_yaml())
    assert (names(member), len(stand_in.seen)) == (["local"], 1)


@pytest.mark.parametrize("name", ["local", "far", "a/b", "..", "x" * 65])
def test_a_name_that_is_taken_or_odd_is_refused(member, stand_in, far, name):
    with pytest.raises(InvalidError, match="name"):
        operations.add_cloud(member, stand_in.clouds_yaml(), name=name)


def test_a_stack_goes_on_the_named_cloud_else_the_default_and_stays_there(stacks, far):
    assert stacks.create(EMPTY).cloud == "local"
    operations.set_default_cloud(stacks.member, "far")
    stack = stacks.create(EMPTY)
    assert (stack.cloud, stacks.create(EMPTY, options=Options(cloud="local")).cloud) == ("far", "local")

    operations.set_default_cloud(stacks.member, "local")
    assert stacks.update(stack, EMPTY).cloud == stacks.update(stack, EMPTY, options=far).cloud == "far"
    with pytest.raises(UnsupportedError, match="is on the cloud far"):
        stacks.update(stack, EMPTY, options=Options(cloud="local"))
    with pytest.raises(InvalidError, match="Did you mean far"):
        stacks.create(EMPTY, options=Options(cloud="farr"))


def test_a_cloud_with_stacks_can_be_renewed_but_not_removed_or_redirected(stacks, stand_in, far):
    member, stack = stacks.member, stacks.create(NETWORK, options=far)
    with pytest.raises(BusyError, match=stack.name):
        operations.remove_cloud(member, "far")
    stand_in.password, stand_in.project = "renewed", "tenant-2"
    stand_in.tokens.clear()
    with pytest.raises(BusyError, match="another project"):
        operations.add_cloud(member, stand_in.clouds_yaml(), replace=True)

    stand_in.project = "tenant-1"
    operations.add_cloud(member, stand_in.clouds_yaml(), replace=True)
    assert stacks.do("delete", stack).state == "DELETE_COMPLETE"
    operations.remove_cloud(member, "far")
    assert (names(member), stand_in.things["networks"]) == (["local"], {})


def test_a_renewal_with_no_name_finds_its_cloud_and_never_adds_one(member, stand_in):
    text, client = stand_in.clouds_yaml(), browser(member)
    assert "No cloud of this project" in client.post("/clouds/", {"text": text, "replace": "on"}).text
    operations.add_cloud(member, text, name="prod")
    assert operations.add_cloud(member, text, replace=True).name == "prod"
    assert (
        "no cloud named prd" in client.post("/clouds/", {"text": text, "replace": "on", "name": "prd"}).text
    )

    stand_in.project = "tenant-2"
    with pytest.raises(InvalidError, match="for another project or region than prod"):
        operations.add_cloud(member, text, replace=True)
    operations.add_cloud(member, text, name="stage")
    with pytest.raises(InvalidError, match=r"prod, stage\. Name the one"):
        operations.add_cloud(member, text, replace=True)
    assert names(member) == ["local", "prod", "stage"]


def test_a_renewal_with_no_name_spares_another_cloud_that_has_the_files_name(member, stand_in):
    text = stand_in.clouds_yaml()
    namesake = operations.add_cloud(member, text)
    stand_in.project = "tenant-2"
    operations.add_cloud(member, text, name="stage")
    with pytest.raises(InvalidError, match=f"another project or region than {namesake.name}"):
        operations.add_cloud(member, text, replace=True)

    member.project.clouds.filter(pk=namesake.pk).update(auth_url="https://elsewhere.invalid/v3")
    assert operations.add_cloud(member, text, replace=True).name == "stage"
    assert member.project.clouds.get(pk=namesake.pk).tenant_id == "tenant-1"


def test_readers_and_other_projects_cannot_use_a_cloud(join, member, stand_in, far):
    reader, outsider = join(member.project, Role.READER), join(role=Role.ADMIN)
    for change in (operations.probe_cloud, operations.set_default_cloud, operations.remove_cloud):
        with pytest.raises(ForbiddenError):
            change(reader, "far")
        with pytest.raises(InvalidError, match="no cloud named far"):
            change(outsider, "far")
    with pytest.raises(ForbiddenError):
        operations.add_cloud(reader, stand_in.clouds_yaml(), name="other")


def test_a_service_that_members_may_lack_a_role_for_does_not_fail_the_test(member, stand_in):
    stand_in.catalogue["object-store"] = f"{stand_in.url}/object-store/v1/AUTH_1"
    stand_in.fail("GET", "AUTH_1", 403, times=9)
    findings = operations.probe_cloud(member, operations.add_cloud(member, stand_in.clouds_yaml()).name)
    [store] = [finding for finding in findings if finding.service == "object-store"]
    assert store.ok
    assert "403" in store.detail


def test_a_member_may_test_a_cloud_but_only_an_admin_changes_it_and_that_is_recorded(
    join, member, stand_in, far
):
    plain = join(member.project)
    assert operations.probe_cloud(plain, "far")[0].ok
    for change in (
        partial(operations.add_cloud, replace=True),
        operations.set_default_cloud,
        operations.remove_cloud,
    ):
        argument = stand_in.clouds_yaml() if isinstance(change, partial) else "far"
        with pytest.raises(ForbiddenError):
            change(plain, argument)
        change(member, argument)
    trail = member.project.audit_entries.reverse()
    assert [entry.deed for entry in trail] == ["added-cloud", "renewed-cloud", "chose-cloud", "removed-cloud"]
    assert {entry.username for entry in trail} == {member.user.username}


@pytest.mark.parametrize("status", [None, 503])
def test_a_stack_adopts_the_object_whose_create_got_no_answer(stacks, stand_in, far, status, monkeypatch):
    monkeypatch.setattr("orchweb.resources.cloud_types.base.PAUSES", (0,))
    stand_in.fail("POST", "/networks", status, takes_effect=True)
    stack = stacks.create(NETWORK, options=far)
    assert stack.state == "CREATE_COMPLETE"
    assert list(stand_in.things["networks"]) == [stacks.ids(stack)["net"]]


def test_a_cloud_s_refusal_is_a_located_diagnostic_with_its_request_id(stacks, stand_in, far):
    stand_in.fail("POST", "/networks", 403, body={"NeutronError": {"message": "Policy forbids it."}})
    (cause,) = stacks.report(stacks.create(NETWORK, options=far)).diagnostics
    assert (cause.code, cause.file, cause.resource) == ("cloud-error", "main.yaml", "net")
    assert "Policy forbids it." in cause.message
    assert "req-42" in f"{cause.message} {cause.hint}"


def test_names_are_checked_on_the_stack_s_cloud_before_anything_is_built(stacks, stand_in, far):
    stand_in.add("flavors", name="c2.huge")
    stand_in.add("images", name="debian")
    main = hot({"vm": resource("OS::Nova::Server", flavor="c2.hugo", image="debian")})
    with pytest.raises(InvalidError) as caught:
        stacks.create(main, options=far)
    assert [diagnostic.hint for diagnostic in caught.value.diagnostics] == ["Did you mean c2.huge?"]

    stand_in.fail("GET", "/flavors/detail", 429, {"Retry-After": "300"})
    with pytest.raises(operations.RefusedError, match="Out of order"):
        stacks.create(main, options=far)


def test_rest_manages_clouds_and_shows_no_credential(member, stand_in):
    client = Client(headers={"X-Auth-Token": Token.objects.issue(member, "test")[1]})
    base = f"/v1/{member.project_id}"

    def post(path, **body):
        return client.post(base + path, body, content_type="application/json")

    added = post("/clouds", clouds_yaml=stand_in.clouds_yaml())
    assert (added.status_code, post("/clouds/far/default").status_code) == (201, 204)
    assert post("/clouds/far/test").json()["ok"] is True
    assert post("/clouds/near/test").status_code == 404
    listed = client.get(f"{base}/clouds")
    assert [(cloud["name"], cloud["default"]) for cloud in listed.json()["clouds"]] == [
        ("local", False),
        ("far", True),
    ]
    assert PASSWORD not in added.text + listed.text

    assert post("/stacks", stack_name="a", template=EMPTY).status_code == 201
    assert post("/stacks", stack_name="b", template=EMPTY, cloud="local").status_code == 201
    shown = client.get(f"{base}/stacks").json()["stacks"]
    assert {cloud["stack_name"]: cloud["cloud"] for cloud in shown} == {"a": "far", "b": "local"}
    assert client.delete(f"{base}/clouds/far").status_code == 409


def test_the_page_adds_tests_and_offers_a_cloud_and_never_echoes_it(stacks, stand_in):
    client = browser(stacks.member)
    refused = client.post("/clouds/", {"text": stand_in.clouds_yaml(), "name": "local"})
    assert refused.status_code == 400
    assert "cannot be the name" in refused.text
    upload = SimpleUploadedFile("clouds.yaml", stand_in.clouds_yaml().encode())
    added = client.post("/clouds/", {"file": upload}, follow=True)
    assert stand_in.url in added.text
    assert PASSWORD not in refused.text + added.text

    stand_in.fail("GET", "/networks", 403)
    assert "Failed. Out of order." in client.post("/clouds/far/", {"test": ""}).text
    client.post("/clouds/far/", {"default": ""})
    assert '<option value="far" selected>' in client.get("/stacks/new/").text
    page = client.post("/stacks/new/", {"name": "a", "template": EMPTY, "cloud": "far"}, follow=True)
    assert "cloud far" in page.text
    assert "while stacks are on it: a" in client.post("/clouds/far/remove/", follow=True).text


@pytest.mark.slow
def test_the_command_adds_a_cloud_and_deploys_to_it(tmp_path, stand_in):
    site = Site(write(tmp_path, {"clouds.yaml": stand_in.clouds_yaml(), "main.yaml": NETWORK}), **HOSTS)
    with site.serving():
        added = site.run("cloud", "add", "prod", "-f", "clouds.yaml")
        assert (added.returncode, "Signed in" in added.stdout) == (0, True), added.stderr
        deploy = ("deploy", "a", "-t", tmp_path / "main.yaml", "--cloud")
        assert site.report(*deploy, "prod")["status"] == "CREATE_COMPLETE"
        assert [network["name"] for network in stand_in.things["networks"].values()] == ["mine"]
        assert "cannot move" in site.call(*deploy, "local").stderr
        assert "prod" in site.call("list").stdout
        assert "stacks are on it" in site.call("cloud", "remove", "prod").stderr

        site.call("cloud", "default", "prod")
        assert site.call("cloud", "list").stdout.splitlines()[-1].split()[:3] == ["prod", "yes", "1"]
        stand_in.password = "changed"
        assert site.call("cloud", "test", "prod").returncode == 1


def test_the_project_id_is_the_clouds_own_unless_the_stack_was_made_with_another(stacks, stand_in, far):
    files = {"child.yaml": hot({}, {"id": {"get_param": "OS::project_id"}})}
    main = hot({"child": {"type": "child.yaml"}}, {"id": {"get_attr": ["child", "id"]}})
    stack = stacks.create(main, files, options=far)
    assert stacks.outputs(stack) == {"id": stand_in.project}

    stack.parameters |= {"OS::project_id": stack.project_id}  # As an earlier release stored it.
    stack.save(update_fields=["parameters"])
    assert stacks.outputs(stacks.update(stack, main, files)) == {"id": stack.project_id}
