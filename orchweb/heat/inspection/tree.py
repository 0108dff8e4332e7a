"""Expands a blueprint as a run would, with what Heat says in place of what a run would do."""

import re
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint, learn_hidden
from orchweb.engine.diagnose import diagnose
from orchweb.engine.expand import expand_child, expand_into, expand_root
from orchweb.engine.plan.lint import Linter
from orchweb.engine.plan.prepare import prepare
from orchweb.engine.provenance.related import related_places
from orchweb.engine.provenance.steps import UNTOLD
from orchweb.engine.state import Dependency, FileRange, StackState, Status
from orchweb.engine.tree import ResourceNode, StackNode, Tree
from orchweb.heat.inspection import values
from orchweb.heat.inspection.reading import Json, Reading, Record, entries, items, text
from orchweb.heat.inspection.sources.deployed import SETTINGS
from orchweb.heat.inspection.state import MASKED, HeatResource, HeatStack, OutdatedTest
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.constraints import Checking
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.source import Document, SourceMap
from orchweb.hot.environment.binding import Setting
from orchweb.hot.environment.reader import Environment
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.declarations import Names
from orchweb.hot.template.reader import ResourceDefinition, Template
from orchweb.hot.values import MASK, Value
from orchweb.hot.versions import WALLABY
from orchweb.resources.base import Child
from orchweb.resources.nesting.groups import GroupType

_GROUP_TYPE = re.compile(r"(Group|Chain|Deployments)$")


