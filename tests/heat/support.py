"""A Heat on loopback that replays what a real one answered, and can be made to go wrong."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from click.testing import CliRunner

from orchweb.cli.main import main
from orchweb.hot.diagnostics.report import Report

STACKS, RECORDINGS = Path(__file__).parent / "stacks", Path(__file__).parent / "recordings"
PASSWORD = "made-up-otter-waltz"
TOKEN = "made-up-token"


def recorded(name):
    return json.loads((RECORDINGS / f"{name}.json").read_text())


def checkout_of(folder):
    return [
        "-t",
        folder / "main.yaml",
        *(["-e", folder / "env.yaml"] if (folder / "env.yaml").exists() else []),
    ]


def orchweb(*words, form="json", stdin=None):
    """Run the command in this process. The result has the `report`, if one was printed."""
    result = CliRunner().invoke(main, [*map(str, words), "--format", form], stdin, catch_exceptions=False)
    result.report = Report.from_json(json.loads(result.stdout)) if result.stdout and form == "json" else None
    return result


def places(report):
    return sorted(
        (
            diagnostic.severity,
            diagnostic.code,
            diagnostic.file,
            diagnostic.line,
            diagnostic.count,
            tuple((at.file, at.line) for at in diagnostic.trace),
        )
        for diagnostic in report.diagnostics
    )


def refusal(status, message):
    return status, {"code": status, "error": {"message": message, "type": "Refusal"}}


def _stack_of(record):
    return record["links"][1]["href"].rpartition("/")[2]


class Replay(ThreadingHTTPServer):
    """`faults` maps a pattern for a request's URL to an answer, or to a function that gives one or None."""

    daemon_threads = True
    request_queue_size = 32
    service = "orchestration"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1/admin"
        self.requests, self.faults, self.page_size, self.token = [], {}, 1000, None
        self.closing = threading.Event()

    def play(self, recording):
        self.reading = recorded(recording)
        self.name = self.reading["stack"]["stack_name"]
        return self.name

    def hang(self):
        self.closing.wait()
        return refusal(504, "Too late.")

    def handle_error(self, request, client_address):
        """A client that has given up is no fault of the test's."""

    def sign_in(self, body):
        if body["auth"]["identity"]["password"]["user"]["password"] != PASSWORD:
            return refusal(401, "The request you have made requires authentication.")
        service = {"type": self.service, "endpoints": [{"interface": "public", "url": self.url}]}
        token = {"expires_at": "2099-01-01T00:00:00Z", "project": {"id": "admin"}, "catalog": [service]}
        return 201, {"token": token | {"methods": ["password"]}}, {"X-Subject-Token": TOKEN}

    def answer(self, url, token):
        for pattern, fault in self.faults.items():
            if re.search(pattern, url) and (answer := fault() if callable(fault) else fault):
                return answer
        if url.startswith("/identity"):
            links = [{"rel": "self", "href": f"{self.root}/identity/v3"}]
            return 200, {"version": {"id": "v3.14", "status": "stable", "links": links}}
        if self.token not in (None, token):
            return refusal(401, "Authentication required")
        if not url.startswith("/v1/admin/"):
            return 404, "404 Not Found", {"Content-Type": "text/plain"}
        return self.route(urlsplit(url).path.split("/")[3:], parse_qs(urlsplit(url).query))

    def route(self, steps, query, reading=None):
        reading = reading or self.reading
        root = reading["stack"]
        match steps:
            case ["stacks"]:
                return 200, {
                    "stacks": [
                        summary for summary in reading["nested"] if summary["id"] in query.get("id", ())
                    ]
                }
            case ["stacks", name] if name in (root["stack_name"], root["id"]):
                return (
                    302,
                    {},
                    {"Location": f"{self.root}/behind-a-proxy/stacks/{root['stack_name']}/{root['id']}"},
                )
            case ["stacks", _, stack_id] if stack_id == root["id"]:
                left_out = "outputs" if "resolve_outputs" in query else None
                return 200, {"stack": {key: value for key, value in root.items() if key != left_out}}
            case ["stacks", _, _, "template" | "files" | "environment" as part]:
                return 200, reading[part]
            case ["stacks", _, stack_id, "resources"]:
                left_out = None if "with_detail" in query else "attributes"
                found = [
                    body
                    for body in reading["resources"]
                    if "nested_depth" in query or _stack_of(body) == stack_id
                ]
                return 200, {
                    "resources": [{k: v for k, v in body.items() if k != left_out} for body in found]
                }
            case ["stacks", _, _, "events"]:
                events = reading["events"][::-1]
                start = (
                    [event["id"] for event in events].index(query["marker"][0]) + 1
                    if "marker" in query
                    else 0
                )
                return 200, {"events": events[start:][: min(self.page_size, int(query["limit"][0]))]}
            case ["software_deployments"]:
                return 200, {"software_deployments": reading["deployments"]}
            case ["software_deployments", wanted]:
                for deployment in (body for body in reading["deployments"] if body["id"] == wanted):
                    return 200, {"software_deployment": deployment}
        return refusal(404, "It could not be found.")


class _Handler(BaseHTTPRequestHandler):
    def parse_request(self):
        if is_sound := super().parse_request():
            self.server.requests.append((self.command, self.path))
        return is_sound

    def do_GET(self):
        self._send(*self.server.answer(self.path, self.headers.get("X-Auth-Token")))

    def do_POST(self):
        self._send(*self.server.sign_in(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))

    def _send(self, status, body, headers=()):
        content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        for header in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **dict(headers),
        }.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
