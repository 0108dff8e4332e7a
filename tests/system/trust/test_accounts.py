"""Tokens and members in the browser, and the record of who did what."""

import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from orchweb.accounts.models import AuditEntry, Role, Token
from tests.api.support import Api
from tests.support import hot, new_member, resource
from tests.web.support import client_of, text_of


@pytest.fixture
def admin(join):
    return join(role=Role.ADMIN)


def status_with(secret, member):
    return Client(headers={"X-Auth-Token": secret}).get(f"/v1/{member.project_id}/stacks").status_code


def trail(member):
    return [(entry.username, entry.deed, entry.subject) for entry in member.project.audit_entries.reverse()]


def test_a_token_is_shown_once_stored_hashed_and_revoked_in_the_browser(member):
    client = client_of(member)
    made = client.post("/tokens/", {"name": "<b>ci</b>", "days": 7})
    (secret,) = re.findall(r"OS_TOKEN=([\w-]+)", made.text)
    token = member.tokens.get()
    assert "<b>ci</b>" in text_of(made)
    assert secret not in f"{client.get('/tokens/').text} {member.tokens.values()} {made.cookies}"
    assert token.expires_at - token.created_at == pytest.approx(timedelta(days=7), abs=timedelta(minutes=1))
    assert status_with(secret, member) == 200

    assert "Revoked" in client.post(f"/tokens/{token.pk}/revoke/", follow=True).text
    assert status_with(secret, member) == 401
    name = member.user.username
    assert trail(member) == [
        (name, deed, f"<b>ci</b>, of {name}") for deed in ("made-token", "revoked-token")
    ]


@pytest.mark.parametrize("form", [{"days": 7}, {"name": "x", "days": 9999}, {"name": "a\0", "days": 7}])
def test_a_token_needs_a_name_and_an_offered_lifetime(member, form):
    assert client_of(member).post("/tokens/", form).status_code == 400
    assert not member.tokens.exists()


def test_a_token_ends_with_its_time_and_with_its_user(member):
    old, fresh = (Token.objects.issue(member, name)[1] for name in ("old", "fresh"))
    member.tokens.filter(name="old").update(expires_at=timezone.now())
    assert (status_with(old, member), status_with(fresh, member)) == (401, 200)
    member.user.is_active = False
    member.user.save()
    assert status_with(fresh, member) == 401


def test_checking_a_token_is_one_query_and_no_write(member):
    api = Api(member)
    with CaptureQueriesContext(connection) as queries:
        api.get("/template_versions")
    assert [query["sql"].split()[0] for query in queries] == ["SELECT"]


def test_an_admin_sees_and_revokes_everyones_tokens(admin, join):
    token, _ = Token.objects.issue(join(admin.project), "nightly")
    assert "nightly" not in client_of(join(admin.project)).get("/tokens/").text
    assert "nightly" in client_of(admin).get("/tokens/").text
    client_of(admin).post(f"/tokens/{token.pk}/revoke/")
    assert not Token.objects.filter(pk=token.pk).exists()


def test_an_admin_adds_promotes_and_removes_a_member(admin, join):
    client, guest = client_of(admin), join().user
    client.post("/members/", {"username": guest.username, "role": "reader"})
    api = Api(guest.memberships.get(project=admin.project))
    api.refused("POST", "/software_configs", {}, expect=403)
    client.post("/members/", {"username": guest.username, "role": "member"})
    config = api.call("POST", "/software_configs", {})["software_config"]
    page = client.post(f"/members/{api.member.pk}/remove/", follow=True)
    api.refused("GET", "/stacks", expect=401)

    assert f"{admin.user} removed a member" in text_of(page)
    assert trail(admin) == [
        (admin.user.username, "gave-role", f"reader to {guest}"),
        (admin.user.username, "gave-role", f"member to {guest}"),
        (guest.username, "changed-software", f"create software config {config['id']}"),
        (admin.user.username, "removed-member", guest.username),
    ]


def test_a_project_keeps_an_admin_and_takes_no_unknown_user(admin):
    client = client_of(admin)
    assert "no user nobody" in client.post("/members/", {"username": "nobody", "role": "admin"}).text
    assert "needs an admin" in client.post("/members/", {"username": admin.user, "role": "member"}).text
    assert "needs an admin" in client.post(f"/members/{admin.pk}/remove/", follow=True).text
    assert (admin.project.memberships.get().role, trail(admin)) == ("admin", [])


def test_operations_signals_and_reveals_are_recorded(member):
    api = Api(member)
    stack = api.create(hot({"handle": resource("WaitConditionHandle")}, {"one": 1}))
    api.call("POST", f"{stack}/resources/handle/signal", {})
    api.get(f"{api.wait(stack)}/provenance?path=outputs.one&reveal=true")
    client_of(member).get(f"/stacks/{stack.rpartition('/')[2]}/?reveal")
    api.change("DELETE", stack, expect=204)
    deeds = ["changed-stack", "signalled", "revealed", "revealed", "changed-stack"]
    assert [entry[:2] for entry in trail(member)] == [(member.user.username, deed) for deed in deeds]


def test_the_console_shows_the_trail_adds_to_it_and_cannot_change_it(member):
    root = new_member(role="admin", is_staff=True, is_superuser=True)
    console, (token, _) = client_of(root), Token.objects.issue(member, "leaked")
    console.post(f"/admin/accounts/token/{token.pk}/delete/", {"post": "yes"})
    inline = {"TOTAL_FORMS": 1, "INITIAL_FORMS": 1, "0-id": member.pk, "0-user": member.user_id}
    form = {f"memberships-{key}": value for key, value in (inline | {"0-role": "admin"}).items()}
    console.post(f"/admin/accounts/project/{member.project_id}/change/", form | {"name": member.project.name})
    assert trail(member) == [
        (root.user.username, "revoked-token", f"leaked, of {member.user}"),
        (root.user.username, "gave-role", f"admin to {member.user}"),
    ]

    entry = AuditEntry.objects.filter(project=member.project)[0]
    assert entry.subject in console.get("/admin/accounts/auditentry/", {"q": member.user.username}).text
    for action in ("add", f"{entry.pk}/change", f"{entry.pk}/delete"):
        assert console.post(f"/admin/accounts/auditentry/{action}/", {"post": "yes"}).status_code == 403

    client_of(new_member(role="admin", is_staff=True, is_superuser=True)).post(
        f"/admin/auth/user/{root.user_id}/delete/", {"post": "yes"}
    )
    assert not type(root).objects.filter(pk=root.pk).exists()
    assert len(trail(member)) == 2
