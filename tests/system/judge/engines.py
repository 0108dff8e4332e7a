"""Plays a trial through the Orchestration API, which Heat and orchweb both have, and notes what happens."""

import time
from dataclasses import dataclass, field

from tests.cli.support import browser
from tests.system.judge.census import kinds_for

REFUSED, FAILED, COMPLETE = "refused", "failed", "complete"
_PATIENCE = 900


class RefusedError(Exception):
    pass


@dataclass
class Engine:
    url: str
    token: str
    on_create: dict = field(default_factory=dict)
    """Further fields for a request to create a stack."""

    def call(self, method, path, body=None, **query):
        headers = {"X-Auth-Token": self.token, "Accept": "application/json"}
        with browser() as session:
            answer = session.request(
                method, self.url + path, json=body, params=query, headers=headers, timeout=_PATIENCE
            )
        # Heat answers some bad values with an internal error of its own. Any other says nothing of a case.
        if answer.status_code in (400, 404, 409, 413, 500) and (why := answer.json()["error"].get("message")):
            raise RefusedError(f"{answer.status_code}: {why}")
        answer.raise_for_status()
        return answer.json() if answer.content else None

    def _listed(self, path):
        """The list is cheaper than the stack itself, and lacks a stack that has been deleted."""
        _, _, name, stack_id = path.split("/")
        stacks = self.call("GET", "/stacks", name=name)["stacks"]
        return next((stack for stack in stacks if stack["id"] == stack_id), None)

    def _until(self, condition):
        started = time.monotonic()
        while not condition():
            if (spent := time.monotonic() - started) > _PATIENCE:
                raise TimeoutError(f"A stack at {self.url} is still in progress.")
            time.sleep(min(0.2 + spent / 5, 2))

    def _ended(self, path, verb, before=None):
        """Heat answers some requests before the stack shows that it has begun on them."""
        stack = None

        def has_ended():
            nonlocal stack
            if (stack := self._listed(path)) is None:
                return True
            status = stack["stack_status"]
            return status.startswith(verb.upper()) and "PROGRESS" not in status and stack != before

        self._until(has_ended)
        is_complete = stack is None or stack["stack_status"].endswith("COMPLETE")
        reason = "" if is_complete else stack["stack_status_reason"]
        return {"verdict": COMPLETE if is_complete else FAILED, "reason": reason}

    def resources(self, path):
        """By dotted address. Those of a failed stack may still be in progress, so this waits for them."""
        found = []

        def are_still():
            found[:] = self.call("GET", f"{path}/resources", nested_depth=5)["resources"]
            return not any("PROGRESS" in body["resource_status"] for body in found)

        self._until(are_still)
        owners = {_linked_id(body, "nested"): body for body in found if _linked_id(body, "nested")}

        def address(body):
            owner = owners.get(_linked_id(body, "stack"))
            return f"{address(owner)}.{body['resource_name']}" if owner else body["resource_name"]

        return {
            address(body): {
                "id": body["physical_resource_id"],
                "type": body["resource_type"],
                "status": body["resource_status"],
            }
            for body in found
        }

    def delete(self, path):
        self.call("DELETE", path)
        return self._ended(path, "delete")

    def play(self, trial, stack_name, census):
        """What each step led to, by its name. The stack is then deleted, and whatever it leaves is too."""
        kinds, known_ids, seen, path = kinds_for(trial.type_names), set(), {}, None
        for step in trial.steps:
            try:
                path, before = self._start(step, trial.minutes, stack_name, path)
            except RefusedError as error:
                seen[step.name] = {"verdict": REFUSED, "reason": str(error)}
                break
            seen[step.name] = result = self._ended(path, step.verb, before)
            result["resources"] = self.resources(path)
            known_ids.update(body["id"] for body in result["resources"].values())
            if result["verdict"] != COMPLETE:
                break
            result["objects"] = census.take(kinds, known_ids)
            result["outputs"] = {
                output["output_key"]: "(error)" if output.get("output_error") else output["output_value"]
                for output in self.call("GET", path)["stack"]["outputs"]
            }
        if path:
            seen["delete"] = self.delete(path) | {"resources": {}, "objects": census.take(kinds, known_ids)}
            if seen["delete"]["objects"]:
                census.sweep(kinds, known_ids)
            if seen["delete"]["verdict"] != COMPLETE and self.delete(path)["verdict"] != COMPLETE:
                self.call("DELETE", f"{path}/abandon")
        return {"stack": stack_name, "names": census.names, "steps": seen}

    def _start(self, step, minutes, stack_name, path):
        """Return the stack's path, and how it was listed before."""
        body = (step.request or {}) | {"timeout_mins": minutes}
        if step.verb == "create":
            made = self.call("POST", "/stacks", body | {"stack_name": stack_name} | self.on_create)
            return f"/stacks/{stack_name}/{made['stack']['id']}", None
        before = self._listed(path)
        if before["stack_status"].startswith(step.verb.upper()):
            time.sleep(1)  # Only its time, in whole seconds, tells this operation from the last.
        if step.verb == "update":
            self.call("PUT", path, body)
        else:
            self.call("POST", f"{path}/actions", {step.verb: None})
        return path, before


def _linked_id(resource, relation):
    links = (link["href"] for link in resource["links"] if link["rel"] == relation)
    return next(links, "").rpartition("/")[2]
