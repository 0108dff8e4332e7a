"""Finds the value that a path names: `[ADDRESS.]SECTION.NAME[.KEY...]`.

Names may hold dots themselves, so a path is not split, but matched against the names that exist.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial

from orchweb.engine.provenance.keys import reach
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.provenance.steps import Lead
from orchweb.engine.tree import ResourceNode
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.values import Secret, Value, conceal, opened

FORMS = "outputs.NAME, parameters.NAME, RESOURCE.properties.NAME or RESOURCE.attributes.NAME"


class NoSuchValueError(LookupError):
    """The text says which part of the path is wrong."""


def find(root: StackLeads, path: str, *, revealed: bool) -> Lead:
    """Unless `revealed`, keys are not followed into a secret, since that would tell which keys it has."""
    search = _PathSearch(revealed)
    for spelling in dict.fromkeys((path, re.sub(r"\[(-?\d+)\]", r".\1", path))):
        for lead in search.in_stack(root, spelling):
            return lead
    raise NoSuchValueError(search.complaint or f"A path is one of {FORMS}.")


def _matches(rest: str, names: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each name that `rest` starts with, the longest first, and what follows it."""
    ends = [match.start() for match in re.finditer(r"\.", rest)] + [len(rest)]
    return ((rest[:end], rest[end + 1 :]) for end in reversed(ends) if rest[:end] in names)


class _PathSearch:
    def __init__(self, revealed: bool) -> None:
        self._revealed = revealed
        self.complaint, self._unmatched = "", -1
        """About the attempt that came furthest."""

    def _names(self, rest: str, names: Collection[str], owner: str, noun: str) -> Iterator[tuple[str, str]]:
        yield from _matches(rest, names)
        self._complain(rest, names, owner, noun)

    def _complain(self, rest: str, names: Collection[str], owner: str, noun: str) -> None:
        if not self.complaint or len(rest) < self._unmatched:
            word = rest.partition(".")[0][:200]
            plural = f"{noun[:-1]}ies" if noun == "property" else f"{noun}s"
            hint = suggest(word, names, plural) or ""
            if noun == "resource":
                hint += f" A path is one of {FORMS}."
            missing = f"{owner} has no {noun} {word}." if word else f"Name one of the {plural} of {owner}."
            self.complaint, self._unmatched = f"{missing} {hint.strip()}".strip(), len(rest)

    def in_stack(self, stack: StackLeads, rest: str) -> Iterator[Lead]:
        node, owner = stack.node, stack.address or "The stack"
        section, _, within = rest.partition(".")
        if section == "outputs":
            for name, keys in self._names(within, node.template.outputs, owner, "output"):
                yield from self._keyed(keys, partial(stack.output, name))
        if section == "parameters":
            for name, keys in self._names(within, node.scope.parameters, owner, "parameter"):
                yield from self._keyed(keys, partial(stack.parameter, name))
        if section == "resources":
            yield from self.in_stack(stack, within)
        for name, further in self._names(rest, node.nodes, owner, "resource"):
            yield from self._in_resource(stack, node.nodes[name], further)
        for name, keys in _matches(rest, node.template.outputs):  # An output needs no section.
            yield from self._keyed(keys, partial(stack.output, name))

    def _in_resource(self, stack: StackLeads, node: ResourceNode, rest: str) -> Iterator[Lead]:
        state, child = node.state, stack.inside(node)
        section, _, within = rest.partition(".")
        if section == "properties":
            for name, keys in self._names(within, stack.properties(node), str(state.address), "property"):
                yield from self._keyed(keys, partial(stack.property, node, name))
        if section == "attributes":
            names = {*state.resource_type.attribute_names(state), *state.attributes}
            if child and child.node.state.is_group:  # A group has every attribute of its members.
                names.add(within.partition(".")[0])
            for name, keys in self._names(within, sorted(names), str(state.address), "attribute"):
                yield from self._keyed(keys, partial(stack.attribute, node, name, ()))
        if child:
            yield from self.in_stack(child, rest)
        else:
            self._complain(rest, ("properties", "attributes"), str(state.address), "section")

    def _keyed(self, rest: str, lead_at: Callable[[Path], Lead]) -> Iterator[Lead]:
        whole = lead_at(())
        for keys in self._keys(conceal(whole.value) if whole.hidden else whole.value, rest, whole.path):
            yield lead_at(keys)

    def _keys(self, value: Value, rest: str, path: str) -> Iterator[Path]:
        if not rest or value is None or (isinstance(value, Secret) and not self._revealed):
            yield ()
            return
        holder = opened(value)
        names: Collection[str] = holder if isinstance(holder, dict) else ()
        if isinstance(holder, list):
            names = [str(index) for index in range(len(holder))]
        for name, further in self._names(rest, names, path, "key"):
            keys, inner = reach(holder, [name])
            yield from ((*keys, *deeper) for deeper in self._keys(inner, further, f"{path}.{name}"))
