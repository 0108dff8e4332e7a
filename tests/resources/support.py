"""Shorthand for the tests of resource types."""

import pytest

from orchweb.engine.plan.validate import validate
from orchweb.stacks import operations
from orchweb.stacks.models import Event
from tests.support import blueprint, resource


def attr(*path):
    return {"get_attr": list(path)}


def ref(name):
    return {"get_resource": name}


def members(stack, group):
    """The names of a group's members."""
    found = stack.all_resources.filter(stack__address=group, retired=False)
    return sorted(found.values_list("name", flat=True))


def batches(stack, group):
    """What the latest operation did to a group's members, as the sets that were in progress together."""
    events = stack.operation.events.filter(stack__address=group, resource_id__isnull=False)
    found, running = [], 0
    for event in events.exclude(action="SIGNAL").order_by("pk"):
        if event.status == "IN_PROGRESS":
            if not running:
                found.append(set())
            found[-1].add(f"{event.action.lower()} {event.name}")
        running += 1 if event.status == "IN_PROGRESS" else -1
    return found


def last_signal(stack, address):
    """What the event log says came of the latest signal to a resource."""
    return Event.objects.filter(root=stack, address=address, action="SIGNAL").latest("pk").reason


def diagnostics(main, *args, **kwargs):
    return validate(blueprint(main, *args, **kwargs)).diagnostics


def refusal(stacks, main, *args, **kwargs):
    """The one diagnostic with which a create is refused."""
    with pytest.raises(operations.InvalidError) as raised:
        stacks.start(main, *args, **kwargs)
    [diagnostic] = raised.value.diagnostics
    return diagnostic


def adopt(stacks, main, exported, **kwargs):
    plan = blueprint(main, **kwargs)
    return stacks.wait(operations.create(stacks.member, "adopted", plan, adopt=exported))


ROLLBACK = operations.Options(disable_rollback=False)


def failing_after(resources):
    """The same resources, and one that fails once they are all built."""
    return resources | {"bad": resource("TestResource", list(resources), fail=True)}


def group(count, member, **properties):
    return resource("ResourceGroup", count=count, resource_def=member, **properties)
