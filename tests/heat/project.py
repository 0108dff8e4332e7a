"""A replaying Heat with a whole project: any number of stacks, which can change and go."""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import count
from uuid import uuid4, uuid5

from tests.heat.support import PASSWORD, Replay, recorded, refusal

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LISTED = (
    "id",
    "stack_name",
    "stack_status",
    "stack_status_reason",
    "creation_time",
    "updated_time",
    "parent",
)
_EPOCH = datetime(2030, 1, 1, tzinfo=UTC)


class ProjectReplay(Replay):
    def __init__(self):
        super().__init__()
        self.stacks, self.deleted, self._seconds = {}, {}, count()

    def clouds_yaml(self, password=PASSWORD):
        auth = {"auth_url": f"{self.root}/identity", "user_id": "ann", "project_id": "admin"}
        return json.dumps({"clouds": {"prod": {"auth": auth | {"password": password}}}})

    def asked(self):
        """The paths of the requests since the last call, Keystone's included."""
        requests, self.requests = self.requests, []
        return [path for _, path in requests]

    def _now(self):
        return f"{_EPOCH + timedelta(seconds=next(self._seconds)):%Y-%m-%dT%H:%M:%SZ}"

    def add_recorded(self, name, recording):
        """A recorded stack, with this name and ids of its own."""
        reading, salt = recorded(recording), uuid4()
        text = json.dumps(reading).replace(reading["stack"]["stack_name"], name)
        self.stacks[name] = json.loads(_UUID.sub(lambda match: str(uuid5(salt, match[0])), text))
        return self.stacks[name]

    def add(self, name, status="CREATE_COMPLETE", reason=""):
        """A stack of one resource, which ends as the stack does."""
        stack_id = str(uuid4())
        links = [{"rel": rel, "href": f"{self.url}/stacks/{name}/{stack_id}"} for rel in ("self", "stack")]
        part = {"resource_name": "part", "resource_type": "OS::Heat::None", "links": links}
        self.stacks[name] = {
            "stack": {"id": stack_id, "stack_name": name, "creation_time": self._now()},
            "template": {
                "heat_template_version": "2021-04-16",
                "resources": {"part": {"type": "OS::Heat::None"}},
            },
            "resources": [part],
            **{key: {} for key in ("files", "environment")},
            **{key: [] for key in ("nested", "events", "deployments")},
        }
        self.change(name, status, reason)
        return self.stacks[name]

    def change(self, name, status, reason=""):
        """Begin the operation if it is not under way, and end it unless `status` is in progress."""
        reading, (action, _, outcome) = self.stacks[name], status.partition("_")
        stack, [part] = reading["stack"], reading["resources"]
        begun = f"{action}_IN_PROGRESS"
        steps = [begun] * (stack.get("stack_status") != begun) + [status] * (outcome != "IN_PROGRESS")
        for step in steps:
            now, why = self._now(), reason if step.endswith("FAILED") else ""
            if step == begun and action != "CREATE":
                stack["updated_time"] = now
            part |= {"resource_status": step, "resource_status_reason": why, "updated_time": now}
            stack |= {"stack_status": step, "stack_status_reason": why and f"resources.part: {why}"}
            self.add_event(name, step, resource_name=name, physical_resource_id=stack["id"], event_time=now)

    def add_event(self, name, status, **fields):
        reading = self.stacks[name]
        event = {"id": str(uuid4()), "resource_status": status, "event_time": self._now()}
        reading["events"].append(reading["resources"][0] | event | fields)

    def delete(self, name, *, is_purged=False):
        stack = self.stacks.pop(name)["stack"]
        if not is_purged:
            gone = {"stack_status": "DELETE_COMPLETE", "stack_status_reason": "Stack DELETE completed"}
            self.deleted[stack["id"]] = stack | gone | {"deletion_time": self._now()}

    def route(self, steps, query):
        readings = list(self.stacks.values())
        match steps:
            case ["stacks"]:
                return 200, self._listing(readings, query)
            case ["stacks", _, stack_id] if stack_id in self.deleted:
                return 200, {"stack": self.deleted[stack_id]}
            case ["stacks", name, *rest]:
                wanted = rest[0] if rest else name
                readings = [
                    found for found in readings if wanted in (found["stack"][key] for key in _LISTED[:2])
                ]
            case ["software_deployments", *_]:
                deployments = [body for reading in readings for body in reading["deployments"]]
                readings = [{"stack": {}, "deployments": deployments}]
        return (
            super().route(steps, query, readings[0]) if readings else refusal(404, "It could not be found.")
        )

    def _listing(self, readings, query):
        found = [stack for reading in readings[::-1] for stack in (reading["stack"], *reading["nested"])]
        found = [stack for stack in found if stack["id"] in query.get("id", [stack["id"]])]
        if "marker" in query:
            found = found[[stack["id"] for stack in found].index(query["marker"][0]) + 1 :]
        limit = int(query.get("limit", [len(found) + 1])[0])
        page = [{key: stack.get(key) for key in _LISTED} for stack in found[:limit]]
        return {"stacks": page, "links": [{"rel": "next", "href": "elsewhere"}] * (len(page) == limit)}
