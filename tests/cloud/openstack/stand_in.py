"""Just enough of OpenStack's HTTP, on loopback, to go wrong on cue. The real services do not oblige."""

import json
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

import yaml

PASSWORD = "correct-horse-battery"
PAGE = 3
VERSIONS = {"compute": "v2.1", "network": "v2.0", "image": "v2", "block-storage": "v3"}
MICROVERSIONS = {"compute": ("2.1", "2.90"), "block-storage": ("3.0", "3.70")}


@dataclass
class Fault:
    method: str
    ending: str
    status: int | None = None
    """None drops the connection."""
    headers: dict = field(default_factory=dict)
    body: dict = field(default_factory=lambda: {"NeutronError": {"message": "Out of order."}})
    times: int = 1
    takes_effect: bool = False


class StandIn(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.catalogue = {service: f"{self.url}/{service}" for service in VERSIONS}
        self.password, self.project, self.console = PASSWORD, "tenant-1", ""
        self.microversions = dict(MICROVERSIONS)
        self.tokens, self.faults, self.seen = set(), [], []
        self.things = defaultdict(dict)
        self.documents = {}
        """Bodies that are no objects, by the service and the path below its version."""
        self.lock = threading.Lock()
        self.build_seconds = self.answer_seconds = 0
        """How long a new object is BUILD, and how long its create takes to answer."""
        self._ready_at = {}

    def clouds_yaml(self, **auth):
        who = {"username": "ann", "password": self.password, "project_name": "shop"}
        return yaml.safe_dump(
            {"clouds": {"far": {"auth": {"auth_url": f"{self.url}/identity", **who, **auth}}}}
        )

    def fail(self, *args, **kwargs):
        self.faults.append(Fault(*args, **kwargs))

    def count(self, method, ending):
        return sum(verb == method and path.endswith(ending) for verb, path, _ in self.seen)

    def add(self, plural, **fields):
        thing = {"id": str(uuid4()), "status": "ACTIVE", "subnets": [], "tags": [], **fields}
        self.things[plural][thing["id"]] = thing
        return thing

    def answer(self, method, path, query, token, body):
        service, *rest = path.strip("/").split("/")
        if service == "identity":
            return self._sign_in(body["auth"]["identity"])
        if len(rest) < 2:
            oldest, newest = self.microversions.get(service, ("", ""))
            links = [{"rel": "self", "href": f"{self.url}/{service}/{VERSIONS[service]}/"}]
            version = {"id": VERSIONS[service], "status": "CURRENT", "links": links}
            return 200, {"versions": [version | {"min_version": oldest, "version": newest}]}, {}
        if token not in self.tokens:
            return 401, {"error": {"message": "The token has expired."}}, {}
        if document := self.documents.get((service, "/".join(rest[1:]))):
            return 200, document, {}
        plural, *below = rest[1:]
        things, singular = self.things[plural], plural[:-1]
        if method == "GET" and below in ([], ["detail"]):
            return 200, self._page(service, plural, query), {}
        if not below:
            made = self.add(plural, **body[singular], **({"addresses": {}} if plural == "servers" else {}))
            self._ready_at[made["id"]] = time.monotonic() + self.build_seconds
            return 201, {singular: self._shown(made)}, {}
        if below[0] not in things:
            return 404, {"NeutronError": {"message": f"There is no {singular} {below[0]}."}}, {}
        if below[1:] == ["action"]:
            return 200, {"output": self.console}, {}
        return (
            200,
            {singular: things.pop(below[0]) if method == "DELETE" else self._shown(things[below[0]])},
            {},
        )

    def finish_builds(self):
        self._ready_at.clear()

    def _shown(self, thing):
        is_ready = self._ready_at.get(thing["id"], 0) <= time.monotonic()
        return thing if is_ready else thing | {"status": "BUILD"}

    def _sign_in(self, identity):
        given = identity.get("application_credential", {}).get("secret")
        if (given or identity["password"]["user"]["password"]) != self.password:
            return 401, {"error": {"message": "The request you have made requires authentication."}}, {}
        self.tokens.add(token := uuid4().hex)
        catalog = [
            {"type": service, "endpoints": [{"interface": "public", "region": "One", "url": url}]}
            for service, url in self.catalogue.items()
        ]
        grant = {"expires_at": "2999-01-01T00:00:00Z", "project": {"id": self.project}, "catalog": catalog}
        return 201, {"token": grant}, {"X-Subject-Token": token}

    def _page(self, service, plural, query):
        ids = list(self.things[plural])
        start = ids.index(query["marker"]) + 1 if "marker" in query else 0
        page = {plural: [self._shown(self.things[plural][key]) for key in ids[start : start + PAGE]]}
        if ids[start + PAGE :]:
            # As behind a proxy, the link names a port that is not the public one.
            link = f"http://127.0.0.1:1/{plural}?{urlencode({'marker': ids[start + PAGE - 1]})}"
            page |= (
                {"next": link} if service == "image" else {f"{plural}_links": [{"rel": "next", "href": link}]}
            )
        return page


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def respond(self):
        cloud, (_, _, path, query, _) = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        with cloud.lock:
            cloud.seen.append((self.command, path, self.headers))
            due = (queued for queued in cloud.faults if queued.times and queued.method == self.command)
            fault = next((queued for queued in due if path.rstrip("/").endswith(queued.ending)), None)
            if not fault or fault.takes_effect:
                token = self.headers["X-Auth-Token"]
                status, answer, headers = cloud.answer(
                    self.command, path, dict(parse_qsl(query)), token, body
                )
            if fault:
                fault.times -= 1
                status, answer, headers = fault.status, fault.body, fault.headers
        if self.command == "POST" and cloud.answer_seconds:
            time.sleep(cloud.answer_seconds)
        if status is None:
            self.close_connection = True
            return
        content = json.dumps(answer).encode()
        self.send_response(status)
        common = {"Content-Type": "application/json", "X-Openstack-Request-Id": "req-42"}
        for name, value in (common | headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = respond  # noqa: N815

    def log_message(self, *args):
        pass


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server
        server.shutdown()
