import re
from uuid import uuid4

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from orchweb.accounts.models import Project, Token
from tests.resources.infrastructure import volume
from tests.resources.support import failing_after
from tests.support import hot, resource

PASSWORD = "made-up-heron-waltz"


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


@pytest.fixture
def console(backend):
    return signed_in(User.objects.create_superuser(f"root-{uuid4().hex[:8]}"))


@pytest.fixture
def failed(stacks):
    resources = {
        "<b>copy": resource("Value", value={"get_param": "password"}),
        "bad": resource("TestResource", fail=True),
    }
    template = hot(
        resources,
        {"password": {"get_param": "password"}},
        parameters={"password": {"type": "string", "hidden": True}},
    )
    return stacks.create(template, parameters={"password": PASSWORD})


def act(client, action, stack, **more):
    more = {f"plan-{stack.pk}": "none"} | more if "confirmed" in more else more
    return client.post(
        "/admin/stacks/stack/", {"action": action, "_selected_action": stack.pk, **more}, follow=True
    )


def test_a_new_superuser_gets_the_default_project(backend):
    user = User.objects.create_superuser(f"root-{uuid4().hex[:8]}")
    assert [(membership.project.name, membership.role) for membership in user.memberships.all()] == [
        ("default", "admin")
    ]


def test_stacks_resources_and_events_are_searched_and_filtered(console, failed):
    def found(model, **query):
        return console.get(f"/admin/stacks/{model}/", {"q": failed.name, **query}).context["cl"].result_list

    assert list(found("stack", status__exact="FAILED", nesting="root")) == [failed]
    assert not found("stack", nesting="nested")
    assert [row.name for row in found("resource", status__exact="FAILED")] == ["bad"]
    assert [row.name for row in found("event", status__exact="FAILED")] == [failed.name, "bad"]
    assert [row.name for row in found("resource", kind="OS::Heat::TestResource")] == ["bad"]
    assert len(found("resource", stack__id__exact=failed.pk)) == 2


def test_engine_state_is_read_only_masked_and_escaped(console, failed):
    rows = {
        "stack": failed,
        "resource": failed.resources.get(name="<b>copy"),
        "event": failed.events.first(),
        "operation": failed.operation,
    }
    for model, row in rows.items():
        base = f"/admin/stacks/{model}/"
        page = console.get(f"{base}{row.pk}/change/")
        assert page.status_code == 200
        assert PASSWORD not in page.text
        assert "<b>copy" not in page.text
        for url in (f"{base}{row.pk}/change/", f"{base}{row.pk}/delete/", f"{base}add/"):
            assert console.post(url).status_code == 403


def test_delete_asks_first_and_then_goes_through_the_engine(console, failed, stacks):
    assert "Delete these stacks?" in act(console, "delete_stacks", failed).text
    assert stacks.wait(failed).state == "CREATE_FAILED"
    act(console, "delete_stacks", failed, confirmed="1")
    assert stacks.wait(failed).state == "DELETE_COMPLETE"
    assert failed.operation.user.is_superuser


def test_a_refused_action_says_why(console, failed):
    assert "Cancelling update when stack is CREATE_FAILED" in act(console, "cancel", failed).text


def test_staff_are_held_to_their_projects_and_roles(failed, join, stacks):
    def staff(membership):
        User.objects.filter(pk=membership.user_id).update(is_staff=True)
        membership.user.user_permissions.set(
            Permission.objects.filter(codename__in=["view_stack", "change_stack"])
        )
        return signed_in(membership.user)

    assert failed.name not in staff(join()).get("/admin/stacks/stack/").text
    assert "does not allow changes" in act(staff(join(failed.project, "reader")), "retry", failed).text
    act(staff(join(failed.project)), "retry", failed)
    assert stacks.wait(failed).action == "UPDATE"


def test_a_token_is_shown_once_and_deleting_it_revokes_it(console, member):
    form = {"membership": member.pk, "name": "ci", "expires_at_0": "2999-01-01", "expires_at_1": "00:00"}
    [secret] = re.findall(r"ow_[\w-]+", console.post("/admin/accounts/token/add/", form, follow=True).text)
    token = Token.objects.valid(secret)
    assert token.membership == member
    assert secret not in console.get(f"/admin/accounts/token/{token.pk}/change/").text

    console.post(f"/admin/accounts/token/{token.pk}/delete/", {"post": "yes"})
    assert Token.objects.valid(secret) is None


def test_users_and_projects_show_their_memberships(console, member):
    assert f"{member.project} (member)" in console.get("/admin/auth/user/", {"q": member.user.username}).text
    assert member.user.username in console.get(f"/admin/accounts/project/{member.project_id}/change/").text