class RebuiltTree:
    """`spell(file, type)` gives a type that Heat lists as that file would write it.

    A tree that is `comparable` takes from Heat only the attributes, so that the same files give the same
    values when a plan evaluates them again. An attribute that `is_outdated` is unknown.
    """

    def __init__(
        self,
        reading: Reading,
        blueprint: Blueprint,
        bundle: Bundle,
        root_id: UUID,
        spell: Callable[..., str],
        *,
        comparable: bool = False,
        is_outdated: OutdatedTest | None = None,
    ) -> None:
        self._comparable, self._is_outdated = comparable, is_outdated
        self._reading, self._spell = reading, spell
        self._listed: dict[str, dict[str, Record]] = {}
        for record in map(Record.of, reading.resources):
            self._listed.setdefault(record.stack_id, {}).setdefault(record.name, record)
        self._summaries = {text(body.get("id")): Record.of(body, "stack") for body in reading.nested}
        self.deployments: dict[str, Json] = {text(body.get("id")): body for body in reading.deployments}
        self.stacks: dict[str, HeatStack] = {}
        """By Heat's ids."""
        self.own_errors: dict[ResourceNode, list[Diagnostic]] = {}
        """The errors that our own evaluation finds. Heat may not have minded them, or not got that far."""
        self._warnings: list[Diagnostic] = []
        settings = (reading.stack.get("parameters"), *map(reading.environment.get, SETTINGS))
        shown = (entry for section in settings for entry in entries(section).items())
        self._masked_names = {name for name, value in shown if value == MASK}
        """The names of the parameters that Heat hides, whatever the templates that we have say of them."""
        project = text(entries(reading.stack.get("parameters")).get("OS::project_id"))
        self.root = HeatStack(name=reading.root.name, project_id=project, id=root_id, heat_id=reading.id)
        _take_status(self.root, reading.root)
        self.tree = Tree(_with_heats_parameters(blueprint, bundle, reading), bundle, Checking(bundle.limits))
        self.tree.deploying, self.tree.trace = False, related_places
        masked = Names(hidden=set(self._masked_names))
        names = learn_hidden(self.tree.blueprint, bundle, self.tree.secrets, masked)
        self.hidden_names = names.hidden
        self._linter = Linter(names)
        self.node = self._root()

    @property
    def warnings(self) -> list[Diagnostic]:
        """Heat has accepted the stack, so a file that is missing is only one that it did not give us."""
        found, missing = (*self._warnings, *self._linter.warnings), codes.MISSING_FILE.name
        return [remark for remark in found if remark.severity is Severity.WARNING and remark.code != missing]

    def _root(self) -> StackNode:
        expanded = expand_root(self.tree, self.root)
        if (node := expanded.node) is None:
            self._warnings += (diagnostic.as_warning() for diagnostic in expanded.diagnostics)
            empty = Document(self.tree.blueprint.template, None, lambda: SourceMap(""))
            node = StackNode(self.tree, self.root, Template(empty.top, WALLABY, {}), Environment(), {})
        else:
            self._warnings += expanded.diagnostics
        unknown = masked_defaults(self._reading)
        if not self._reading.environment or self._reading.is_emptied:
            unknown = dict.fromkeys(self.tree.bundle.declared_types, UNTOLD)
        written = node.environment.defaults
        settings = {name: Setting(value, None, written.get(name)) for name, value in unknown.items()}
        node.environment = replace(node.environment, defaults={**written, **settings})
        self._stack(node, self.root)
        values.take_root_outputs(node, self._reading)
        return node

    def _stack(self, stack: StackNode, state: HeatStack) -> None:
        self.stacks[state.heat_id] = state
        state.parameters["OS::stack_id"] = state.heat_id
        listed = self._listed.pop(state.heat_id, {})
        self._linter.stack(stack)
        undeclared = [record for name, record in listed.items() if name not in stack.nodes]
        unforeseen = [stack.add(self._definition(stack, record)) for record in undeclared]
        for name, node in stack.nodes.items():
            resource = state.add(name, listed.get(name))
            resource.resource_type = node.implementation.resource_type
            resource.source = node.definition.source
        for node in (*stack.order, *unforeseen):
            self._resource(node)
        self._link(stack, listed)
        self._warnings += stack.resolve_outputs()
        for name, output in state.outputs.items():
            output.location = FileRange.of(stack.template.outputs[name].source)

    def _definition(self, stack: StackNode, record: Record) -> ResourceDefinition:
        """A resource that is in no template that we have is put down to the nearest place that is known."""
        source = stack.template.source
        # Whatever it is given may be one of the hidden values.
        given = MASKED if self._masked_names else UNTOLD
        unknown = ResourceDefinition(record.name, self._spell(source.file, record.type), source, given)
        return stack.template.resources.get(record.name, unknown)

    def _resource(self, node: ResourceNode) -> None:
        prepared = prepare(node, planned=True)
        state = prepared.install()
        assert isinstance(state, HeatResource)
        state.planned, state.position = False, node.position
        state.is_outdated = self._is_outdated
        state.location, state.description = FileRange.of(node.definition.source), node.definition.description
        if (record := state.record) is None:
            state.attributes = {}
            return
        self.own_errors[node] = [diagnose(problem, state.stack, state) for problem in prepared.problems]
        self._linter.resource(node, state)
        _take_status(state, record)
        state.started_at, state.physical_id = state.updated_at, record.physical_id
        deployment = self.deployments.get(record.physical_id)
        if deployment and self._comparable:
            deployment = deployment | {"input_values": None}
        values.take_attributes(state, node.definition.properties, deployment, self.tree.secrets)
        self.tree.index([state])
        if record.nested[1] and record.nested[1] not in self.stacks:
            self._nest(node, record)
        elif state.status is Status.FAILED:  # Heat checks what a child is given before it makes the child.
            self.own_errors[node] += expand_child(node, state.new_stack(planned=True), members=()).diagnostics
            node.child = None
        self._warnings += self.own_errors[node]

    def _nest(self, node: ResourceNode, record: Record) -> None:
        state, stack = node.state, node.stack.state
        assert isinstance(stack, HeatStack)
        nested = stack.child(state, *record.nested)
        _take_status(nested, self._summaries.get(nested.heat_id, record))
        listed = self._listed.get(nested.heat_id, {}).values()
        oldest_first = sorted(listed, key=lambda record: (str(record.created_at), record.name))
        names = [listing.name for listing in oldest_first]
        if "desired_capacity" not in state.properties:
            names.sort(key=lambda name: (len(name), name))
        if isinstance(state.resource_type, GroupType):
            state.resource_type.set_members(state, names)
        if (expanded := expand_child(node, nested)).child is None:
            is_group = bool(_GROUP_TYPE.search(state.resource_type.name) or _GROUP_TYPE.search(record.type))
            empty = Template(node.definition.source, node.stack.template.version, {})
            expanded = expand_into(node, Child(empty, is_group=is_group), nested)
            node.child = expanded.node
        self.own_errors[node] += expanded.diagnostics
        if expanded.node is None:
            self._warnings += (diagnostic.as_warning() for diagnostic in expanded.diagnostics)
            return
        state.nested = nested
        self._stack(expanded.node, nested)
        if not self._comparable:
            values.take_nested_outputs(expanded.node, entries(record.body.get("attributes")))

    def _link(self, stack: StackNode, listed: dict[str, Record]) -> None:
        """Our dependencies say how and on which line. Heat's add those that other types imply."""
        dependencies = {
            name: {
                target.definition.name: Dependency(target.state.id, why.how, why.source.range.line)
                for target, why in stack.nodes[name].dependencies.items()
                if target.definition.name in listed
            }
            for name in listed
        }
        members = stack.state.members
        for name, record in listed.items():
            for follower in map(text, items(record.body.get("required_by"))):
                if follower in dependencies and follower != name:
                    edge = Dependency(members[name].id, "according to Heat", members[follower].location.line)
                    dependencies[follower].setdefault(name, edge)
        for name, edges in dependencies.items():
            members[name].edges = list(edges.values())


def masked_defaults(reading: Reading) -> dict[str, Value]:
    defaults = entries(reading.environment.get("parameter_defaults"))
    return {name: MASKED.identified("default", name) for name, value in defaults.items() if value == MASK}


def _take_status(state: StackState | HeatResource, record: Record) -> None:
    state.action, state.status, state.reason = record.action, record.status, record.reason
    state.created_at = record.created_at or state.created_at
    state.updated_at = record.updated_at or state.updated_at


def _with_heats_parameters(blueprint: Blueprint, bundle: Bundle, reading: Reading) -> Blueprint:
    """Heat shows a root's parameters as text, so these serve only where its environment does not."""
    shown = entries(reading.stack.get("parameters"))
    parameters, defaults = (entries(reading.environment.get(section)) for section in SETTINGS)
    settings = defaults | parameters
    given = {
        name: MASKED.identified("parameter", name) if value == MASK else value
        for name, value in shown.items()
        if not name.startswith("OS::") and (MASK in (value, settings.get(name)) or not reading.environment)
    }
    with suppress(ProblemError):  # A checkout's default may well have been overridden.
        for name, parameter in bundle.template(blueprint.template).parameters.items():
            if name not in shown and name not in settings:
                given[name] = MASKED if parameter.hidden else UNTOLD
    return replace(blueprint, parameters={**blueprint.parameters, **given})
