"""Shows the tree that validation has walked to the lints of resource types."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice

from orchweb.engine.diagnose import diagnose
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.provenance.steps import MAX_LEVELS, Lead, Piece
from orchweb.engine.provenance.texts import pieces, written_line
from orchweb.engine.state import ResourceState
from orchweb.engine.tree import ResourceNode, StackNode, Tree
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.conversions import Typed
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Document, Path, SourceMap, SourceRange, SourceRef
from orchweb.hot.evaluation.dependencies import references
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.values import Unknown, Value, Why, reveal
from orchweb.resources import lints
from orchweb.resources.base import ID_OUTPUT
from orchweb.resources.catalogue import TEMPLATE
from orchweb.resources.resource import Resource
from orchweb.resources.survey import HOLE, DraftText, Needs

_WRITTEN = ("depends_on", "get_attr", "get_resource", "Ref")
_MAX_PIECES = 10_000


def review(
    tree: Tree,
    nodes: Sequence[ResourceNode],
    twins: Sequence[ResourceNode],
    known: Sequence[Diagnostic],
    check_time: Callable[[], None],
) -> list[Diagnostic]:
    """The warnings about `nodes`, but for those that repeat a `known` diagnostic or may follow from one."""
    misspelt = {found.resource for found in known if found.code == codes.UNKNOWN_PROPERTY.name}
    refused = {_record_of(found) for found in known if found.code == codes.CONSTRAINT.name}
    warnings = []
    for resource, problem in lints.review(_TreeSurvey(tree, nodes, twins, known, check_time)):
        assert isinstance(resource, ResourceState)
        warning = diagnose(problem.as_warning(), resource.stack, resource)
        is_repeated = problem.code is codes.CLOUD_WILL_REFUSE and _record_of(warning) in refused
        if not is_repeated and (problem.source or warning.resource not in misspelt):
            warnings.append(warning)
    return warnings


def _record_of(diagnostic: Diagnostic) -> tuple[str | None, str]:
    """The map in which the diagnostic points at a key."""
    return diagnostic.file, (diagnostic.path or "").rpartition(".")[0]


class _TreeSurvey:
    """See `Survey`."""

    def __init__(
        self,
        tree: Tree,
        nodes: Sequence[ResourceNode],
        twins: Sequence[ResourceNode],
        known: Iterable[Diagnostic],
        check_time: Callable[[], None],
    ) -> None:
        self._tree, self._check_time = tree, check_time
        self._nodes: dict[Resource, ResourceNode] = {node.state: node for node in (*nodes, *twins)}
        self._broken = {found.resource_id for found in known if found.is_error}
        self._by_type: dict[str, list[Resource]] = {}
        self._samples: dict[str, list[Resource]] = {}
        self._read_by_outputs = cache(_read_by_outputs)
        families: dict[tuple[int, SourceRef, str | None], int] = {}
        family_of: dict[ResourceNode | None, int] = {None: -1}
        for node in nodes:
            key = family_of.get(node.stack.parent, -1), node.definition.source, node.definition.type
            is_first = key not in families
            family_of[node] = families.setdefault(key, len(families))
            if not (state := node.state).external and _is_evaluated(state):
                self._by_type.setdefault(state.resource_type.name, []).append(state)
                if is_first:
                    self._samples.setdefault(state.resource_type.name, []).append(state)

    def every(self, *type_names: str) -> Sequence[Resource]:
        self._check_time()
        return [resource for name in type_names for resource in self._by_type.get(name, ())]

    def samples(self, *type_names: str) -> Sequence[Resource]:
        self._check_time()
        return [resource for name in type_names or self._samples for resource in self._samples.get(name, ())]

    def find(self, value: Value) -> Resource | None:
        self._check_time()
        found = self._tree.find(value) if isinstance(reveal(value), str | Unknown) else None
        if (
            found
            and found.resource_type is TEMPLATE
            and found.child
            and ID_OUTPUT in found.child.output_names
        ):
            inner = TEMPLATE.reference(found)  # A template can pass itself off as one of its resources.
            return self.find(inner) if self._tree.find(inner) is not found else None
        return found if found in self._nodes and _is_evaluated(found) else None

    def origin(self, resource: Resource, path: Path) -> Resource | None:
        if found := self.find(Selector(path).select(resource.properties)):
            return found
        end = self._way(resource, path)[-1]
        return self._by_address.get(end.resource) if end.kind in ("attribute", "reference") else None

    def is_awaited_parameter(self, resource: Resource, path: Path) -> bool:
        """A key that a parameter of type json turns out to lack gives empty text."""
        end = self._way(resource, path)[-1]
        is_awaited = isinstance(end.value, Typed) and end.value.reason is Why.NOT_GIVEN
        return is_awaited and end.kind == "parameter" and end.value.type != "json"

    def stands_with(self, resource: Resource, name: str, other: Resource) -> bool:
        if self._nodes[resource].stack.tree.supposing or not self._nodes[other].stack.tree.supposing:
            return True
        return all(lead.kind in ("property", "literal", "default") for lead in self._way(resource, (name,)))

    @cached_property
    def _by_address(self) -> dict[str, Resource]:
        return {str(resource.address): resource for resource in reversed(self._nodes)}

    def _lead(self, resource: Resource, path: Path) -> Lead:
        self._check_time()
        node = self._nodes[resource]
        return StackLeads(node.stack).property(node, str(path[0]), path[1:])

    def _way(self, resource: Resource, path: Path) -> list[Lead]:
        """The leads that have the property's very value. An `if` with no branch taken ends them."""
        way = [self._lead(resource, path)]
        while not way[-1].computes and len(way) < MAX_LEVELS:
            sources = list(islice(way[-1].sources(), 2))
            if not sources or (way[-1].label == "if" and len(sources) == 1):
                break
            way.append(sources[0])
        return way

    def text(self, resource: Resource, path: Path) -> DraftText:
        @cache
        def parts() -> list[Piece]:
            found = list(islice(pieces(self._lead(resource, path)), _MAX_PIECES + 1))
            hole = Piece(HOLE, depth=MAX_LEVELS)
            return [hole] if found[_MAX_PIECES:] else [hole if part.text is None else part for part in found]

        def assembled() -> str:
            return "".join(part.text or "" for part in parts())

        def place_of(number: int) -> SourceRef | None:
            if assembled() != text or not (place := written_line(parts(), number)):
                return None
            file, lines, line = place
            written = lines[line - 1] if line <= len(lines) else ""
            at = SourceRange(line, len(written) - len(written.lstrip()) + 1, line, len(written.strip()) or 1)
            document = self._tree.bundle.parsed(file) if file in self._tree.bundle.templates else None
            return SourceRef(document or Document(file, None, lambda: SourceMap("\n".join(lines))), exact=at)

        self._check_time()
        value = reveal(Selector(path).select(resource.properties))
        is_open = isinstance(value, Unknown) and not value.referent and value.reason is not Why.BROKEN
        text = value if isinstance(value, str) else assembled() if is_open else ""
        return DraftText(text, place_of)

    def holder(self, resource: Resource) -> Resource | None:
        self._check_time()
        parent = self._nodes[resource].stack.parent
        return parent.state if parent else None

    def siblings(self, resource: Resource) -> dict[Address, Resource]:
        return {node.state.address: node.state for node in self._nodes[resource].stack.nodes.values()}

    def needs(self, resource: Resource) -> Needs:
        node = self._nodes[resource]
        stack, definition = node.stack, node.definition
        referred = (
            reference.resource
            for expression in (definition.properties, definition.metadata)
            for reference in references(expression, stack.scope, every_branch=True)
        )
        return Needs(
            list(_states(stack, referred)),
            list(_states(stack, (name for name, _ in definition.depends_on))),
            [other.state for other, reference in node.dependencies.items() if reference.how not in _WRITTEN],
        )

    def is_in_output(self, resource: Resource) -> bool:
        return resource.name in self._read_by_outputs(self._nodes[resource].stack)

    def is_broken(self, resource: Resource) -> bool:
        return str(resource.id) in self._broken

    def file_of(self, resource: Resource) -> str:
        return self._nodes[resource].definition.source.file


def _is_evaluated(resource: Resource) -> bool:
    """A resource whose update is refused keeps the properties that it had, and that may be none."""
    return bool(resource.properties or not resource.resource_type.properties)


def _states(stack: StackNode, names: Iterable[str]) -> Iterator[Resource]:
    return (stack.nodes[name].state for name in dict.fromkeys(names) if name in stack.nodes)


def _read_by_outputs(stack: StackNode) -> set[str]:
    values = (output.value for output in stack.template.outputs.values())
    return {found.resource for value in values for found in references(value, stack.scope, every_branch=True)}