def test_a_nested_stack_is_shown_on_the_cloud_of_its_root(console, stacks):
    root = stacks.create(hot({"inner": resource("inner.yaml")}), {"inner.yaml": hot()})
    root.family.filter(pk=root.pk).update(cloud="production")
    assert ">production<" in console.get(f"/admin/stacks/stack/{root.children.get().pk}/change/").text


def test_a_retry_that_destroys_a_volume_asks_first_and_protection_stops_it(console, stacks):
    stack = stacks.update(stacks.create(hot({"disk": volume()})), hot(failing_after({})))
    assert "<code>disk</code>, OS::Cinder::Volume: <b>its data is lost" in act(console, "retry", stack).text
    disk = {"action": "protect", "_selected_action": stacks.resource(stack, "disk").pk}
    assert f"Protected in {stack}: disk." in console.post("/admin/stacks/resource/", disk, follow=True).text
    assert "disk is protected" in act(console, "retry", stack, confirmed="Retry").text
    assert f"Protected in {stack}: nothing." in act(console, "unprotect", stack).text
    assert stack.operations.count() == 2


@pytest.mark.parametrize("model", ["stack", "resource", "event", "operation"])
def test_search_finds_a_whole_state(console, failed, model):
    def states(text):
        found = console.get(f"/admin/stacks/{model}/", {"q": f"{failed.name} {text}"}).context["cl"]
        return {row.state for row in found.result_list}

    assert states("CREATE_FAILED") == {"CREATE_FAILED"}
    assert states("DELETE_FAILED") == set()


@pytest.mark.parametrize("model", ["stack", "resource"])
def test_a_nested_rows_page_leads_to_the_dashboard_and_retries_the_root(console, stacks, model):
    part = hot({"bad": resource("TestResource", fail=True)})
    root = stacks.create(hot({"part": resource("part.yaml")}), {"part.yaml": part})
    bad, first = stacks.resource(root, "part.bad"), root.operation_id
    row = bad.stack if model == "stack" else bad

    outsiders = console.get(f"/admin/stacks/{model}/{row.pk}/change/")
    assert ("Open in the dashboard" in outsiders.text, "you are not one" in outsiders.text) == (False, True)
    root.project.memberships.create(user=outsiders.wsgi_request.user)
    page = console.get(f"/admin/stacks/{model}/{row.pk}/change/").text
    link = re.search(r'href="([^"]+)" class="viewsitelink">Open in the dashboard', page)[1]
    assert console.get(link, follow=True).context["stack"] == root
    target = re.search(r'<form class="submit-row" method="post" action="([^"]+)"', page)[1]
    assert 'name="action" value="retry"' in page
    console.post(target, {"action": "retry", "_selected_action": row.pk})
    assert stacks.wait(root).operation_id != first


def test_a_stacks_page_offers_only_actions_that_apply_to_it(console, stacks):
    def buttons(stack):
        page = console.get(f"/admin/stacks/stack/{stack.pk}/change/").text
        return re.findall(r'<button class="button" name="action" value="(\w+)"', page)

    root = stacks.create(hot({"part": resource("part.yaml")}), {"part.yaml": hot()})
    nested = root.children.get()
    assert buttons(nested) == ["check_resources", "delete_stacks"]
    assert buttons(root) == ["check_resources", "protect", "delete_stacks"]
    act(console, "check_resources", nested)
    assert stacks.wait(root).state == "CHECK_COMPLETE"
    assert buttons(stacks.do("delete", root)) == []


def test_a_project_can_be_deleted_once_its_stacks_are(console, stacks, member):
    stack = stacks.create(hot({"part": resource("part.yaml")}), {"part.yaml": hot({"n": resource("None")})})
    url, projects = f"/admin/accounts/project/{member.project_id}/delete/", Project.objects
    assert "protected related objects" in console.post(url, {"post": "yes"}).text

    stacks.do("delete", stack)
    console.post(url, {"post": "yes"})
    assert not projects.filter(pk=member.project_id).exists()


def test_a_user_who_is_made_a_superuser_there_gets_the_default_project(console):
    user = User.objects.create_user(f"ann-{uuid4().hex[:8]}")
    form = {"username": user.username, "is_active": "on", "is_superuser": "on"}
    form |= {"date_joined_0": "2020-01-01", "date_joined_1": "00:00"}
    form |= {"memberships-TOTAL_FORMS": 0, "memberships-INITIAL_FORMS": 0}
    console.post(f"/admin/auth/user/{user.pk}/change/", form)
    assert list(user.memberships.values_list("project__name", "role")) == [("default", "admin")]
