"""What the server says of itself, and signing in."""

import pytest
from django.test import Client

from orchweb.resources.catalogue import all_types

TOKENS = "/identity/v3/auth/tokens"


def test_health_needs_no_sign_in(backend):
    assert Client().get("/healthz").status_code == 200


def test_the_root_gives_clients_the_versions_and_browsers_the_dashboard(backend):
    answer = Client().get("/", headers={"Accept": "*/*"})
    assert (answer.status_code, answer.json()["versions"][0]["links"][0]["href"]) == (
        300,
        "http://testserver/v1/",
    )
    assert Client().get("/", headers={"Accept": "text/html,*/*"}).status_code == 302


def test_build_info_and_services_tell_of_the_worker(api):
    assert api.get("/build_info")["orchweb"]["worker"] is True
    assert [service["status"] for service in api.get("/services")["services"]] == ["up"]


def test_types_are_listed_and_described(api):
    assert api.get("/resource_types")["resource_types"] == sorted(all_types())
    [found] = api.get("/resource_types", name="Random.*g$", with_description=True)["resource_types"]
    assert found["resource_type"] == "OS::Heat::RandomString"
    length = api.get("/resource_types/OS::Heat::RandomString")["properties"]["length"]
    assert (length["default"], length["constraints"]) == (32, [{"range": {"min": 1, "max": 512}}])
    for name in all_types():
        assert api.get(f"/resource_types/{name}")["resource_type"] == name
        assert "Resources" in api.get(f"/resource_types/{name}/template")


def test_a_type_that_can_only_be_rehearsed_is_described_and_listed_as_unsupported(api):
    assert "OS::Zaqar::Queue" not in api.get("/resource_types")["resource_types"]
    listed = api.get("/resource_types", support_status="UNSUPPORTED")["resource_types"]
    assert "OS::Zaqar::Queue" in listed
    for name in listed:
        assert api.get(f"/resource_types/{name}")["support_status"]["status"] == "UNSUPPORTED"
    volume = api.get("/resource_types/AWS::EC2::Volume")
    assert volume["properties"]["Size"]["immutable"] is True
    assert "cannot deploy" in volume["support_status"]["message"]
    template = api.get("/resource_types/OS::Zaqar::Queue/template", template_type="hot")
    assert template["parameters"].keys() == {"name", "metadata"}
    api.refused("GET", "/resource_types/OS::Senlin::Node", expect=404)


def test_the_template_that_wraps_a_type_deploys(api):
    template = api.get("/resource_types/OS::Heat::TestResource/template", template_type="hot")
    given = {name: "" for name, parameter in template["parameters"].items() if "default" not in parameter}
    stack = api.create(template, parameters=given | {"value": "yo", "action_wait_secs": {}})
    assert api.outputs(stack)["output"] == "yo"


def test_each_version_lists_its_own_functions(api):
    def functions(version, **query):
        listed = api.get(f"/template_versions/heat_template_version.{version}/functions", **query)
        return {function["functions"] for function in listed["template_functions"]}

    assert api.get("/template_versions")["template_versions"][-1]["aliases"] == [
        "heat_template_version.wallaby"
    ]
    assert {"get_param", "if", "make_url", "str_replace_vstrict"} <= functions("wallaby")
    assert functions("wallaby").isdisjoint({"Ref", "Fn::Select", "equals"})
    assert "make_url" not in functions("newton")
    assert "Ref" in functions("2013-05-23") - functions("2014-10-16")
    assert "equals" in functions("newton", with_condition_func=True) - functions("newton")
    api.refused("GET", "/template_versions/1999/functions", expect=404)


def sign_in(identity, project=None):
    [method] = identity
    auth = {"identity": {"methods": [method], **identity}} | (
        {"scope": {"project": project}} if project else {}
    )
    return Client().post(TOKENS, {"auth": auth}, "application/json")


def password(user, secret="sesame", **named):
    user.set_password("sesame")
    user.save()
    return {"password": {"user": {"password": secret} | (named or {"name": user.username})}}


def test_a_password_gives_a_token_and_the_catalog(member):
    user, project = member.user, member.project
    for identity, scope in [
        (password(user), {"name": project.name, "domain": {"name": "Default"}}),
        (password(user, id=str(user.pk)), {"id": project.pk}),
        (password(user), None),
    ]:
        answer = sign_in(identity, scope)
        assert answer.status_code == 201
        [heat] = [
            service for service in answer.json()["token"]["catalog"] if service["type"] == "orchestration"
        ]
        stacks = Client().get(
            f"{heat['endpoints'][0]['url']}/stacks", headers={"X-Auth-Token": answer["X-Subject-Token"]}
        )
        assert stacks.json() == {"stacks": []}


def test_wrong_credentials_all_get_one_answer(member, join):
    user = member.user
    answers = [
        sign_in(password(user, "wrong")),
        sign_in(password(user, name="nobody")),
        sign_in(password(user, id="9" * 200)),
        sign_in(password(user, name=user.username, domain={"id": "other"})),
        sign_in(password(user), {"name": join().project.name}),
        sign_in({"token": {"id": "wrong"}}),
    ]
    assert {(answer.status_code, answer.json()["error"]["message"][:15]) for answer in answers} == {
        (401, "The credentials")
    }


def test_a_token_gains_no_other_project(api, join):
    other = join().project
    other.memberships.create(user=api.member.user)
    assert (
        sign_in({"token": {"id": api.token}}, {"id": api.member.project_id})["X-Subject-Token"] == api.token
    )
    assert sign_in({"token": {"id": api.token}}, {"id": other.pk}).status_code == 401


@pytest.mark.parametrize(
    "auth", [{}, {"identity": {"methods": ["password"]}}, {"identity": {"methods": ["totp"]}}]
)
def test_a_malformed_sign_in_is_refused(api, auth):
    api.refused("POST", f"http://testserver{TOKENS}", {"auth": auth})
