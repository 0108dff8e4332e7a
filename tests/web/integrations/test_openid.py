import json
import re
import socket
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client
from msgspec.structs import replace

from orchweb.accounts.models import AuditEntry, Identity
from orchweb.config import OpenIdProvider
from tests.cli.support import browser
from tests.web.integrations.provider import CLIENT_ID, CLIENT_SECRET, providing
from tests.web.support import text_of

HOST = "127.0.0.1:8000"
"""Only a name in the test client's requests, for which the provider knows the callback."""


@pytest.fixture(scope="module")
def issuer(backend):
    with providing() as issuer:
        yield issuer


@pytest.fixture
def provider(issuer, settings):
    settings.OPENID_PROVIDER = OpenIdProvider(issuer, CLIENT_ID, CLIENT_SECRET, "Acme ID")
    return settings.OPENID_PROVIDER


@pytest.fixture
def visitor():
    return Client(headers={"Host": HOST})


def unique(word):
    return f"{word}-{uuid4().hex[:8]}"


def consent_at(page, subject, claims):
    """Sign in at the provider, and agree. Return the address that it sends the browser back to."""
    person = browser()
    asking = person.post(person.get(page).url, {"subject": subject, "claims": json.dumps(claims)})
    fields = dict(re.findall(r'name="(\w+)" value="([^"]*)"', asking.text))
    return person.post(asking.url, fields, allow_redirects=False).headers["Location"]


def answer_of_provider(visitor, subject, destination="", **claims):
    return consent_at(visitor.get("/oidc/", {"next": destination}).url, subject, claims)


def sign_in(visitor, subject, destination="", **claims):
    return visitor.get(answer_of_provider(visitor, subject, destination, **claims))


@pytest.mark.slow
def test_it_is_off_by_default_and_its_library_is_not_imported(backend, visitor):
    assert [visitor.get(path).status_code for path in ("/oidc/", "/oidc/callback/")] == [404, 404]
    assert "/oidc/" not in visitor.get("/sign-in/").text
    check = "import sys, django; django.setup(); import orchweb.urls; print('authlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"


def test_a_person_keeps_their_account_when_their_name_changes(provider, visitor):
    subject, name = unique("sub"), unique("ada")
    sign_in(visitor, subject, preferred_username=name, email="ada@example.org", email_verified=True)
    user = get_user(visitor)
    assert (user.username, user.email) == (name, "ada@example.org")
    assert (user.has_usable_password(), user.is_staff, user.memberships.exists()) == (False, False, False)
    assert 0 < visitor.session.get_expiry_age() <= 12 * 3_600
    assert AuditEntry.objects.get(username=name).subject == "at /oidc/callback/"

    visitor.logout()
    sign_in(visitor, subject, preferred_username=unique("lovelace"))
    assert get_user(visitor) == user


def test_no_name_or_email_leads_to_a_local_account(provider, visitor, join):
    local = join(email="boss@example.org").user
    claims = {"preferred_username": local.username.upper(), "email": local.email, "email_verified": True}
    sign_in(visitor, local.username, **claims)
    assert get_user(visitor).username == f"{local.username.upper()}-2"


def test_the_same_subject_of_another_issuer_is_someone_else(provider, visitor, member):
    Identity.objects.create(
        user=member.user, issuer="https://other.example", subject=(subject := unique("s"))
    )
    sign_in(visitor, subject)
    assert get_user(visitor).is_authenticated
    assert get_user(visitor) != member.user


def test_an_identity_that_was_given_to_an_account_signs_in_to_it(provider, visitor, member):
    Identity.objects.create(user=member.user, issuer=provider.issuer, subject=(subject := unique("s")))
    sign_in(visitor, subject)
    assert get_user(visitor) == member.user


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"preferred_username": "guest:Zoë <b>\0"}, "guest-Zoe-b"),
        ({"email": "sure@example.org", "email_verified": True, "name": "Sure"}, "sure@example.org"),
        ({"email": "unsure@example.org", "email_verified": False, "name": "Un Sure"}, "Un-Sure"),
        ({"preferred_username": ["list"], "name": "李"}, "user"),
        ({"preferred_username": "x" * 300}, "x" * 140),
    ],
)
def test_a_new_user_s_name_is_a_valid_one(provider, visitor, claims, name):
    sign_in(visitor, unique("sub"), **claims)
    user = get_user(visitor)
    user.full_clean()
    assert re.sub(r"-\d+$", "", user.username) == name
    assert "unsure" not in user.email


