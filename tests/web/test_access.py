import re
from uuid import uuid4

import pytest
from django.test import Client

from orchweb.accounts.models import Membership, Role, SignInLink
from orchweb.stacks.models import Stack
from orchweb.web.urls import urlpatterns
from orchweb.web.views import listing
from tests.support import Stacks, hot
from tests.web.support import client_of, text_of, url_of

READS = ["", "graph.svg", "graph.dot"]
WRITES = ["retry/", "cancel/", "delete/"]


@pytest.mark.parametrize(
    "route",
    [pattern for pattern in urlpatterns if not pattern.name.startswith("sign-")],
    ids=lambda pattern: pattern.name,
)
def test_nothing_works_signed_out(backend, route):
    path = "/" + re.sub(
        r"<(\w+):\w+>", lambda part: str(uuid4()) if part[1] == "uuid" else "1", str(route.pattern)
    )
    visitor = Client(headers={"Accept": "text/html"})
    for response in (visitor.get(path), visitor.post(path)):
        assert response.status_code == 302
        assert response.url.startswith("/sign-in/?next=")


def test_a_sign_in_after_a_post_never_ends_on_an_address_that_only_takes_posts(member, client, stacks):
    """A connection's test is shown at its button's address, so that is where the next post comes from."""
    sent_from = {"Referer": "/clouds/local/", "Sec-Fetch-Mode": "navigate"}
    assert Client().post("/clouds/local/", headers=sent_from).url == "/sign-in/?next=/clouds/local/"
    stack = stacks.create(hot())
    ends = {"/clouds/local/": "/clouds/", url_of(stack, "check/"): url_of(stack), "/sign-out/": "/"}
    assert {address: client.get(address, headers=sent_from).url for address in ends} == ends
    assert {client.get(address).status_code for address in list(ends)[1:]} == {405}


def test_signing_out_in_a_second_tab_is_no_failure(backend):
    response = Client().post("/sign-out/", headers={"Sec-Fetch-Mode": "navigate"}, follow=True)
    assert response.redirect_chain == [("/sign-in/", 302)]
    assert "nothing was done" not in response.text


def test_a_link_signs_in_once(member):
    link = f"/sign-in/{SignInLink.objects.issue(member.user)}"
    assert "Try an example" in text_of(Client().get(link, follow=True))
    assert "has been used already" in text_of(Client().get(link, follow=True))


def test_a_preview_of_a_link_does_not_use_it_up(member):
    link = f"/sign-in/{SignInLink.objects.issue(member.user)}"
    Client().head(link)
    assert Client().get(link).url == "/"


def test_a_password_signs_in_and_leads_only_to_this_site(member):
    member.user.set_password("correct horse")
    member.user.save()
    client, form = Client(), {"username": member.user.username, "next": "//elsewhere.invalid/"}
    assert "correct username and password" in text_of(client.post("/sign-in/", form | {"password": "wrong"}))
    assert client.post("/sign-in/", form | {"password": "correct horse"}).url == "/"
    assert client.get("/").status_code == 200
    client.post("/sign-out/")
    assert client.get("/").status_code == 302


def test_a_user_in_no_project_is_told_so(member, client):
    member.delete()
    response = client.get("/")
    assert "You are not in a project" in text_of(response)
    targets = re.findall(r'<(?:a|form) [^>]*(?:href|action)="([^"]*)"', response.text)
    assert targets == ["/", "/password/", "/sign-out/"]


def test_an_unknown_host_is_told_which_setting_would_allow_it(client):
    response = client.get("/", headers={"Host": "other.invalid"})
    assert response.status_code == 400
    assert "ORCHWEB_ALLOWED_HOSTS" in response.text
    assert "Back to the stacks" not in response.text


def test_a_fault_of_the_server_gets_a_page(member, monkeypatch):
    monkeypatch.setattr(listing, "FILTERS", None)
    response = client_of(member, raise_request_exception=False).get("/")
    assert (response.status_code, "The fault is not yours" in response.text) == (500, True)


def test_a_user_switches_between_projects(member, client, join):
    theirs, foreign = join(), join()
    Membership.objects.create(user=member.user, project=theirs.project)
    stack = Stacks(theirs).create(hot())
    assert stack.name in client.post("/project/", {"project": theirs.project_id}, follow=True).text
    assert stack.name not in client.post("/project/", {"project": member.project_id}, follow=True).text
    assert client.post("/project/", {"project": foreign.project_id}).status_code == 404
    assert client.get(url_of(stack)).status_code == 200
    assert stack.name in client.get("/").text


def test_another_projects_stack_is_not_found(stacks, join):
    stack, outsider = stacks.create(hot()), client_of(join())
    assert {outsider.get(url_of(stack, route)).status_code for route in READS} == {404}
    assert {outsider.post(url_of(stack, route)).status_code for route in WRITES} == {404}
    assert stack.name not in outsider.get("/").text


def test_a_reader_sees_everything_and_changes_nothing(failed, join):
    reader = client_of(join(failed.project, Role.READER))
    assert {reader.get(url_of(failed, route)).status_code for route in READS} == {200}
    paths = [*(url_of(failed, route) for route in WRITES), "/stacks/new/", "/examples/monitoring/"]
    assert {reader.post(path).status_code for path in paths} == {403}
    assert "Retry" not in text_of(reader.get(url_of(failed)))
    assert Stack.objects.filter(project=failed.project).roots().get().state == "CREATE_FAILED"


def test_the_dropzones_script_comes_only_with_a_dropzone(member, client, join):
    reader = client_of(join(member.project, Role.READER))
    pages = [visitor.get("/inspect/").text for visitor in (client, reader)]
    assert [('class="dropzone"' in page, "saved-form.js" in page) for page in pages] == [
        (True, True),
        (False, False),
    ]


def test_a_form_from_another_site_is_refused(member, stacks):
    response = client_of(member, enforce_csrf_checks=True).post(url_of(stacks.create(hot()), "delete/"))
    assert (response.status_code, "Nothing was changed" in response.text) == (403, True)


def test_pages_allow_no_inline_script_and_are_not_cached(client):
    response = client.get("/")
    assert response["Content-Security-Policy"].startswith("default-src 'self';")
    assert "no-store" in response["Cache-Control"]


def test_a_page_that_is_not_found_has_the_policy_too(client):
    assert "default-src 'self'" in client.get("/nowhere/")["Content-Security-Policy"]
