"""Each way for a reading to go wrong gives a clear message, and whatever could be read is still shown."""

import pytest

from orchweb.heat.access import connect_as_user
from orchweb.heat.inspection import fetch
from tests.heat.support import PASSWORD, STACKS, TOKEN, checkout_of, orchweb, refusal

SHOP = checkout_of(STACKS / "shop")
FORBIDDEN = refusal(403, "You are not authorized to complete this action.")


def outcome(result):
    """The place of the one cause, and what is said to be unread."""
    (cause,) = (diagnostic for diagnostic in result.report.diagnostics if diagnostic.is_error)
    unread = [diagnostic.message for diagnostic in result.report.diagnostics if not diagnostic.is_error]
    assert PASSWORD not in result.output
    return (cause.file, cause.line), " ".join(unread)


@pytest.fixture
def clouds_yaml(heat, tmp_path, monkeypatch):
    def write(password):
        auth = f"auth_url: '{heat.root}/identity/v3', username: ann, password: {password}, project_id: admin"
        (tmp_path / "clouds.yaml").write_text(
            f"clouds: {{prod: {{auth: {{{auth}, user_domain_id: default}}}}}}"
        )

    heat.token = TOKEN
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    return write


def test_a_cloud_of_clouds_yaml_is_signed_in_to_once(heat, clouds_yaml):
    clouds_yaml(PASSWORD)

    assert orchweb("inspect", "--os-cloud", "prod", heat.play("shop")).report.status == "CREATE_FAILED"
    assert [path for method, path in heat.requests if method != "GET"] == ["/identity/v3/auth/tokens"]


def test_the_variables_of_an_openrc_sign_in(heat, monkeypatch):
    heat.token = TOKEN
    monkeypatch.delenv("OS_AUTH_TYPE")
    monkeypatch.delenv("OS_ENDPOINT")
    variables = {"AUTH_URL": f"{heat.root}/identity/v3", "USERNAME": "ann", "PASSWORD": PASSWORD}
    for name, value in (variables | {"PROJECT_ID": "admin", "USER_DOMAIN_ID": "default"}).items():
        monkeypatch.setenv(f"OS_{name}", value)

    assert orchweb("inspect", heat.play("shop")).report.status == "CREATE_FAILED"


@pytest.mark.parametrize(
    ("password", "words", "message"),
    [
        ("wrong-password", ["--os-cloud", "prod"], "Keystone refused the credentials"),
        ("wrong-password", ["--os-cloud", "prd"], "no cloud named prd. Did you mean prod?"),
        ("[wrong-password", ["--os-cloud", "prod"], "not valid YAML"),
        ("wrong-password", [], "Heat refused the credentials"),
    ],
    ids=["password", "cloud", "syntax", "token"],
)
def test_bad_credentials_are_named_and_not_quoted(heat, clouds_yaml, password, words, message):
    clouds_yaml(password)

    result = orchweb("inspect", *words, heat.play("shop"))

    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "wrong-password" not in result.stderr


def test_with_no_cloud_named_it_says_how_to_name_one(heat, monkeypatch):
    monkeypatch.delenv("OS_ENDPOINT")

    assert "Name a cloud with --os-cloud" in orchweb("inspect", "shop").stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (None, "There is no stack absent at http://127.0.0.1"),
        ((200, "<html>Welcome</html>"), "is not one of Heat's"),
        (refusal(503, "The engine is down."), "3 tries failed: The engine is down. (status 503)"),
    ],
    ids=["unknown stack", "not Heat", "failing"],
)
def test_when_nothing_can_be_read_it_says_why(heat, fault, message):
    heat.play("shop")
    heat.faults[""] = fault

    result = orchweb("inspect", "absent")

    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("route", "subject"),
    [
        ("/template", "The template"),
        ("/files", "The files"),
        ("/environment", "The environment"),
        ("/events", "Some or all of the events"),
        ("/resources", "The resources"),
        ("with_detail", "The resources' attributes"),
        ("/software_deployments", "The script output of join"),
        (r"/stacks\?", "The status of the nested stacks"),
        (r"/stacks/[^/]+/[^/?]+$", "The outputs"),
    ],
)
def test_a_forbidden_route_is_named_and_the_cause_still_found(heat, route, subject):
    heat.faults[route] = FORBIDDEN

    place, unread = outcome(orchweb("inspect", heat.play("shop"), *SHOP))
    bare = orchweb("inspect", heat.name)

    assert place == ("parts/node.yaml", 14)
    assert unread == (
        f"{subject} could not be read. Heat forbids these credentials that request: "
        "You are not authorized to complete this action. (status 403)."
    )
    assert outcome(bare)[1] == unread
    assert bare.report.diagnostics[0].message == "The script exited with status 3."


def test_a_child_that_vanishes_while_it_is_read_leaves_the_others(heat):
    name = heat.play("shop")
    child = next(resource for resource in heat.reading["resources"] if resource["resource_name"] == "1")[
        "physical_resource_id"
    ]
    heat.faults["resources.nested_depth"] = heat.faults[f"{child}/resources"] = refusal(404, "It is gone.")

    result = orchweb("inspect", name, *SHOP)

    place, unread = outcome(result)
    assert (place, result.report.diagnostics[0].members) == (("parts/node.yaml", 14), ("1", "2"))
    assert " of 1 could not be read. It is gone." in unread


def test_a_slow_route_is_given_up_and_not_asked_again(heat):
    heat.faults["/events"] = heat.hang

    place, unread = outcome(orchweb("inspect", heat.play("shop"), *SHOP, "--timeout", 1.5))

    assert place == ("parts/node.yaml", 14)
    assert "Some or all of the events could not be read. Heat did not answer within 1.5 seconds." in unread
    assert sum("/events" in path for _, path in heat.requests) == 1


def test_a_passing_failure_is_tried_again(heat):
    failures = iter([refusal(503, "Busy."), refusal(429, "Slow down.")])
    heat.faults["/files"] = lambda: next(failures, None)

    assert outcome(orchweb("inspect", heat.play("shop"), *SHOP)) == (("parts/node.yaml", 14), "")


def test_events_are_read_whole_and_in_order_however_they_are_paged(heat):
    name, heat.page_size = heat.play("shop"), 7

    assert fetch.read(connect_as_user(None), name).events == heat.reading["events"]


def test_many_deployments_are_read_in_one_request(heat, monkeypatch):
    monkeypatch.setattr(fetch, "THREADS", 2)

    (cause,) = orchweb("inspect", heat.play("shop")).report.diagnostics

    assert "north refused node 1" in cause.deploy_stderr
    assert sum("/software_deployments" in path for _, path in heat.requests) == 1


@pytest.mark.parametrize("path", ["", "/v1", "/v1/", "/admin", "/v1/admin/stacks"])
def test_an_incomplete_address_is_not_taken_for_an_unknown_stack(heat, monkeypatch, path):
    monkeypatch.setenv("OS_ENDPOINT", heat.root + path)

    result = orchweb("inspect", heat.play("shop"))

    assert result.exit_code == 2
    assert "The address should end in /v1/ and the project's id" in result.stderr
