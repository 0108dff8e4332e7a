"""Walks the URLconf. A new route is held to these rules without being named here."""

import pytest
from django.contrib.auth.models import Permission

from orchweb.accounts.models import Role
from tests.support import new_member
from tests.system.trust.routes import all_routes
from tests.system.trust.visitors import Visitor

CHANGING = ("POST", "PUT", "PATCH", "DELETE")
METHODS = ("GET", "HEAD", "OPTIONS", *CHANGING)
REFUSED = (401, 403, 404, 405)

PUBLIC = {
    *("/healthz", "/livez", "/readyz", "/metrics", "/identity", "/identity/v3", "/identity/v3/auth/tokens"),
    *("/sign-in/", "/sign-in/<secret>", "/admin/login/", "/admin/logout/"),
}
BY_SECRET_URL = "/signal/<credential>"
"""Its path is its credential, so it is open to whoever is given one."""
GUEST_RESOURCE = "/guest/v1/stacks/<stack_name>/<stack_id>/resources/<name>"
PERSONAL = {
    "/sign-in/",
    "/sign-in/<secret>",
    "/sign-out/",
    "/admin/login/",
    "/admin/logout/",
    "/tokens/",
    "/password/",
}
HARMLESS = {"/v1/<project>/validate", "/v1/<project>/stacks/preview", "/locate/"}
"""They have a body, and change nothing."""
NAMES_NOTHING_OF_OURS = ("examples/", "resource_types/", "template_versions/", "metadata/")


def walk(world, visitor, methods=METHODS, where=lambda route: True, ids=None, **headers):
    for route in filter(where, all_routes()):
        if str(route) != BY_SECRET_URL:
            path = route.path(world.ids | (ids or {}))
            # One decorator guards the console's many routes, so those who are signed in try fewer methods.
            few = route.is_admin and visitor.member and methods is METHODS
            for method in ("GET", "POST") if few else methods:
                yield route, method, path, visitor.send(method, path, **headers)


def is_refusal(answer):
    return answer.status in REFUSED or answer.location.startswith(("/sign-in/", "/admin/login/"))


def faults(world, visits, *, may_pass, is_insider=False):
    """What went wrong for someone who should get through only where `may_pass(route, method)`."""
    found = []
    for route, method, path, answer in visits:
        seen = (
            [] if is_insider else [word for word in world.private if word in answer.text and word not in path]
        )
        passed = not is_refusal(answer) and method != "OPTIONS" and not may_pass(route, method)
        wrote = answer.written if str(route) not in PERSONAL and method in CHANGING else None
        if seen or passed or answer.status >= 500 or (wrote and not may_pass(route, method)):
            found.append(f"{method} {route}: {answer.status}, showing {seen}, writing {wrote}")
    return found


def test_the_owner_reaches_every_route_breaks_none_and_changes_nothing_by_reading(world):
    """So when others are refused, it is for who they are and not for a wrong path."""
    visits = list(walk(world, Visitor(world.owner), where=lambda route: not route.is_admin))
    assert [(method, str(route)) for route, method, _, answer in visits if answer.status >= 500] == []
    reached = {
        str(route) for route, method, _, visit in visits if method != "OPTIONS" and not is_refusal(visit)
    }
    assert {str(route) for route, *_ in visits} - reached == {
        "/v1/<project>/nothing",
        "/cfn/v1/",  # It wants a server's signature.
        f"{GUEST_RESOURCE}/metadata",  # These two want a resource's own token.
        f"{GUEST_RESOURCE}/signal",
        "/oidc/",  # These two want a provider.
        "/oidc/callback/",
        "/project/",  # It wants a project in its form.
        "/sign-out/",  # It leads to the sign-in page, as a refusal does.
    }
    reads = [(route, answer) for route, method, _, answer in visits if method not in CHANGING]
    assert [str(route) for route, answer in reads if answer.written - {"accounts_auditentry"}] == []


def test_someone_anonymous_gets_only_to_sign_in(world):
    visits = walk(world, Visitor())
    assert faults(world, visits, may_pass=lambda route, _: str(route) in PUBLIC) == []


