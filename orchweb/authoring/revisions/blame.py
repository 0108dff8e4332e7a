"""Finds the changed lines because of which a resource is destroyed.

It traces the value that forces the change, in the new files and then in the old, and keeps the places on the
way at which the two differ.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from msgspec import Struct, field

from orchweb.authoring.project_file import Root
from orchweb.engine.implementation import is_built_in
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import ChangedLine, PlannedChange
from orchweb.engine.provenance.changes import differences
from orchweb.engine.provenance.expressions import Expressions
from orchweb.engine.provenance.keys import reach
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.provenance.steps import MAX_LEVELS, Lead
from orchweb.engine.tree import ResourceNode
from orchweb.hot.address import Address
from orchweb.hot.bundle import Bundle, join
from orchweb.hot.diagnostics.source import Document, Path, SourceRef, split_lines
from orchweb.hot.diagnostics.spelling import shared_start
from orchweb.hot.template.reader import MEMBER_DEFINITIONS
from orchweb.hot.values import Value

MAX_LINES = 4
MAX_LEADS = 2_000
"""For one value."""
Found = tuple[StackLeads, ResourceNode]


class TracedSide(Struct):
    """The stack, as the files on one side make it."""

    root: Root
    leads: StackLeads
    is_old: bool
    _stacks: dict[tuple[str, ...], StackLeads | None] = field(default_factory=dict)

    @property
    def bundle(self) -> Bundle:
        return self.leads.node.tree.bundle

    def stack(self, names: tuple[str, ...]) -> StackLeads | None:
        if names and names not in self._stacks:
            found = self.resource(Address(names))
            self._stacks[names] = found and found[0].inside(found[1])
        return self._stacks[names] if names else self.leads

    def resource(self, address: Address) -> Found | None:
        stack, name = self.stack(address.names[:-1]), address.names[-1]
        return (stack, stack.node.nodes[name]) if stack and name in stack.node.nodes else None

    def line(self, source: SourceRef) -> ChangedLine:
        return ChangedLine(source.file, source.range.line, self.is_old)


class Blame:
    def __init__(
        self, old: TracedSide, new: TracedSide, changes: Iterable[PlannedChange], renamed: Mapping[str, str]
    ) -> None:
        """`renamed` has the old name of a file by its new."""
        self._old, self._new = old, new
        self._changes = {str(change.address): change for change in changes}
        self._counterparts = {False: dict(renamed), True: {was: now for now, was in renamed.items()}}
        self._lines: dict[str, list[ChangedLine]] = {}
        self._of_members: dict[Address, list[ChangedLine]] = {}

    def lines(self, change: PlannedChange) -> tuple[ChangedLine, ...]:
        """If no line is found to have changed, that of the resource."""
        if found := self._of_change(change):
            return tuple(found)
        for version in (self._new, self._old):
            if place := version.resource(change.address):
                return (version.line(place[1].definition.source),)
        return ()

    def _of_change(self, change: PlannedChange) -> list[ChangedLine]:
        if (key := str(change.address)) not in self._lines:
            self._lines[key] = []  # Values may lead back to their own resource by way of a parent.
            self._lines[key] = list(dict.fromkeys(self._search(change)))[:MAX_LINES]
        return self._lines[key]

    def _search(self, change: PlannedChange) -> list[ChangedLine]:
        address, above = change.address, change.address.above
        owner = self._changes.get(str(above)) if above.names else None
        if owner and owner.action in (ChangeAction.DELETE, ChangeAction.REPLACE):
            return self._of_change(owner)
        self._pair_templates(above)
        if change.action is ChangeAction.DELETE:
            found = self._of_deletion(address, owner)
        elif change.because == "type":
            found = self._of_type(address)
        else:
            found = self._of_properties(change, change.blamed)
        return found or self._of_type(above)

    def _pair_templates(self, address: Address) -> None:
        """A stack's template has been renamed if each side lacks the other's file."""
        old, new = (version.stack(address.names) for version in (self._old, self._new))
        if old and new and address.names:
            self._pair_templates(address.above)
            was, now = old.node.template.source.file, new.node.template.source.file
            if was not in self._new.bundle.files and now not in self._old.bundle.files:
                self._counterparts[True][was], self._counterparts[False][now] = now, was

    def _of_deletion(self, address: Address, owner: PlannedChange | None) -> list[ChangedLine]:
        stack, name = self._new.stack(address.names[:-1]), address.names[-1]
        if owner and (stack is None or stack.node.state.is_group):
            if owner.address not in self._of_members:
                names = [changed.name for changed in owner.properties]
                deciding = [name for name in names if name not in MEMBER_DEFINITIONS] or names
                self._of_members[owner.address] = self._of_properties(owner, deciding)
            return self._of_members[owner.address]
        if stack and name in stack.node.template.resources:
            return self._of_condition(address, self._new) or self._of_condition(address, self._old)
        found = self._old.resource(address)
        if not (found and stack):
            return []
        is_other_template = found[0].node.template.source.file != stack.node.template.source.file
        chosen_by = self._of_type(address.above) if is_other_template else []
        return [*chosen_by, *self._difference(found[1].definition.source, self._old)]

    def _of_condition(self, address: Address, version: TracedSide) -> list[ChangedLine]:
        stack = version.stack(address.names[:-1])
        if not stack or not (definition := stack.node.template.resources.get(address.names[-1])):
            return []
        source = definition.source / "condition"
        lead = Expressions(stack, stack.address).condition(definition.condition, source)
        return [*self._difference(source, version), *self._behind(lead, version, set())]

    def _of_type(self, address: Address) -> list[ChangedLine]:
        """The `type` of a resource or of those around it, and the registry's entries for that."""
        found: list[ChangedLine] = []
        for version in (self._new, self._old) if address.names else ():
            if not found and (place := version.resource(address)):
                definition, registry = place[1].definition, place[0].node.environment.registry
                entries = registry.resolve(definition.type or "", definition.name, is_built_in).via
                for source in (definition.source / "type", *(entry.source for entry in entries)):
                    found += self._difference(source, version)
        return found or (self._of_type(address.above) if address.names else [])

    def _of_properties(self, change: PlannedChange, names: Sequence[str]) -> list[ChangedLine]:
        found: list[ChangedLine] = []
        for changed in (changed for changed in change.properties if changed.name in names):
            differing = islice(differences(changed.old, changed.new, ()), MAX_LINES)
            for keys in [keys for keys, _, _ in differing] or [()]:
                own: list[ChangedLine] = []
                for version in (self._new, self._old):
                    if not own and (place := version.resource(change.address)):
                        own = self._behind(place[0].property(place[1], changed.name, keys), version, set())
                found += own
        return found

    def _behind(
        self, lead: Lead, version: TracedSide, seen: set[object], level: int = 0
    ) -> list[ChangedLine]:
        """The deepest places that differ, and each look-up that now names something else."""
        if (key := lead.path or object()) in seen or len(seen) > MAX_LEADS or level > MAX_LEVELS:
            return []
        seen.add(key)
        sources = list(islice(lead.sources(), MAX_LEADS))
        found = [line for source in sources for line in self._behind(source, version, seen, level + 1)]
        if lead.kind in ("reference", "attribute"):
            other = None if sources else self._changes.get(lead.resource)
            return found if other is None or other.action is ChangeAction.KEEP else self._of_change(other)
        if lead.kind == "parameter":
            return found or self._of_project_value(lead, version)
        is_look_up = any(source.kind in ("parameter", "reference", "attribute") for source in sources[:1])
        if lead.written_at and (not found or (is_look_up and lead.label.startswith("get_"))):
            found = [*self._difference(lead.written_at, version), *found]
        return found or (self._of_file(lead, version) if lead.file else [])

    def _of_project_value(self, lead: Lead, version: TracedSide) -> list[ChangedLine]:
        name, root = str(lead.written_at.path[1]) if lead.written_at else "", version.root
        if lead.resource or not root.source or name not in root.parameters:
            return []
        is_same = root.parameters[name] == self._other(version).root.parameters.get(name)
        return [] if is_same else [version.line(root.source / "parameters" / name)]

    def _of_file(self, lead: Lead, version: TracedSide) -> list[ChangedLine]:
        assert lead.written_at
        name, call = lead.file, lead.written_at
        twin = join(self._counterpart(call.file, version), _written(call.document, call))
        ours, theirs = version.bundle.files.get(name), self._other(version).bundle.files.get(twin)
        if ours is None or theirs is None or ours == theirs:
            return []
        lines = split_lines(ours)
        return [
            ChangedLine(name, min(shared_start(lines, split_lines(theirs)) + 1, len(lines)), version.is_old)
        ]

    def _counterpart(self, file: str, version: TracedSide) -> str:
        return self._counterparts[version.is_old].get(file, file)

    def _other(self, version: TracedSide) -> TracedSide:
        return self._new if version.is_old else self._old

    def _difference(self, source: SourceRef, version: TracedSide) -> Iterator[ChangedLine]:
        """The first line at or under `source` that the other side lacks, or has otherwise."""
        other = self._other(version)
        twin = other.bundle.parsed(self._counterpart(source.file, version))
        ours, theirs = _written(source.document, source), _written(twin, source)
        if (keys := _first_difference(theirs, ours)) is not None:
            here = source.below(keys)
            there = twin and SourceRef(twin, here.path)
            if (
                there
                and _written(twin, there) is not _ABSENT
                and (version.is_old or _written(source.document, here) is _ABSENT)
            ):
                yield other.line(there)
            else:
                yield version.line(here)


_ABSENT = object()


def _written(document: Document | None, source: SourceRef) -> Value:
    reached, value = reach(document.data, source.path) if document else (None, None)
    return value if reached is not None and len(reached) == len(source.path) else _ABSENT


def _first_difference(old: Value, new: Value) -> Path | None:
    """It goes into lists too, since each item may have a line."""
    for keys, was, now in differences(old, new, ()):
        if not (isinstance(was, list) and isinstance(now, list)):
            return keys
        index = shared_start(was, now)
        inner = _first_difference(was[index], now[index]) if len(was) == len(now) else None
        return (*keys, index, *(inner or ()))
    return None
