"""One stack, through the REST API."""

from collections import defaultdict
from dataclasses import dataclass

from tests.cloud.contract.support import until

_HOLDERS = (".yaml", "::ResourceGroup", "::AutoScalingGroup")


class RefusedError(Exception):
    """The API did not accept a request."""


@dataclass(frozen=True)
class Plan:
    doomed: frozenset[str]
    """The ids that it would replace or delete."""
    irreversible: frozenset[str]
    drops_word: bool = False


class Stack:
    def __init__(self, site, name):
        self._site, self._name, self._path = site, name, None
        self._has_plans = None

    def _ask(self, method, rest="", **options):
        answer = self._site.api(method, (self._path or "/stacks") + rest, **options)
        if not answer.ok:
            raise RefusedError(f"{method} {rest or 'the stack'}: {answer.status_code} {answer.text[:600]}")
        return answer

    def create(self, fields):
        made = self._ask("POST", json={"stack_name": self._name, **fields}).json()["stack"]
        self._path = f"/stacks/{self._name}/{made['id']}"

    def update(self, fields):
        self._ask("PUT", json=fields)

    def retry(self):
        """A stack that was cancelled refuses until its run has wound down."""
        path = f"{self._path}/retry"
        [answer] = until(lambda: (answer := self._site.api("POST", path)).status_code != 409 and [answer])
        if not answer.ok:
            raise RefusedError(f"POST /retry: {answer.status_code} {answer.text[:600]}")

    def cancel(self, rollback):
        self._ask("POST", "/actions", json={"cancel_update" if rollback else "cancel_without_rollback": None})

    def delete(self):
        self._ask("DELETE")

    def _shown(self):
        return self._ask("GET", params={"resolve_outputs": "false"}).json()["stack"]

    def outcome(self):
        """The state in which the operation ends, and the reason."""
        shown = until(lambda: "PROGRESS" not in (shown := self._shown())["stack_status"] and shown)
        return shown["stack_status"], shown["stack_status_reason"]

    def causes(self):
        found = self._ask("GET", "/diagnosis").json()["diagnostics"]
        return [(item["resource"] or "", item["message"]) for item in found if item["severity"] == "error"]

    def reaches_trap(self):
        """Wait until nothing but the trap is running, or the operation has ended."""
        seen = []

        def is_still():
            resources = self._resources()
            running = {
                resource["resource_type"]
                for resource in resources
                if "PROGRESS" in resource["resource_status"]
                and not resource["resource_type"].endswith(_HOLDERS)
            }
            seen.append(running == {"OS::Heat::TestResource"} and resources)
            return (seen[-1] and seen[-2:] == [resources] * 2) or (not running and not self._is_running())

        until(is_still)
        return self._is_running()

    def _is_running(self):
        return self._shown()["stack_status"] == "UPDATE_IN_PROGRESS"

    def _resources(self):
        return self._ask("GET", "/resources", params={"nested_depth": 9}).json()["resources"]

    def addresses(self):
        """Also of what an update has dropped, and not yet deleted."""
        changes = self._ask("GET", "/plan", params={"operation": "delete"}).json()["changes"]
        return {change["resource"] for change in changes}

    def preview(self, fields):
        changes = self._ask("PUT", "/preview", json=fields).json()["changes"]
        self._has_plans = "physical_id" in changes[0]
        return self._plan(changes)

    def plan(self, operation):
        """None from release 0.1.0, which has only previews."""
        if not self._has_plans:
            return None
        return self._plan(self._ask("GET", "/plan", params={"operation": operation}).json()["changes"])

    def drift(self):
        """Nothing from release 0.1.0, or while a repair would be refused."""
        answer = self._site.api("GET", f"{self._path}/plan", params={"operation": "repair"})
        changes = answer.json()["changes"] if answer.ok else ()
        return [
            f"{change['resource']}: {found['difference']}" for change in changes for found in change["drift"]
        ]

    def _plan(self, changes):
        changes = [change for change in changes if change["change"] in ("replace", "delete")]
        drops_word = any(change["type"] == "OS::Heat::RandomString" for change in changes)
        if self._has_plans:
            doomed = {change["physical_id"] for change in changes if not change["retained"]}
            irreversible = {change["physical_id"] for change in changes if change["irreversible"]}
        else:  # Release 0.1.0 gives addresses alone. Each is taken to mean every object that has it.
            ids = self._ids_by_address()
            irreversible = doomed = {each for change in changes for each in ids[change["resource"]]}
        return Plan(frozenset(doomed), frozenset(irreversible), drops_word)

    def _ids_by_address(self):
        resources, ids = self._resources(), defaultdict(set)
        holders = {
            resource["physical_resource_id"]: resource
            for resource in resources
            if resource["resource_type"].endswith(_HOLDERS)
        }

        def address(resource):
            [link] = (link["href"] for link in resource["links"] if link["rel"] == "stack")
            holder = holders.get(link.rpartition("/")[2])
            return (f"{address(holder)}." if holder else "") + resource["resource_name"]

        for row in resources:
            ids[address(row)].add(row["physical_resource_id"])
        return ids
