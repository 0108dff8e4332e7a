"""Every route of a stack, with requests that a root stack would accept, aimed at the other kinds of stack."""

import json

import pytest

from orchweb.stacks import operations
from orchweb.stacks.models import Stack
from tests.support import Stacks, hot, resource
from tests.system.trust.routes import all_routes
from tests.system.trust.visitors import Visitor

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
TEMPLATE = hot({"echo": resource("Value", value=1), "net": resource("OS::Neutron::Net")})
ACTIONS = ("suspend", "resume", "check", "cancel_update", "cancel_without_rollback")
OPERATIONS = ("retry", "repair", "rollback", "restore", "delete")


def requests(route, path):
    bodies = [{name: None} for name in ACTIONS] if path.endswith("/actions") else [{}, {"template": TEMPLATE}]
    queries = (
        [f"?operation={name}" for name in OPERATIONS] if route.is_api and path.endswith("/plan") else [""]
    )
    for method in METHODS:
        for body in bodies if route.is_api and method != "GET" else [{}]:
            yield from ((method, path + query, json.dumps(body)) for query in queries)


def deleted_with_its_cloud(world):
    stacks = Stacks(world.owner)
    stack = stacks.create(TEMPLATE)
    operations.delete(world.owner, stack)
    stacks.wait(stack).family.update(cloud="removed")
    return stack, "net"


KINDS = {
    "a copy": lambda world: (world.copy, "echo"),
    "a nested stack": lambda world: (Stack.objects.get(root=world.stack, parent=world.stack), "box"),
    "a deleted stack whose cloud was removed": deleted_with_its_cloud,
}


@pytest.mark.parametrize("kind", KINDS)
def test_no_route_breaks_on(world, kind):
    stack, name = KINDS[kind](world)
    ids = world.ids | {"stack_id": stack.pk, "stack_name": stack.name, "resources/name": name}
    visitor = Visitor(world.owner)
    answers = {
        (method, path, body): visitor.send(method, path, body)
        for route in all_routes()
        if "%(stack_id)s" in route.form
        for method, path, body in requests(route, route.path(ids))
    }
    assert [asked for asked, answer in answers.items() if answer.status >= 500] == []
    assert sum(answer.status == 200 for answer in answers.values()) > 10


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_a_copy_has_no_update_to_preview(world, method):
    path = f"/v1/{world.owner.project_id}/stacks/{world.copy.name}/{world.copy.pk}/preview"
    answer = Visitor(world.owner).send(method, path, json.dumps({"template": TEMPLATE}))
    assert answer.status == 400
    assert "is a read-only copy of a stack at" in answer.text
