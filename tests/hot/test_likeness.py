import pytest

from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.likeness import Likeness


def key_of(message="The script exited with status 3.", code="cloud-error", **fields):
    return Likeness.of(Diagnostic(Severity.ERROR, code, message, **fields)).key


@pytest.mark.parametrize(
    ("wording", "first", "second"),
    [
        ("Quota exceeded for cores: Requested {}.", "4, but already used 18", "16, but already used 20"),
        ("Refused (Request-ID: req-{}aaaa-bbbb-4ccc-8ddd-eeeeffff0000)", "1234", "abcd"),
        ('No valid host for "{}"', "shop-web-abcdefgh2345", "blog-db-0-zyxwvuts7654"),
        ("No route to {}: gave up", "10.0.0.7:80", "192.168.1.20:8080"),
        ("Locked since {}", "2027-01-02T10:11:12Z", "2027-03-04 01:02:03"),
    ],
)
def test_ids_names_amounts_and_times_do_not_tell_causes_apart(wording, first, second):
    assert key_of(wording.format(first), file="a.yaml") == key_of(wording.format(second), file="b.yaml")


@pytest.mark.parametrize(
    ("first", "second"), [("ubuntu-22.04", "ubuntu-24.04"), ("m1.x2", "m1.x4"), ("cores", "ram")]
)
def test_what_was_asked_for_does(first, second):
    assert key_of(f"There is no {first}.") != key_of(f"There is no {second}.")


def test_scripts_are_told_apart_by_their_status_and_their_last_words():
    def script(stderr, status=3, file="a.yaml"):
        return key_of(code="deployment-failed", deploy_stderr=stderr, deploy_status_code=status, file=file)

    assert script("node 1\n\x1b[31mno disk\n") == script("other\nno disk", file="b.yaml")
    assert script("no disk") != script("no network")
    assert script("no disk") != script("no disk", status=4)
    assert script("") != script("", file="b.yaml")


def test_time_that_ran_out_is_one_cause_only_at_one_place():
    def timeout(file, path):
        return key_of("The operation's time ran out here.", "timed-out", file=file, path=path)

    assert timeout("a/db.yaml", "resources.wait") == timeout("b/db.yaml", "resources.wait")
    assert timeout("db.yaml", "resources.wait") != timeout("db.yaml", "resources.volume")


def test_a_bare_status_reason_is_like_the_error_that_it_ends_in_if_that_says_why():
    def reason(path, words):
        return key_of(f"Resource CREATE failed: Error: resources.{path}: {words}", "resource-failed")

    assert reason("tier.resources[0].resources.db", "No valid host") == key_of("No valid host")
    assert reason("db", "Deployment to server failed") != reason("web", "Deployment to server failed")
