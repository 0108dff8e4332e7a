"""Walks the forms of the pages, and sends each twice. A new form is held to this without being named."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from html.parser import HTMLParser

import pytest
from django.contrib.auth.models import User
from django.contrib.messages import ERROR, get_messages
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from orchweb.accounts.models import Role, Token
from orchweb.inspections.models import Copy
from orchweb.stacks import operations
from orchweb.stacks.models import CloudAccount, Stack
from orchweb.web import repeats
from orchweb.web.models import Submission
from tests.support import Stacks, blueprint, hot, resource, stored_bytes
from tests.web.editing.support import Tab
from tests.web.support import client_of, text_of, url_of

FAILING = hot({"bad": resource("TestResource", fail=True)})
BOOKKEEPING = ("web_submission", "web_savedform", "django_session")
TYPED = {
    "name": "typed",
    "days": "7",
    "role": "reader",
    "address": "bad",
    "template": hot(),
    **dict.fromkeys(("new_password1", "new_password2"), "correct horse battery"),
}


class Buttons(HTMLParser):
    """For each button of a page's own that posts: the address, and the hidden fields with the button's."""

    def __init__(self, client, url):
        super().__init__()
        self.url, self.form, self.found = url, None, []
        self.feed(client.get(url).text.partition("<main")[2])

    def handle_starttag(self, tag, attrs):
        said = dict(attrs)
        if tag == "form":
            self.form, self.fields = said if said.get("method") == "post" else None, {}
        elif self.form and said.get("type") == "hidden":
            self.fields[said["name"]] = said.get("value", "")
        elif self.form and tag == "button" and said.get("type") != "button":
            own = {said["name"]: said.get("value", "")} if "name" in said else {}
            self.found.append(
                (said.get("formaction") or self.form.get("action") or self.url, self.fields | own)
            )


def send(client, url, fields):
    """The answer, and each (verb, table) that it wrote."""
    with CaptureQueriesContext(connection) as queries:
        response = client.post(url, fields)
    writes = (re.match(r'(INSERT|UPDATE|DELETE)[A-Z ]* "(\w+)"', query["sql"]) for query in queries)
    return response, {write.groups() for write in writes if write and write[2] not in BOOKKEEPING}


def said(response):
    return [str(message) for message in get_messages(response.wsgi_request)]


@pytest.fixture
def admin(join):
    return join(role=Role.ADMIN)


@pytest.fixture
def pages(admin, join):
    stacks, other = Stacks(admin), join(admin.project)
    CloudAccount.objects.create(project=admin.project, name="far", credentials={})
    token, _ = Token.objects.issue(admin, "old", timedelta(days=1))

    webhook = admin.project.webhooks.create(name="chat", url="https://not-allowed.invalid/")

    def copy():
        stack = stacks.create(hot())
        Stack.objects.filter(pk=stack.pk).update(origin="heat.example.org")
        Copy.objects.create(stack=stack, read_at=timezone.now())
        return stack

    def draft(route):
        stack = stacks.create(hot(), {"notes.txt": "old"})
        Tab(client_of(admin), stack, "notes.txt").type("new")
        return url_of(stack, route)

    def console():
        User.objects.filter(pk=admin.user_id).update(is_staff=True, is_superuser=True)
        return f"/admin/stacks/stack/{stacks.create(FAILING).pk}/change/"

    return {
        "editor": lambda: draft("edit/?file=notes.txt"),
        "preview": lambda: draft("edit/preview/"),
        "console": console,
        "webhook": lambda: f"/webhooks/{webhook.pk}/",
        "list": lambda: "/",
        "new": lambda: "/stacks/new/",
        "tokens": lambda: "/tokens/",
        "members": lambda: "/members/",
        "clouds": lambda: "/clouds/",
        "password": lambda: "/password/",
        "stack": lambda: url_of(stacks.create(hot())),
        "protection": lambda: url_of(stacks.create(FAILING), "protection/"),
        "retry?": lambda: url_of(stacks.create(FAILING), "retry/"),
        "delete?": lambda: url_of(stacks.create(FAILING), "delete/"),
        "forget?": lambda: url_of(copy(), "forget/"),
        "revoke?": lambda: f"/tokens/{token.pk}/revoke/",
        "member?": lambda: f"/members/{other.pk}/remove/",
        "webhook?": lambda: f"/webhooks/{webhook.pk}/remove/",
        "cloud?": lambda: "/clouds/far/remove/",
    }


@pytest.mark.parametrize(
    "page",
    [
        *("list", "new", "tokens", "members", "clouds", "password", "stack", "protection"),
        *("editor", "preview", "console", "webhook"),
        *("retry?", "delete?", "forget?", "revoke?", "member?", "webhook?", "cloud?"),
    ],
)
def test_a_form_acts_once_and_only_a_question_leads_to_a_loss(admin, pages, page, monkeypatch):
    monkeypatch.setattr("orchweb.examples.Example.blueprint", lambda _: blueprint(hot()))
    client, acted = client_of(admin), False
    for url, hidden in Buttons(client, pages[page]()).found:
        first, wrote = send(client, url, TYPED | hidden)
        if first.status_code >= 400 or ERROR in [note.level for note in get_messages(first.wsgi_request)]:
            client.get("/")
            continue
        second, wrote_again = send(client, url, TYPED | hidden)
        assert wrote_again == set(), url
        if first.status_code == 302:
            assert (second.url, said(second)) == (first.url, said(first))
        assert page.endswith("?") or "DELETE" not in dict(wrote) or page in ("password", "editor", "preview")
        acted |= bool(wrote)
        client.get("/")  # which shows the messages
    assert acted


def test_a_second_click_waits_for_the_answer_to_the_first(admin, monkeypatch):
    url, fields = Buttons(client_of(admin), "/stacks/new/").found[-1]
    began, waiting, create = threading.Event(), threading.Event(), operations.create

    def slow_create(*arguments):
        began.set()
        assert waiting.wait(60)
        return create(*arguments)

    def click(client):
        try:
            return client.post(url, TYPED | fields).url
        finally:
            connection.close()

    monkeypatch.setattr(operations, "create", slow_create)
    monkeypatch.setattr(repeats, "sleep", lambda _: waiting.set())
    with ThreadPoolExecutor() as pool:
        first = pool.submit(click, client_of(admin))
        assert began.wait(60)
        second = pool.submit(click, client_of(admin))
    assert first.result() == second.result() == url_of(admin.project.stacks.get())


def test_a_form_that_is_shown_again_or_changed_acts_again(admin):
    client = client_of(admin)
    [(url, fields)], [(_, again)] = Buttons(client, "/tokens/").found, Buttons(client, "/tokens/").found
    for sent in (fields, again, fields | {"name": "other"}):
        client.post(url, TYPED | sent)
    assert admin.tokens.count() == 3


def test_a_secret_that_the_admin_console_shows_once_is_not_kept_for_a_repeat(join):
    owner = join(is_staff=True, is_superuser=True)
    client, url = client_of(owner), "/admin/accounts/token/add/"
    fields = {"membership": owner.pk, "name": "ci", "expires_at_0": "2100-01-01", "expires_at_1": "00:00"}
    fields["csrfmiddlewaretoken"] = str(client.get(url).context["csrf_token"])

    secret = re.search(r"ow_[\w-]+", text_of(client.post(url, fields, follow=True)))[0]
    again = text_of(client.post(url, fields, follow=True))

    assert secret.encode() not in stored_bytes()
    assert (secret in again, "shown once" in again, owner.tokens.count()) == (False, True, 1)


def test_a_refused_form_can_be_sent_again_once_the_obstacle_is_gone(admin):
    client, stacks = client_of(admin), Stacks(admin)
    stack = stacks.create(FAILING)
    [(url, fields)] = Buttons(client, url_of(stack, "delete/")).found
    operations.protect(admin, stack, ())
    assert "protected" in text_of(client.post(url, fields, follow=True))
    operations.unprotect(admin, stack, ())
    client.post(url, fields)
    assert stacks.wait(stack).state == "DELETE_COMPLETE"


def test_a_delete_from_a_second_tab_says_that_it_is_done(admin):
    client, stacks = client_of(admin), Stacks(admin)
    stack = stacks.create(FAILING)
    [(url, fields)] = Buttons(client, url_of(stack, "delete/")).found
    stacks.do("delete", stack)
    assert "has been deleted already" in text_of(client.post(url, fields, follow=True))


def test_a_role_saved_on_an_old_page_does_not_bring_back_someone_who_was_removed(admin, join):
    client, other = client_of(admin), join(admin.project)
    buttons = Buttons(client, "/members/").found
    url, fields = next(button for button in buttons if button[1].get("username") == other.user.username)
    other.delete()
    assert "has been removed meanwhile" in text_of(client.post(url, TYPED | fields))
    assert list(admin.project.memberships.all()) == [admin]


def test_a_submission_that_was_cut_off_is_waited_for_and_later_sent_anew(admin, monkeypatch):
    client = client_of(admin)
    [(url, fields)] = Buttons(client, "/tokens/").found
    key = client.post(url, TYPED | fields).wsgi_request.META["orchweb.submission"].key
    Submission.objects.filter(key=key).update(location="")
    monkeypatch.setattr(repeats, "WAIT_SECONDS", 0.2)
    assert "still being worked on" in text_of(client.post(url, TYPED | fields, follow=True))
    assert admin.tokens.count() == 1
    Submission.objects.filter(key=key).update(sent_at=timezone.now() - repeats.ABANDONED_AFTER)
    monkeypatch.undo()
    client.post(url, TYPED | fields)
    assert admin.tokens.count() == 2
