"""Every URL here is on a loopback server that the test starts."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.remote_files import HOSTS, fetch, is_allowed, with_remote_files
from orchweb.engine.plan.validate import validate
from orchweb.hot.limits import Limits
from orchweb.stacks import operations
from tests.support import blueprint, hot, resource


class Site(ThreadingHTTPServer):
    """A page is its text, or a function that answers the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.asked, self.closing = {}, [], Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path)
        if callable(page):
            return page(self)
        self.answer(404 if page is None else 200, Content_Length=len(page or ""))
        return self.wfile.write((page or "").encode())

    def answer(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def log_message(self, *args):
        pass


def serve():
    with Site() as site:
        Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.closing.set()
        site.shutdown()


@pytest.fixture
def stranger():
    yield from serve()


@pytest.fixture
def site(monkeypatch):
    for site in serve():
        monkeypatch.setenv(HOSTS, site.host)
        yield site


def redirect(url):
    return lambda request: request.answer(302, Location=url)


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://Templates.example/a.yaml", True),
        ("http://templates.example:8080/a.yaml", True),
        ("https://pinned.example/a.yaml", True),
        ("http://[::1]:8000/a.yaml", True),
        ("http://pinned.example/a.yaml", False),
        ("http://templates.example.other.example/", False),
        ("http://templates.example@other.example/", False),
        ("http://other.example\\@templates.example/", False),
        ("http://templates.example:port/", False),
        ("ftp://templates.example/a.yaml", False),
        ("file://templates.example/a.yaml", False),
        ("http://[/", False),
        ("templates.example", False),
    ],
)
def test_only_listed_hosts_are_allowed(monkeypatch, url, allowed):
    monkeypatch.setenv(HOSTS, "templates.example, pinned.example:443 [::1]")
    assert is_allowed(url) is allowed


def test_nothing_is_fetched_by_default(stranger, monkeypatch):
    monkeypatch.delenv(HOSTS, raising=False)
    stranger.pages["/a"] = "text"
    assert fetch(f"{stranger.url}/a", Limits()) is None
    assert stranger.asked == []


def test_redirects_are_followed_within_allowed_hosts(site):
    site.pages = {"/a": redirect("/b"), "/b": "text"}
    assert fetch(f"{site.url}/a", Limits()) == b"text"


def test_redirects_elsewhere_are_not_followed(site, stranger, tmp_path):
    (tmp_path / "b").write_text("text")
    site.pages = {"/a": redirect(f"{stranger.url}/b"), "/file": redirect((tmp_path / "b").as_uri())}
    assert [fetch(site.url + path, Limits()) for path in site.pages] == [None, None]
    assert stranger.asked == []


def test_errors_loops_and_answers_cut_short_give_nothing(site):
    site.pages = {"/loop": redirect("/loop"), "/cut": lambda request: request.answer(200, Content_Length=9)}
    assert [fetch(site.url + path, Limits()) for path in ("/missing", "/loop", "/cut", "/a b")] == [None] * 4


def test_a_host_that_never_answers_is_given_up_on(site):
    site.pages["/slow"] = lambda request: site.closing.wait()
    assert fetch(f"{site.url}/slow", Limits(fetch_seconds=0.05)) is None


def test_a_large_file_is_refused_by_its_limit(site):
    site.pages["/big"], limits = "x" * 5_000, Limits(file_bytes=1_000)
    plan = with_remote_files(
        blueprint(hot({"a": resource("Value", value={"get_file": f"{site.url}/big"})})), limits
    )
    assert len(plan.files[f"{site.url}/big"]) == 1_001
    [error] = validate(plan, limits).diagnostics
    assert "ORCHWEB_MAX_FILE_BYTES" in error.hint


def test_a_stack_fetches_its_urls_once_and_keeps_them(site, stacks):
    site.pages = {
        "/lib/child.yaml": hot(outputs={"motd": {"get_file": "../motd.txt"}}),
        "/motd.txt": "hello",
    }
    main = hot(
        {"a": resource("Lib::Child"), "b": resource(f"{site.url}/lib/child.yaml")},
        {"motd": {"get_attr": ["a", "motd"]}},
    )
    stack = stacks.create(
        main, env={"resource_registry": {"base_url": f"{site.url}/lib", "Lib::Child": "child.yaml"}}
    )
    stacks.update(stack, stack.operation.revision.load())
    assert stacks.outputs(stack) == {"motd": "hello"}
    assert site.asked == ["/lib/child.yaml", "/motd.txt"]


def test_a_url_that_the_client_sent_is_not_fetched(site):
    url = f"{site.url}/child.yaml"
    plan = Blueprint.of_request(hot({"a": resource(url)}), files={url: hot()})
    assert with_remote_files(plan, Limits()).files == plan.files
    assert site.asked == []


def test_the_server_reads_neither_its_disk_nor_other_hosts(site, stranger, member, tmp_path):
    (child := tmp_path / "child.yaml").write_text(hot())
    names = [str(child), child.as_uri(), f"{stranger.url}/child.yaml"]
    main = hot({f"r{index}": resource(name) for index, name in enumerate(names)})
    found = operations.validate(member, blueprint(main)).diagnostics
    assert [one.code for one in found] == ["missing-file"] * 3
    assert stranger.asked == []
