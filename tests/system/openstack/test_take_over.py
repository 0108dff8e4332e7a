"""A nested stack with a server and volumes, made by the cloud's own Heat, with abandon off."""

from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import pytest

from tests.cloud import kinds
from tests.cloud.contract.support import until
from tests.cloud.openstack.support import REAL
from tests.heat.plan.support import by_address, judged, plan, told
from tests.system.judge.engines import RefusedError
from tests.system.judge.tenants import User

ESTATE = Path(__file__).parent / "estate"
MOTTO = "-Pmotto=made-up-otter"
CHANGED = {"size": 2, "sheds": 1, "door": "10.77.0.201", "word": "welcome"}
OBJECTS = {
    "net": kinds.NETWORK,
    "door": kinds.PORT,
    "key": kinds.KEY_PAIR,
    "house.server": kinds.SERVER,
    **dict.fromkeys(("house.disk", "sheds.0"), kinds.VOLUME),
}


class HeatsStack:
    def __init__(self, heat):
        self.heat, self.name = heat, f"estate-{uuid4().hex[:8]}"
        body = {
            "stack_name": self.name,
            "template": (ESTATE / "main.yaml").read_text(),
            "files": {"house.yaml": (ESTATE / "house.yaml").read_text()},
            "parameters": {"motto": MOTTO.partition("=")[2]},
        }
        self.path = f"/stacks/{self.name}/{heat.call('POST', '/stacks', body)['stack']['id']}"

    def show(self, **query):
        return self.heat.call("GET", self.path, **query)["stack"]

    def wait(self):
        until(lambda: "PROGRESS" not in self.show(resolve_outputs="false")["stack_status"])
        stack = self.show()
        assert stack["stack_status"].endswith("COMPLETE"), stack["stack_status_reason"]
        return {output["output_key"]: output["output_value"] for output in stack["outputs"]}

    def resources(self):
        return by_address(self.heat.call("GET", f"{self.path}/resources", nested_depth=5)["resources"])


@pytest.fixture
def estate(monkeypatch):
    if not (demo := User("demo")).sdk.has_service("orchestration"):
        pytest.skip("The peer was started without Heat.")
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", REAL)
    yield (stack := HeatsStack(demo.heat))
    with suppress(RefusedError):
        demo.heat.delete(stack.path)


def test_it_is_planned_updated_in_heat_taken_over_released_updated_and_deleted(estate, site, cloud):
    estate.wait()
    name, as_demo, files = estate.name, ("--os-cloud", "demo"), ("-t", ESTATE / "main.yaml", MOTTO)
    assert plan(name, ESTATE, *as_demo).changes == {}
    given = [f"-P{key}={value}" for key, value in CHANGED.items()]
    planned, before = plan(name, ESTATE, *as_demo, *given), estate.resources()
    assert told(planned) == {
        "door": "update",
        "house.server": "replace?",  # Its user data has a masked value too.
        "house.disk": "update",
        "house.attachment": "update?",
        "sheds.1": "delete",
    }
    estate.heat.call("PATCH", estate.path, {"parameters": CHANGED})
    outputs, after = estate.wait(), estate.resources()
    assert judged(planned, before, after) == {}

    def objects():
        return {
            address: cloud.get(kind, after[address]["physical_resource_id"])
            for address, kind in OBJECTS.items()
        }

    made = objects()
    taken = site.report("take-over", name, *as_demo, *files)
    assert (taken["status"], taken["outputs"]) == ("ADOPT_COMPLETE", outputs)
    unchanged = site.report("deploy", name, *files, *given, "--dry-run")
    assert {change["change"] for change in unchanged["changes"]} == {"keep"}
    assert site.call("check", name).returncode == 0
    assert site.call("delete", name, "--yes").returncode == 1

    released = site.call("take-over", "--release", name, *as_demo, "--yes")
    assert released.returncode == 0, released.stderr
    listed = estate.heat.call("GET", "/stacks", show_nested="true")["stacks"]
    assert [stack for stack in listed if stack["stack_name"].startswith(name)] == []
    assert objects() == made

    updated = site.report("deploy", name, *files, *given, "-Psize=3", "-Pflavor=m1.small")
    assert (updated["status"], updated["outputs"]) == ("UPDATE_COMPLETE", outputs)
    now = objects()
    assert now["house.disk"]["size"] == 3
    assert now["house.server"]["flavor"]["original_name"] == "m1.small"

    assert site.report("delete", name, "--yes")["status"] == "DELETE_COMPLETE"
    assert objects() == dict.fromkeys(OBJECTS)  # The network cannot go before the port that Heat made.
