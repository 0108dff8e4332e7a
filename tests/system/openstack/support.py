import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from orchweb.cloud.protocol import version_of
from tests.cli.support import Site
from tests.cloud import kinds
from tests.cloud.contract.support import PATIENCE, until
from tests.cloud.openstack.support import HOSTS, REAL

_UNCOUNTED = {kinds.SECURITY_GROUP_RULE, *(kind for kind in kinds.ALL if "{parent}" in kind.route.path)}
"""These cannot outlive their parents."""


class Census:
    """What the tenant has that it did not have at first."""

    def __init__(self, cloud):
        self._cloud, self._old = cloud, set()
        self._old = {item["id"] for found in self.new().values() for item in found}

    def new(self):
        found = {
            kind: [found for found in self._cloud.objects(kind) if found["id"] not in self._old]
            for kind in kinds.ALL
            if kind not in _UNCOUNTED
        }
        return {kind: objects for kind, objects in found.items() if objects}


class CloudSite(Site):
    """Its one stack is named `it`."""

    def __init__(self, folder, **variables):
        super().__init__(folder, **HOSTS, ORCHWEB_LOOPBACK_GUESTS="1", **variables)

    def add_cloud(self, *, watched=False):
        added = self.run("cloud", "add", "demo", "--file", REAL, "--default")
        assert added.returncode == 0, added.stdout + added.stderr
        if not watched:  # Other tests' stacks in Heat would be in the list.
            self.api("DELETE", "/clouds/demo/watch").raise_for_status()
            until(lambda: not any(stack["origin"] for stack in self.api("GET", "/stacks").json()["stacks"]))

    def deploy(self, template, **parameters):
        given = (f"-P{name}={value}" for name, value in parameters.items())
        return self.report("deploy", "it", "-t", template, "--yes", "--timeout", 15, *given)

    def start(self, template, files=None):
        fields = {
            "stack_name": "it",
            "template": template,
            "template_name": "main.yaml",
            "files": files or {},
        }
        created = self.api("POST", "/stacks", json=fields)
        assert created.ok, created.text

    def outcome(self):
        return until(lambda: "PROGRESS" not in (report := self.report("explain", "it"))["status"] and report)

    def delete(self):
        report = self.report("delete", "it")
        assert report["status"] == "DELETE_COMPLETE", report


class Proxy(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.url, self.relaying = f"http://127.0.0.1:{self.server_port}", set()

    def created(self, collection):
        pass

    def passed_on(self, request_headers, content):
        return content


class OlderCloud(Proxy):
    """Lowers the newest microversions that the services advertise, and notes each request for a newer one."""

    def __init__(self, nova, cinder):
        super().__init__()
        self.newest, self.too_new = {"2": nova, "3": cinder}, []

    def passed_on(self, request_headers, content):
        asked = request_headers.get("OpenStack-API-Version", "").partition(" ")[2]
        if asked and version_of(asked) > version_of(self.newest[asked[0]]):
            self.too_new.append(asked)
        if b'"min_version"' not in content:
            return content
        document = json.loads(content)
        for version in document.get("versions") or [document["version"]]:
            version["version"] = version["version"] and self.newest[version["version"][0]]
        return json.dumps(document).encode()


class Tripwire(Proxy):
    """A proxy that kills a process after the cloud has made an object, before the process hears of it."""

    def __init__(self, collections):
        super().__init__()
        self.left, self.victim = set(collections), None
        self.lock = threading.Lock()

    def created(self, collection):
        """If another answer has killed it already, it misses this one too."""
        with self.lock:
            if collection in self.left:
                self.victim.kill()
                self.victim.wait()
                self.left.remove(collection)

    def handle_error(self, request, client_address):
        """The dead hang up."""


class _Relay(BaseHTTPRequestHandler):
    def relay(self):
        target = urlsplit(self.path)
        assert target.hostname == "127.0.0.1"
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = http.client.HTTPConnection(target.netloc, timeout=PATIENCE)
        self.server.relaying.add(self)
        try:
            upstream.request(self.command, f"{target.path}?{target.query}", body, dict(self.headers))
            content = (answer := upstream.getresponse()).read()
            if self.command in ("POST", "PUT") and answer.status < 300:
                self.server.created(target.path.rpartition("/")[2])
        finally:
            upstream.close()
            self.server.relaying.remove(self)
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() not in ("transfer-encoding", "connection", "content-length"):
                self.send_header(name, value)
        content = self.server.passed_on(self.headers, content)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = do_PATCH = relay  # noqa: N815
