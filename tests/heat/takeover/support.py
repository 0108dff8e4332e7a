"""A Heat that takes a release's updates and its delete, and notes what a real one would have harmed."""

import copy
import json
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.heat.plan.support import by_address
from tests.heat.support import STACKS, Replay, _Handler, _stack_of, recorded, refusal

SAFE_CODE = "made-up-walnut-ferry"
LEDGER = STACKS / "ledger"


def _nested_id(body):
    return next((link["href"].rpartition("/")[2] for link in body["links"] if link["rel"] == "nested"), None)


class Releasing(Replay):
    """Plays the stack `ledger`. `before` and `after` see each request, and what they return is its answer."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Writable
        self.lock = threading.RLock()
        self.reset()

    def reset(self):
        self.play("ledger")
        self.root_id, self.snapshots = self.reading["stack"]["id"], []
        self.stacks = {summary["id"]: summary for summary in (self.reading["stack"], *self.reading["nested"])}
        self.templates = recorded("ledger-templates")
        self.reading["template"] = self.templates[self.root_id]
        self.applied = copy.deepcopy(self.templates)
        """The templates by which the resources would be deleted."""
        self.harmed, self.requests, self.outcome, self._ending = [], [], "UPDATE_COMPLETE", {}
        self.before = self.after = lambda method, url: None

    @property
    def writes(self):
        return [method for method, _ in self.requests if method != "GET"]

    @property
    def is_deleted(self):
        return self.reading["stack"]["stack_status"] == "DELETE_COMPLETE"

    def listed(self, address):
        return by_address(self.reading["resources"])[address]

    def handle(self, method, url, body, token):
        with self.lock:
            if answer := self.before(method, url):
                return answer
            stack_id = urlsplit(url).path.rpartition("/")[2]
            if method == "GET":
                answer = copy.deepcopy(self.answer(url, token))
                if end := self._ending.pop(stack_id, None):  # An operation lasts until it has been seen.
                    end()
            else:
                answer = self._update(stack_id, body) if method == "PATCH" else self._delete(stack_id)
            return self.after(method, url) or answer

    def settle(self):
        with self.lock:
            while self._ending:
                self._ending.popitem()[1]()

    def route(self, steps, query):
        match steps:
            case ["stacks", _, stack_id] if stack_id in self.stacks:
                return 200, {"stack": self.stacks[stack_id]}
            case ["stacks", _, stack_id, "template"]:
                return 200, self.templates[stack_id]
            case ["stacks", _, _, "snapshots"]:
                return 200, {"snapshots": self.snapshots}
            case ["stacks"] if "id" in query:
                answer = copy.deepcopy(super().route(steps, query))
                self.settle()
                return answer
        return super().route(steps, query)

    def _members(self, stack_id):
        return [body for body in self.reading["resources"] if _stack_of(body) == stack_id]

    def _update(self, stack_id, body):
        self.templates[stack_id], self.stacks[stack_id]["stack_status"] = (
            body["template"],
            "UPDATE_IN_PROGRESS",
        )

        def end():
            self.stacks[stack_id]["stack_status"] = self.outcome
            if self.outcome == "UPDATE_COMPLETE":
                self._apply(stack_id, body["template"])

        self._ending[stack_id] = end
        return 202, ""

    def _apply(self, stack_id, template):
        """A deployment whose definition changes runs again, and each nested stack is written anew."""
        for member in self._members(stack_id):
            new, old = (
                side["resources"][member["resource_name"]] for side in (template, self.applied[stack_id])
            )
            if (
                "Deployment" in new["type"]
                and new != old
                and "UPDATE" in new["properties"].get("actions", ["UPDATE"])
            ):
                self.harmed.append(f"ran {member['resource_name']}")
            if child := _nested_id(member):
                self._apply(child, recorded("ledger-templates")[child])
        self.templates[stack_id] = self.applied[stack_id] = template

    def _delete(self, stack_id):
        for body in self.reading["resources"]:
            policy = self.applied[_stack_of(body)]["resources"][body["resource_name"]].get("deletion_policy")
            if not (policy == "Retain" or _nested_id(body) or body["resource_type"].endswith("Config")):
                self.harmed.append(f"deleted {body['resource_name']}")
        self.stacks[stack_id]["stack_status"] = "DELETE_IN_PROGRESS"
        self._ending[stack_id] = lambda: self.stacks[stack_id].update(stack_status="DELETE_COMPLETE")
        return 204, ""


class _Writable(_Handler):
    def respond(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._send(
            *self.server.handle(
                self.command, self.path, content and json.loads(content), self.headers.get("X-Auth-Token")
            )
        )

    do_GET = do_PATCH = do_DELETE = respond  # noqa: N815


@contextmanager
def releasing():
    with Releasing() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def down(method, url):
    return refusal(503, "Heat is down.")
