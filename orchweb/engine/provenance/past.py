"""Traces a resource that the latest operation never reached through the files that it was built from."""

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.prepare import prepare
from orchweb.engine.provenance.keys import dotted, reach
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.provenance.steps import Lead
from orchweb.engine.state import ResourceState, StackState
from orchweb.hot.diagnostics.source import Path

_NOT_REACHED = "The latest operation did not reach this resource."


class Past(Struct, frozen=True, eq=False):
    operation_id: int
    blueprint: Blueprint
    root: StackState
    """A copy of the present state, for a trace to use up."""


def earlier_property(
    past: Past | None, root: StackLeads | None, resource: ResourceState, name: str, keys: Path
) -> Lead:
    """With no `past` to go by, the trace ends here, rather than on a value that never arrived."""
    if past and root and _restore_owners(root, resource) and (found := root.of(resource)):
        note = f"{_NOT_REACHED} These are the files of operation {past.operation_id}, which built it."
        return replace(found[0].property(found[1], name, keys), note=note, operation=past.operation_id)
    keys, value = reach(resource.properties.get(name), keys)
    address, note = str(resource.address), f"{_NOT_REACHED} The files that it was built from are not known."
    label, path = dotted(resource.name, name, *keys), dotted(address, "properties", name, *keys)
    return Lead("property", label, value, None, address, path, note)


def _restore_owners(root: StackLeads, resource: ResourceState) -> bool:
    """The stacks around a resource may have been updated since. Give them what the earlier files gave."""
    stack: StackLeads | None = root
    for name in resource.stack.address.names:
        if stack is None or (node := stack.node.nodes.get(name)) is None:
            return False
        if node.child is None:
            draft = prepare(node).draft
            node.state.properties, node.state.data = draft.properties, draft.data
        stack = stack.inside(node)
    return True
