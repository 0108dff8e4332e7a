"""What lies behind a stack's outputs and parameters, and behind its resources' properties and attributes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from orchweb.engine.expand import expand_again, root_settings
from orchweb.engine.provenance.expressions import Expressions
from orchweb.engine.provenance.keys import dotted, reach
from orchweb.engine.provenance.reads import Read, reads_for
from orchweb.engine.provenance.settings import contenders
from orchweb.engine.provenance.steps import UNTOLD, Lead
from orchweb.engine.state import FailureRole, OutputState, ResourceState
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import BROKEN, Value, conceal, opened, reveal
from orchweb.resources.base import ID_OUTPUT, NestingType
from orchweb.resources.catalogue import TEMPLATE
from orchweb.resources.nesting.groups import GroupType
from orchweb.resources.resource import MOCKED

_OUTDATED = "The latest operation did not get this far, so the value may be older than the templates."


def _was_not_reached(state: ResourceState) -> bool:
    """Whether a resource still is what an earlier operation made it, since the latest stopped short of it."""
    is_blocked = any(link.role is FailureRole.BLOCKED for link in state.lineage)
    return is_blocked and not (state.unbegun or state.intact)


def keep_untold(stack: StackNode, stored: Mapping[str, Value]) -> None:
    """Expanding works parameters out again. What could not be read of a copy must not be guessed so."""
    stack.state.parameters.update(
        (name, value) for name, value in stored.items() if value is UNTOLD or name.startswith("OS::")
    )


Earlier = Callable[[ResourceState, str, Path], Lead | None]
"""Traces a property, with keys into it, through the files that its resource was last built from."""


class StackLeads:
    """Only the stacks that a trace enters are expanded."""

    def __init__(self, node: StackNode, earlier: Earlier = lambda state, name, keys: None) -> None:
        self.node, self._earlier, self.address = node, earlier, str(node.state.address)
        self._own = Expressions(self, self.address)

    @cached_property
    def _parent(self) -> "StackLeads | None":
        return StackLeads(self.node.parent.stack, self._earlier) if self.node.parent else None

    @cached_property
    def root(self) -> "StackLeads":
        return self._parent.root if self._parent else self

    def inside(self, node: ResourceNode) -> "StackLeads | None":
        if node.child is None and (nested := node.state.nested):
            stored = nested.parameters
            with suppress(ProblemError, KeyError):  # What is stored may not fit the present templates.
                if child := expand_again(node):
                    keep_untold(child, stored)
        return StackLeads(node.child, self._earlier) if node.child else None

    def of(self, resource: ResourceState) -> "tuple[StackLeads, ResourceNode] | None":
        """From the root: a resource's node and its stack, if the templates lead to it."""
        stack: StackLeads | None = self
        for name in resource.stack.address.names:
            stack = stack.inside(stack.node.nodes[name]) if stack and name in stack.node.nodes else None
        return (
            (stack, stack.node.nodes[resource.name]) if stack and resource.name in stack.node.nodes else None
        )

    def named(self, function: str, words: Path, keys: Path) -> Iterator[Lead]:
        """What a function that looks something up finds under these words."""
        name, *rest = words
        if function in ("get_resource", "Ref") and name in self.node.nodes:
            yield self.reference(self.node.nodes[str(name)])
        elif function in ("get_param", "Ref") and name in self.node.scope.parameters:
            yield self.parameter(str(name), (*rest, *keys))
        elif function == "get_attr" and (node := self.node.nodes.get(str(name))):
            if rest:
                yield self.attribute(node, str(rest[0]), tuple(rest[1:]), keys)
            else:
                names = keys[:1] or node.state.resource_type.attribute_names(node.state)
                yield from (self.attribute(node, str(attribute), (), keys[1:]) for attribute in names)

    def facade(self, part: str, keys: Path) -> Iterator[Lead]:
        if self._parent and (owner := self.node.parent):
            expression, source = getattr(owner.definition, part), owner.definition.source / part
            yield from Expressions(self._parent, self.address).behind(expression, source, keys)

    def output(self, name: str, keys: Path = ()) -> Lead:
        definition = self.node.template.outputs[name]
        stored = self.node.state.outputs.get(name) or OutputState(note="It has not been resolved.")
        keys, value = reach(stored.value, keys)

        def sources() -> Iterator[Lead]:
            condition = self._own.condition(definition.condition, definition.source / "condition")
            if condition.value is not False:
                yield from self._own.behind(definition.value, definition.source / "value", keys)
            if definition.condition is not True:
                yield condition

        note = "It is broken." if stored.errors else stored.note
        path = dotted(self.address, "outputs", name, *keys)
        return Lead(
            "output", dotted(name, *keys), value, definition.source, self.address, path, note, sources
        )

    def parameter(self, name: str, keys: Path = ()) -> Lead:
        stack = self.node
        keys, value = reach(stack.scope.parameters[name], keys)
        path = dotted(self.address, "parameters", name, *keys)
        lead = Lead("parameter", dotted(name, *keys), value, None, self.address, path)
        if (declared := stack.template.parameters.get(name)) is None:
            return replace(lead, note="Every stack has this parameter.")
        if value is UNTOLD:
            return replace(lead, written_at=declared.source)
        given = None if stack.parent else root_settings(stack.tree.blueprint, stack.environment).get(name)
        won, lost = contenders(declared, [given, stack.environment.defaults.get(name)], keys)
        if self._parent and stack.parent and stack.made_from and name in stack.made_from.parameters:
            outer, *within = (*stack.made_from.parameters_at[1:], name)
            won, lost = [self._parent.property(stack.parent, outer, (*within, *keys))], won + lost
        note = ""
        if won and won[0].value is None and value is not None and value is not BROKEN:
            note = f"A null becomes this in a parameter of type {declared.type}."
        hidden = declared.hidden or self.hides((name, *keys))
        return replace(
            lead, written_at=declared.source, note=note, sources=won.copy, overridden=lost, hidden=hidden
        )

    def properties(self, node: ResourceNode) -> dict[str, Value]:
        """As they are stored. Of a resource that the last operation did not build, as they would be."""
        definition, state = node.definition, node.state
        if state.properties and not (state.untried or state.intact):
            return state.properties
        wanted = opened(self._own.value(definition.properties, definition.source / "properties"))
        if not isinstance(wanted, dict):
            return dict.fromkeys(state.resource_type.properties or (), BROKEN)
        return dict.fromkeys(state.resource_type.properties or ()) | wanted

    def property(self, node: ResourceNode, name: str, keys: Path = ()) -> Lead:
        definition, state = node.definition, node.state
        if _was_not_reached(state) and (earlier := self._earlier(state, name, keys)):
            return earlier
        keys, value = reach(self.properties(node).get(name), keys)
        source, at = definition.source / "properties", (name, *keys)
        here = Expressions(self, str(state.address))
        whole = here.value(definition.properties, source)
        reached, written = reach(whole, at)
        is_unset = isinstance(reveal(written), dict) and reached != at

        def sources() -> Iterator[Lead]:
            group = self.node.parent
            if self._parent and group and isinstance(group.state.resource_type, GroupType):
                if not is_unset:
                    outer, *within = group.state.resource_type.member_property(state.name, at)
                    yield self._parent.property(group, str(outer), tuple(within))
            elif not is_unset:
                yield from here.behind(definition.properties, source, at if whole is BROKEN else reached)
            if value is not None and (is_unset or written is None):
                label = f"the default of {state.resource_type.name}"
                yield Lead("default", label, value, resource=str(state.address))

        note = "The template does not set it." if is_unset else self._staleness()
        label, path = dotted(state.name, *at), dotted(str(state.address), "properties", *at)
        passes_on = isinstance(state.resource_type, NestingType)
        hidden = self._feeds_hidden(node, name) or (passes_on and self.hides(at))
        return Lead(
            "property", label, value, source.below(at), str(state.address), path, note, sources, (), hidden
        )

    def hides(self, path: Path) -> bool:
        """Whether it goes through the name of a parameter whose value is secret."""
        return not self.node.tree.secrets.names.isdisjoint(path)

    def _feeds_hidden(self, node: ResourceNode, name: str) -> bool:
        file = node.implementation.file
        declared = self.node.tree.bundle.template(file).parameters.get(name) if file else None
        return bool(declared and declared.hidden)

    def _staleness(self) -> str:
        root = self.node.state.owners[0].stack if self.node.state.owner else self.node.state
        return _OUTDATED if self.node.state.blueprint_id != root.blueprint_id else ""

    def reference(self, node: ResourceNode) -> Lead:
        state = node.state
        value = state.reference() if state.shown_id == state.physical_id else conceal(state.reference())
        lead = Lead("reference", f"the id of {state.name}", value, node.definition.source, str(state.address))
        child = self.inside(node) if state.resource_type is TEMPLATE else None
        if child and ID_OUTPUT in child.node.template.outputs:
            return replace(lead, sources=lambda: [child.output(ID_OUTPUT)])
        return lead

    def attribute(self, node: ResourceNode, name: str, steps: Path = (), keys: Path = ()) -> Lead:
        """`steps` follow the name in a `get_attr`, so a group gives them to each member. `keys` do not."""
        state, is_mocked = node.state, name in node.state.data.get(MOCKED, ())
        child = None if is_mocked else self.inside(node)
        if child and state.resource_type is TEMPLATE and name in child.node.template.outputs:
            return child.output(name, (*steps, *keys))
        if child is None:
            steps, keys = (), (*steps, *keys)
        note = "" if child else f"{state.type} gives this."
        try:
            whole = state.attribute(name, Selector(steps))
        except ProblemError as error:
            whole, note = BROKEN, "" if error.problems[0].cause else error.problems[0].message
        keys, value = reach(whole, keys)
        source, label = node.definition.source, dotted(state.name, name, *steps, *keys)
        path = "" if steps else dotted(str(state.address), "attributes", name, *keys)
        lead = Lead(
            "attribute", label, value, source, str(state.address), path, "" if state.unresolved else note
        )
        if is_mocked:
            return replace(lead, kind="mock", note="")
        if child:
            return replace(
                lead,
                computes=True,
                sources=lambda: child.gathered(reads_for(state, name, steps), name, steps, keys),
            )
        if made_from := state.resource_type.attribute_sources.get(name):
            return replace(lead, note="", sources=lambda: [self.property(node, made_from, keys)])
        return lead

    def gathered(self, reads: list[Read], name: str, steps: Path, keys: Path) -> Iterator[Lead]:
        """What its owner's attribute `name` has read. Where a key picks one member, that alone."""
        if not any(read.steps or (read.attribute,) == steps[:1] for read in reads):  # No member took them.
            keys = (*steps, *keys)
        if keys and not name.startswith("resource."):
            key, keys = keys[0], keys[1:]
            by_name = [read for read in reads if key in (read.member, read.output)]
            reads = reads[key:][:1] if isinstance(key, int) else by_name
        for read in reads:
            if read.output in self.node.template.outputs:
                yield self.output(str(read.output), keys)
            elif member := self.node.nodes.get(read.member):
                attribute = read.attribute
                yield (
                    self.attribute(member, attribute, read.steps, keys)
                    if attribute
                    else self.reference(member)
                )
