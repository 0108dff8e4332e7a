"""Walks the forms of the pages, and sends each twice. A route that takes a post has to be among them."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from html.parser import HTMLParser
from urllib.parse import urlsplit
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.contrib.messages import ERROR, get_messages
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve, reverse
from django.utils import timezone

from orchweb.accounts.models import Role, Token
from orchweb.inspections.models import Copy
from orchweb.stacks import operations
from orchweb.stacks.clouds import local_cloud
from orchweb.stacks.drift import schedule
from orchweb.stacks.models import CloudAccount, HeatOwner, Stack
from orchweb.web import repeats
from orchweb.web.models import Submission
from orchweb.web.urls import urlpatterns
from tests.cloud import kinds
from tests.heat.conftest import heat_project  # noqa: F401
from tests.heat.takeover.conftest import heat  # noqa: F401
from tests.heat.takeover.test_pages import FIELDS, answered
from tests.inspections.support import watching
from tests.support import Stacks, blueprint, eventually, hot, resource, stored_bytes
from tests.web.editing.support import Tab
from tests.web.support import client_of, text_of, url_of
from tests.webhooks.support import remove_webhooks

FAILING = hot({"bad": resource("TestResource", fail=True)})
NETWORK = resource("OS::Neutron::Net", name="ours")
BOOKKEEPING = ("web_submission", "web_savedform", "django_session")
TYPED = {
    "name": "typed",
    "days": "7",
    "role": "reader",
    "address": "bad",
    "minutes": "10080",
    "url": "https://never-called.invalid/",
    "template": hot(),
    **dict.fromkeys(("new_password1", "new_password2"), "correct horse battery"),
}
IN_PLACE = {"X-Live": "1", "X-Submitted": "1", "Sec-Fetch-Mode": "cors"}
"""The headers with which `js/sending.js` sends a form."""

PAGES = {
    "list": {"launch-example"},
    "new": {"new-stack"},
    "tokens": {"tokens"},
    "members": {"members"},
    "password": {"password"},
    "schedule": {"scheduled-checks"},
    "webhooks": {"webhooks", "webhook"},
    "webhook": {"webhook"},
    "stack": {"check"},
    "protection": {"protection"},
    "editor": {"change-draft"},
    "preview": {"preview"},
    "move": {"preview"},
    "import": {"preview"},
    "console": {"stacks_stack_changelist"},
    "retry?": {"retry"},
    "cancel?": {"cancel"},
    "repair?": {"repair"},
    "delete?": {"delete"},
    "forget?": {"forget"},
    "revoke?": {"revoke-token"},
    "member?": {"remove-member"},
    "webhook?": {"remove-webhook"},
    "cloud?": {"remove-cloud"},
}
"""The routes that act for the forms of each. A name with a question mark is a page that asks first."""
WITH_A_HEAT = {"inspect", "refresh", "take-over", "give-back", "release"}
WITH_A_CLOUD = {"clouds", "change-cloud"}
HARMLESS_TWICE = {
    "sign-in",
    "sign-out",
    "switch-project",
    "save-draft",
    "draft-assist",
    "locate",
    "heat-plan",
}
UNDOABLE = ("password", "editor", "preview", "move", "import", "clouds")
"""Their forms delete only a session, a draft that is kept or applied, or what a watch can read again."""


class Buttons(HTMLParser):
    """For each button of a page's own that posts: the address, and the hidden fields with the button's."""

    def __init__(self, client, url, shown=None):
        super().__init__()
        self.url, self.form, self.found, self.in_place = url, None, [], set()
        self.feed((shown or client.get(url)).text.partition("<main")[2])

    def handle_starttag(self, tag, attrs):
        said = dict(attrs)
        if tag == "form":
            self.form, self.fields = said if said.get("method") == "post" else None, {}
            self.in_place |= {said["action"]} if "data-in-place" in said else set()
        elif self.form and said.get("type") == "hidden":
            self.fields[said["name"]] = said.get("value", "")
        elif self.form and tag == "button" and said.get("type") != "button":
            own = {said["name"]: said.get("value", "")} if "name" in said else {}
            self.found.append(
                (said.get("formaction") or self.form.get("action") or self.url, self.fields | own)
            )


def send(client, url, fields, headers):
    """The answer, and each (verb, table) that it wrote."""
    with CaptureQueriesContext(connection) as queries:
        response = answered(lambda: client.post(url, fields, headers=headers))
    writes = (re.match(r'(INSERT|UPDATE|DELETE)[A-Z ]* "(\w+)"', query["sql"]) for query in queries)
    return response, {write.groups() for write in writes if write and write[2] not in BOOKKEEPING}


def walk(client, page, buttons, typed=TYPED):
    """Press each button twice, and return the routes that acted."""
    acted = set()
    for url, hidden in buttons.found:
        sent = (client, url, typed | hidden, IN_PLACE if url in buttons.in_place else {})
        first, wrote = send(*sent)
        if first.status_code < 400 and ERROR not in [note.level for note in get_messages(first.wsgi_request)]:
            second, wrote_again = send(*sent)
            assert wrote_again == set(), url
            if first.status_code == 302:
                assert (second.url, said(second)) == (first.url, said(first))
            assert page.endswith("?") or "DELETE" not in dict(wrote) or page in UNDOABLE
            acted |= {resolve(urlsplit(url).path).url_name} if wrote else set()
        client.get("/")  # which shows the messages
    return acted


def said(response):
    return [str(message) for message in get_messages(response.wsgi_request)]


@pytest.fixture
def admin(join):
    return join(role=Role.ADMIN)


@pytest.fixture
def pages(admin, join, monkeypatch):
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

    def refactoring(query):
        stack = stacks.create(hot({"old": NETWORK}))
        Tab(client_of(admin), stack).replace("old:", "new:")
        return url_of(stack, f"edit/preview/?{query}")

    def network():
        return local_cloud(admin.project_id).create(kinds.NETWORK, {"name": "ours"}, "")["id"]

    def drifted():
        stack = stacks.create(hot({"net": NETWORK}))
        local_cloud(admin.project_id).update(kinds.NETWORK, stacks.ids(stack)["net"], {"name": "theirs"})
        return stack

    def waiting():
        return stacks.start(hot({"slow": resource("SoftwareDeployment", server="far")}))

    def webhooks():
        monkeypatch.setenv("ORCHWEB_WEBHOOK_HOSTS", "never-called.invalid")
        return "/webhooks/"

    def console():
        User.objects.filter(pk=admin.user_id).update(is_staff=True, is_superuser=True)
        return f"/admin/stacks/stack/{stacks.create(FAILING).pk}/change/"

    yield {
        "editor": lambda: draft("edit/?file=notes.txt"),
        "preview": lambda: draft("edit/preview/"),
        "console": console,
        "webhook": lambda: f"/webhooks/{webhook.pk}/",
        "list": lambda: "/",
        "new": lambda: "/stacks/new/",
        "tokens": lambda: "/tokens/",
        "members": lambda: "/members/",
        "move": lambda: refactoring("move=old&to=new"),
        "import": lambda: refactoring(f"import=new&id={network()}"),
        "schedule": lambda: "/scheduled-checks/",
        "webhooks": webhooks,
        "cancel?": lambda: url_of(waiting(), "cancel/"),
        "repair?": lambda: url_of(drifted(), "repair/"),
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
    schedule.set_schedule(admin, None)
    remove_webhooks(admin)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_a_form_acts_once_and_only_a_question_leads_to_a_loss(admin, pages, page, monkeypatch, no_grace):
    monkeypatch.setattr("orchweb.examples.Example.blueprint", lambda _: blueprint(hot()))
    client = client_of(admin)
    assert walk(client, page, Buttons(client, pages[page]())) == PAGES[page]


def test_so_do_the_forms_that_inspect_take_over_give_back_and_release(admin, heat):  # noqa: F811
    client, stacks = client_of(admin), Stacks(admin)
    typed = FIELDS | {"stack": heat.name, "endpoint": heat.url, "cloud": ""}
    inspecting = Buttons(client, "/inspect/")
    del inspecting.found[0]  # Enter's button, which is the same submission as the other.
    acted = walk(client, "inspect", inspecting, typed)
    copy = eventually(admin.project.stacks.roots().first)
    acted |= walk(client, "copy", Buttons(client, url_of(copy)))
    for way_out in ("give-back/", "release/"):
        url = url_of(copy, "take-over/")
        acted |= walk(client, "take-over?", Buttons(client, url, answered(client.post, url, FIELDS)), FIELDS)
        taken = stacks.wait(admin.project.stacks.roots().live().get(origin=""))
        acted |= walk(client, "way out?", Buttons(client, url_of(taken, way_out)))
        HeatOwner.objects.filter(pk=stacks.wait(taken).pk).delete()
    assert acted == WITH_A_HEAT


def test_so_do_the_forms_that_add_and_watch_a_cloud(admin, heat_project, monkeypatch):  # noqa: F811
    client, acted, pressed = client_of(admin), set(), set()
    with watching(admin, heat_project, monkeypatch) as watcher:
        for _ in ("add", "stop listing", "list again"):
            buttons = Buttons(client, "/clouds/")
            acted |= walk(client, "clouds", buttons, {"text": heat_project.clouds_yaml()})
            pressed.update(*(fields for _, fields in buttons.found))
            watcher.settle()
    assert acted == WITH_A_CLOUD
    assert pressed >= {"watch", "unwatch"}


def test_every_route_that_takes_a_post_is_walked(admin):
    client, taking_posts = client_of(admin), set()
    for route in urlpatterns:
        kinds_of = route.pattern.converters.items()
        values = {name: uuid4() if "UUID" in type(kind).__name__ else 1 for name, kind in kinds_of}
        answer = client.put(reverse(f"web:{route.name}", kwargs=values))
        taking_posts |= {route.name} if "POST" in answer.get("Allow", "") else set()
    assert taking_posts - set().union(*PAGES.values(), WITH_A_HEAT, WITH_A_CLOUD, HARMLESS_TWICE) == set()
    assert taking_posts >= WITH_A_HEAT


@pytest.mark.parametrize("page", ["forget?", "revoke?", "member?", "webhook?", "cloud?"])
def test_removing_what_a_teammate_has_just_removed_says_that_it_is_gone(admin, join, pages, page):
    client, teammate, url = client_of(admin), client_of(join(admin.project, Role.ADMIN)), pages[page]()
    [(_, fields)] = Buttons(client, url).found
    teammate.post(url)
    for answer in (client.post(url, fields), client.get(url)):
        assert answer.status_code == 404
        assert "is already gone" in text_of(answer)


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
    assert (secret in again, "made already" in again, owner.tokens.count()) == (False, True, 1)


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
