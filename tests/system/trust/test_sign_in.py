"""The throttle, at every door. Each test comes from addresses of its own."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import IPv6Address
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F
from django.test import Client

from orchweb.accounts import sign_ins
from orchweb.accounts.models import AuditEntry, SignInLink
from orchweb.accounts.sign_ins import TRIES, WINDOW
from tests.cli.support import Site, browser
from tests.support import new_member

PASSWORD = "correct horse"


def somewhere():
    return str(IPv6Address(0xFD << 120 | uuid4().int >> 8))


def at_dashboard(client, name, password):
    return client.post("/sign-in/", {"username": name, "password": password})


def at_console(client, name, password):
    return client.post("/admin/login/", {"username": name, "password": password})


def at_keystone(client, name, password):
    identity = {"methods": ["password"], "password": {"user": {"name": name, "password": password}}}
    return client.post("/identity/v3/auth/tokens", {"auth": {"identity": identity}}, "application/json")


DOORS = [at_dashboard, at_console, at_keystone]


def attempt(address, name, password, door=at_keystone, **headers):
    status = door(Client(REMOTE_ADDR=address, headers=headers), name, password).status_code
    return {201: "in", 302: "in", 200: "wrong", 401: "wrong", 429: "throttled"}[status]


@pytest.fixture
def name(backend):
    return new_member(role="admin", password=PASSWORD, is_staff=True).user.username


@pytest.mark.parametrize("door", DOORS)
def test_after_too_many_failures_at_one_door_the_right_password_opens_none(name, door):
    here = somewhere()
    assert [attempt(here, name, "guess", door) for _ in range(TRIES + 1)] == ["wrong"] * TRIES + ["throttled"]
    for other in DOORS:
        response = other(Client(REMOTE_ADDR=here), name, PASSWORD)
        assert (response.status_code, "Try again in 15 minutes" in response.text) == (429, True)
        assert 0 < int(response["Retry-After"]) <= WINDOW.seconds
    assert attempt(somewhere(), name, PASSWORD, door) == "in"

    AuditEntry.objects.filter(username=name).update(time=F("time") - WINDOW - timedelta(seconds=1))
    assert attempt(here, name, PASSWORD, door) == "in"


def test_a_success_forgives_the_slips_before_it(name):
    here = somewhere()
    for _ in range(2):
        assert {attempt(here, name, "slip") for _ in range(TRIES - 1)} == {"wrong"}
        assert attempt(here, name, PASSWORD) == "in"


def test_a_name_that_is_no_users_is_throttled_alike_and_is_not_kept(backend):
    here, typed = somewhere(), f"my-password-{uuid4().hex}"
    assert [attempt(here, typed, "x") for _ in range(TRIES + 1)] == ["wrong"] * TRIES + ["throttled"]
    assert typed not in str(list(AuditEntry.objects.values()[:100]))


def test_neither_a_header_nor_a_neighbouring_address_buys_more_tries(name):
    here = IPv6Address(somewhere())
    tries = [
        attempt(str(here + n), name, "x", **{"X-Forwarded-For": f"10.0.0.{n}"}) for n in range(TRIES + 1)
    ]
    assert tries[-1] == "throttled"


def test_many_names_from_one_address_and_one_name_from_many_are_throttled(name, monkeypatch):
    monkeypatch.setattr(sign_ins, "TRIES_IN_ALL", 3)
    here = somewhere()
    assert [attempt(here, uuid4().hex, "x") for _ in range(4)] == ["wrong"] * 3 + ["throttled"]
    assert [attempt(somewhere(), name, "x") for _ in range(4)] == ["wrong"] * 3 + ["throttled"]


def test_guesses_at_once_on_separate_connections_share_one_count(name):
    here, threads = somewhere(), 4

    def guess(_):
        try:
            return attempt(here, name, "x")
        finally:
            connection.close()

    with ThreadPoolExecutor(threads) as pool:
        outcomes = list(pool.map(guess, range(2 * TRIES)))
    assert TRIES <= outcomes.count("wrong") < TRIES + threads


def test_guessing_links_is_throttled_and_a_true_one_is_not_used_up_by_that(member):
    client, link = Client(REMOTE_ADDR=somewhere()), f"/sign-in/{SignInLink.objects.issue(member.user)}"
    assert {client.get(f"/sign-in/guess-{n}").url for n in range(TRIES)} == {"/sign-in/"}
    assert client.get(link).status_code == 429
    assert Client(REMOTE_ADDR=somewhere()).get(link).url == "/"


def test_sign_ins_are_recorded_without_their_secrets(name):
    client = Client(REMOTE_ADDR="127.0.0.77")
    at_dashboard(client, name, "guess")
    at_keystone(client, name, PASSWORD)
    user = User.objects.get(username=name)
    client.get(f"/sign-in/{SignInLink.objects.issue(user)}")
    client.post("/sign-out/")
    assert list(
        AuditEntry.objects.filter(username=name).reverse().values_list("deed", "subject", "address")
    ) == [
        ("failed-sign-in", "at /sign-in/", "127.0.0.77"),
        ("signed-in", "at /identity/v3/auth/tokens", "127.0.0.77"),
        ("signed-in", "at /sign-in/<str:secret>", "127.0.0.77"),
        ("signed-out", "at /sign-out/", "127.0.0.77"),
    ]


def test_behind_a_proxy_each_client_has_a_count_that_another_process_sees(tmp_path):
    site = Site(tmp_path, ORCHWEB_TRUSTED_PROXY="127.0.0.1")

    def guess(forwarded):
        headers = {"X-Forwarded-For": forwarded}
        return browser().get(f"{site.url}/sign-in/guess", headers=headers, allow_redirects=False).status_code

    with site.serving():
        # The proxy adds the last address. Those before it are the client's own words.
        assert {guess(f"10.0.0.{n}, 192.0.2.1") for n in range(TRIES)} == {302}
    with site.serving():
        assert (guess("192.0.2.1"), guess("192.0.2.2")) == (429, 302)