def test_a_deactivated_user_stays_out(provider, visitor):
    sign_in(visitor, subject := unique("sub"), preferred_username=(name := unique("gone")))
    User.objects.filter(username=name).update(is_active=False)
    assert visitor.get("/").url.startswith("/sign-in/")

    answer = sign_in(visitor, subject)
    assert answer.status_code == 403
    assert f"The account {name} is disabled" in text_of(answer)
    assert not get_user(visitor).is_authenticated
    assert AuditEntry.objects.filter(username=name).first().deed == "failed-sign-in"


def test_such_a_user_cannot_choose_a_password(provider, visitor):
    sign_in(visitor, unique("sub"), name=unique("name"))
    assert "have no password here" in text_of(visitor.get("/password/"))
    answer = visitor.post("/password/", dict.fromkeys(("new_password1", "new_password2"), "correct horse 47"))
    assert (answer.status_code, get_user(visitor).has_usable_password()) == (403, False)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/tokens/?a=1&b=%2F", "/tokens/?a=1&b=%2F"), ("//elsewhere.invalid/", "/"), ("javascript:1", "/")],
)
def test_it_leads_on_to_the_page_that_was_wanted_if_that_is_ours(provider, visitor, wanted, reached):
    callback = answer_of_provider(visitor, unique("sub"), wanted, name=unique("name"))
    assert visitor.get(callback).url == reached
    assert visitor.get(callback).url == reached  # a reload


def test_each_of_two_tabs_keeps_its_own_page(provider, visitor):
    subject, name = unique("sub"), unique("name")
    callbacks = [answer_of_provider(visitor, subject, path, name=name) for path in ("/tokens/", "/clouds/")]
    assert [visitor.get(callback).url for callback in callbacks] == ["/tokens/", "/clouds/"]


def test_an_answer_counts_only_in_the_browser_that_asked(provider, visitor):
    stranger = Client(headers={"Host": HOST})
    answer = stranger.get(answer_of_provider(visitor, unique("sub")))
    assert answer.status_code == 400
    assert "begun in another browser" in text_of(answer)
    assert not get_user(stranger).is_authenticated


def test_a_refusal_is_quoted_only_for_a_sign_in_that_was_begun_here(provider, visitor):
    asked = parse_qs(urlsplit(visitor.get("/oidc/").url).query)
    assert asked["code_challenge_method"] == ["S256"]
    refusal = {"error": "access_denied", "error_description": "Not in <b>staff</b>"}
    ours, forged = (
        visitor.get("/oidc/callback/", refusal | {"state": state}) for state in (asked["state"], "x")
    )
    assert "Acme ID refused the sign-in. It said: Not in <b>staff</b>" in text_of(ours)
    assert (forged.status_code, "staff" in forged.text) == (403, False)


def test_a_token_that_was_made_for_another_sign_in_is_refused(provider, visitor, caplog):
    page = visitor.get("/oidc/").url.replace("nonce=", "nonce=other")
    answer = visitor.get(consent_at(page, "x", {}))
    assert "an answer that orchweb cannot accept" in text_of(answer)
    assert "nonce" in caplog.text
    assert not get_user(visitor).is_authenticated


def test_a_wrong_client_secret_is_explained_in_the_log(provider, visitor, settings, caplog):
    settings.OPENID_PROVIDER = replace(provider, client_secret="planted")
    assert "The server's log tells its operator why" in text_of(sign_in(visitor, unique("sub")))
    assert "invalid_client" in caplog.text
    assert "planted" not in caplog.text


@pytest.mark.parametrize(("suffix", "logged"), [("/", "does not match"), ("/nowhere", "404")])
def test_a_wrong_issuer_is_explained_in_the_log(provider, visitor, settings, caplog, suffix, logged):
    settings.OPENID_PROVIDER = replace(provider, issuer=provider.issuer + suffix)
    assert "The server's log tells its operator why" in text_of(visitor.get("/oidc/"))
    assert logged in caplog.text


@pytest.mark.parametrize("hangs", [False, True])
def test_a_provider_that_is_down_gives_a_page_with_ways_on(provider, visitor, settings, monkeypatch, hangs):
    callback = answer_of_provider(visitor, unique("sub"), "/tokens/")
    monkeypatch.setattr("orchweb.accounts.openid.TIMEOUT_SECONDS", 0.1)
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        if hangs:
            down.listen()
        settings.OPENID_PROVIDER = replace(provider, issuer=f"http://127.0.0.1:{down.getsockname()[1]}")
        for answer in (visitor.get("/oidc/?next=/tokens/"), visitor.get(callback)):
            assert answer.status_code == 502
            assert "Acme ID is not answering" in text_of(answer)
            assert 'href="/sign-in/?next=/tokens/"' in answer.text
