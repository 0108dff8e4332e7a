"""What a Heat holds of a stack that is to leave it."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Self
from urllib.parse import quote

from msgspec import Struct

from orchweb.engine.diagnose import diagnose
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.engine.tree import StackNode
from orchweb.heat.client import Heat, stack_path
from orchweb.heat.inspection import fetch
from orchweb.heat.inspection.reading import Reading, Record, entries
from orchweb.heat.inspection.state import HeatStack
from orchweb.heat.plan.before import rebuild, record_of
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.limits import Limits
from orchweb.hot.values import reveal
from orchweb.resources.base import NestingType
from orchweb.resources.heat.resource_group import ResourceGroup
from orchweb.resources.heat.wait_handles import Handle
from orchweb.resources.nova.key_pair import KeyPair
from orchweb.resources.swift import polling

MEND_IT = "Update the stack in Heat until it is complete."


class Holder(Struct, frozen=True):
    """The stack in Heat that owns what was taken over."""

    origin: str
    heat_name: str
    heat_id: str
    fingerprint: str
    """Stands for the ids of all its resources."""

    @classmethod
    def of(cls, reading: Reading) -> Self:
        records = map(Record.of, reading.resources)
        held = sorted((record.stack_id, record.name, record.physical_id) for record in records)
        return cls(
            reading.origin, reading.root.name, reading.id, hashlib.sha256(ascii(held).encode()).hexdigest()
        )


def path_of(stack: object) -> str:
    assert isinstance(stack, HeatStack)
    return stack_path(stack.name, stack.heat_id)


def read_for_take_over(heat: Heat, name_or_id: str, limits: Limits) -> Reading:
    """With what no listing has: private keys, the signals of handles, and where in Swift servers poll."""
    reading = fetch.read_exactly(heat, name_or_id)
    bodies = {(record.stack_id, record.name): record.body for record in map(Record.of, reading.resources)}

    def complete(state: ResourceState) -> None:
        record = record_of(state)
        assert record
        path, body = (
            f"{path_of(state.stack)}/resources/{quote(state.name, safe='')}",
            bodies[record.stack_id, record.name],
        )
        if isinstance(state.resource_type, KeyPair):
            body["attributes"] = entries(heat.get(path, with_attr="private_key").get("resource")).get(
                "attributes"
            )
        else:
            body["metadata"] = heat.get(f"{path}/metadata").get("metadata")

    with ThreadPoolExecutor(fetch.THREADS, thread_name_prefix="heat") as pool:
        list(pool.map(complete, filter(_has_more, rebuild(reading, limits).root.walk())))
    return reading


def _has_more(state: ResourceState) -> bool:
    if state.untried or state.external:
        return False
    if isinstance(state.resource_type, KeyPair):
        return bool(state["save_private_key"])
    return isinstance(state.resource_type, Handle) or polls_swift(state)


def polls_swift(state: ResourceState) -> bool:
    return "software_config_transport" in state.properties and polling.is_chosen(state)


def held(state: ResourceState, message: str, hint: str = MEND_IT) -> Diagnostic:
    """The message may have the resource's `{name}`, and its `{status}`."""
    problem = codes.HELD_IN_HEAT(
        message, name=str(state.address), status=f"{state.action}_{state.status}", hint=hint
    )
    return diagnose(problem, state.stack, state)


def loose_ends(root: StackNode) -> Iterator[Diagnostic]:
    """Where Heat does not hold just what its files say, so that any update there would build or delete."""
    for stack in root.state.stacks():
        yield from (
            held(old, "An earlier {name} was replaced, and Heat has yet to delete it.")
            for old in stack.retired
        )
    for node in root.walk():
        state = node.state
        if state.untried:
            yield from [held(state, "Heat has not built {name}.")] if node.is_reached else ()
        elif node not in node.stack.order:
            yield held(state, "Heat still has {name}, which its files no longer have.")
        elif not isinstance(state.resource_type, NestingType) or state.external:
            if state.status is not Status.COMPLETE or state.action in (Action.DELETE, Action.SUSPEND):
                yield held(state, "{name} is {status} in Heat.")
        elif state.nested is None:
            yield held(
                state,
                "Heat does not show what is inside {name}.",
                "Take that stack over by itself, once this one has let go of it.",
            )
        elif isinstance(state.resource_type, ResourceGroup):
            count = reveal(state.properties.get("count"))
            if isinstance(count, int) and count != len(state.nested.members):
                yield held(state, "The group {name} does not have as many members as its count says.")
