import pytest
from django.test import Client

from orchweb.accounts import sign_ins
from orchweb.accounts.models import Role
from tests.web.support import client_of

OLD, NEW = "made-up-heron-waltz", "made-up-otter-polka"
TYPED = {"new_password1": NEW, "new_password2": NEW}


@pytest.fixture
def reader(join):
    reader = join(role=Role.READER)
    reader.user.set_password(OLD)
    reader.user.save()
    return reader


def has_password(member, password):
    member.user.refresh_from_db()
    return member.user.check_password(password)


def test_a_new_password_ends_the_other_sessions_and_not_this_one(reader):
    here, elsewhere = client_of(reader), client_of(reader)
    assert here.post("/password/", TYPED | {"old_password": OLD}).status_code == 302
    assert has_password(reader, NEW)
    assert here.get("/").status_code == 200
    assert elsewhere.get("/").url.startswith("/sign-in/")


def test_guessing_the_old_password_is_throttled(reader, monkeypatch):
    monkeypatch.setattr(sign_ins, "TRIES", 2)
    client = client_of(reader)
    tries = [
        client.post("/password/", TYPED | {"old_password": old}, REMOTE_ADDR="127.0.9.1")
        for old in ("a", "b", OLD)
    ]
    assert [answer.status_code for answer in tries] == [400, 400, 429]
    assert has_password(reader, OLD)


def test_someone_with_no_password_chooses_one(member):
    member.user.set_unusable_password()
    member.user.save()
    client_of(member).post("/password/", TYPED)
    assert has_password(member, NEW)


@pytest.mark.parametrize(("referer", "landing"), [("http://testserver/tokens/", "/tokens/"), ("", "/")])
def test_signing_in_after_a_post_leads_to_the_page_that_sent_it(reader, referer, landing):
    client = Client(headers={"Referer": referer, "Sec-Fetch-Mode": "navigate"})
    form = client.post("/tokens/1/revoke/", follow=True)
    assert "nothing was done" in form.text
    typed = {"username": reader.user.username, "password": OLD, "next": form.context["next"]}
    assert client.post("/sign-in/", typed, follow=True).request["PATH_INFO"] == landing


def test_adding_someone_who_is_there_leaves_their_role(reader, join):
    added = {"username": reader.user.username, "role": "admin", "is_new": "true"}
    assert (
        "is here already, as reader"
        in client_of(join(reader.project, Role.ADMIN)).post("/members/", added).text
    )
    reader.refresh_from_db()
    assert reader.role == Role.READER