@pytest.mark.parametrize(
    ("owner", "aim", "opened"),
    [
        ("node.box", "node.box", [("GET", "metadata"), ("HEAD", "metadata")]),
        ("node.job", "node.job", [("POST", "signal")]),
        ("node.job", "handle", []),
    ],
)
def test_a_guest_s_token_opens_one_route_of_its_own_resource(world, owner, aim, opened):
    (_, token), (ids, _) = world.guest(owner), world.guest(aim)
    expected = {(method, f"{GUEST_RESOURCE}/{action}") for method, action in opened}

    visits = list(walk(world, Visitor(), ids=ids, **{"X-Auth-Token": token}))
    granted = [visit for visit in visits if (visit[1], str(visit[0])) in expected]
    assert [answer.status for *_, answer in granted] == [200] * len(opened)
    others = [visit for visit in visits if visit not in granted]
    assert faults(world, others, may_pass=lambda route, _: str(route) in PUBLIC) == []


def test_a_reader_may_read_and_changes_nothing(world):
    def may_pass(route, method):
        return not (route.is_admin or method in CHANGING) or str(route) in PUBLIC | PERSONAL | HARMLESS

    visits = list(walk(world, Visitor(new_member(world.owner.project, Role.READER))))
    assert faults(world, visits, may_pass=may_pass, is_insider=True) == []
    api_reads = [(route, visit) for route, method, _, visit in visits if route.is_api and method == "GET"]
    refused = [str(route).rpartition("/")[2] for route, visit in api_reads if visit.status == 403]
    assert refused == ["webhooks", "deliveries", "console"]


def test_a_member_leaves_members_clouds_webhooks_and_the_tokens_of_others_alone(world):
    def managing(route):
        return "webhooks" in route.form or route.form.startswith(
            ("members/", "clouds/", "tokens/%", "v1/%(project)s/clouds")
        )

    visits = walk(world, Visitor(new_member(world.owner.project, Role.MEMBER)), CHANGING, managing)
    may_test = {"/v1/<project>/clouds/<name>/test"}
    assert faults(world, visits, may_pass=lambda route, _: str(route) in may_test, is_insider=True) == []


@pytest.mark.parametrize("project_in_url", ["ours", "theirs"])
def test_an_outsider_finds_nothing_of_ours(world, project_in_url):
    outsider = new_member(role="admin")
    ids = {"project": outsider.project_id} if project_in_url == "theirs" else {}

    def may_pass(route, method):
        form = route.form.replace("%(project)s", "") if ids else route.form
        ours = "%(" in form and not (
            any(map(form.__contains__, NAMES_NOTHING_OF_OURS)) and "%(project" not in form
        )
        return str(route) in PUBLIC or not (ours or route.is_admin)

    visits = walk(world, Visitor(outsider), where=lambda route: "%(project" in route.form or not ids, ids=ids)
    assert faults(world, visits, may_pass=may_pass) == []


def test_staff_with_every_permission_find_nothing_of_another_project(world):
    staff = new_member(role="admin", is_staff=True)
    staff.user.user_permissions.set(Permission.objects.all())
    visits = list(walk(world, Visitor(staff), ["GET", "POST"], lambda route: route.is_admin))
    assert faults(world, visits, may_pass=lambda *_: True) == []
    assert [str(route) for route, *_, visit in visits if visit.written and str(route) not in PERSONAL] == []
    assert any(answer.status == 200 for *_, answer in visits)


def test_a_form_on_another_port_of_loopback_changes_nothing(world):
    """Cookies do not tell ports apart, so such a page has our session and can choose the CSRF cookie."""
    forged = "x" * 32
    browser = Visitor(world.owner, token=False, enforce_csrf_checks=True)
    browser.set_cookie("csrftoken", forged)
    headers = {"Host": "127.0.0.1:8000", "X-CSRFToken": forged}
    target = f"/stacks/{world.stack.pk}/retry/"
    assert browser.send("POST", target, **headers, Origin="http://127.0.0.1:8000").written
    visits = walk(world, browser, ["POST"], **headers, Origin="http://127.0.0.1:9000")
    assert [
        str(route) for route, *_, visit in visits if visit.written or visit.status not in (400, *REFUSED)
    ] == []


def test_no_route_answers_to_another_host_name(world):
    """A site whose name resolves to loopback would otherwise be our own origin."""
    visits = walk(world, Visitor(world.owner), ["GET"], Host="rebound.invalid:8000")
    assert [str(route) for route, *_, answer in visits if answer.status != 400] == []
