"""Templates put together with parameters and state. Validation and runs both walk these nodes."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import diagnose
from orchweb.engine.implementation import Implementation, implement
from orchweb.engine.plan.compare import Course
from orchweb.engine.rehearsal import heard
from orchweb.engine.state import OutputState, ResourceState, StackState
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.constraints import Checking
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import misspelling, suggest
from orchweb.hot.environment.reader import Environment
from orchweb.hot.evaluation.dependencies import Reference
from orchweb.hot.evaluation.evaluator import Evaluation, Scope
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError, errors_in
from orchweb.hot.secrets import Secrets
from orchweb.hot.template.parameters import PROJECT_ID
from orchweb.hot.template.reader import OutputDefinition, ResourceDefinition, Template
from orchweb.hot.values import CONTAINERS, NOT_YET, Unknown, Value, Why, reveal
from orchweb.resources.base import Child
from orchweb.resources.nesting.groups import GroupType
from orchweb.resources.resource import PlanContext, Resource


class Tree(Struct):
    """What all the stacks under one root share, for one validation or one stretch of a run."""

    blueprint: Blueprint
    bundle: Bundle
    checking: Checking
    secrets: Secrets = field(default_factory=Secrets)
    deploying: bool = True
    """Whether types that orchweb cannot run, and parameters with no value, are errors."""
    rehearsing: bool = False
    """Whether stand-ins may run."""
    plans_attributes: bool = True
    """Whether validation may use the attributes that are plain before creation."""
    supposing: bool = False
    """The stacks are those of a branch that is off, in which no default of a parameter can be relied on."""
    course: Course = field(default_factory=Course)
    trace: "Callable[[StackNode, Problem, ResourceState | None], Sequence[Related]] | None" = None
    """Finds the places related to a problem in a stack. Without it, diagnostics have none."""
    size: int = 0
    """How many resources have been expanded."""
    opened: set[str] = field(default_factory=set)
    """The files of the child stacks that have been expanded."""
    by_physical_id: dict[str, ResourceState] = field(default_factory=dict)

    def find(self, reference: Value) -> Resource | None:
        if isinstance(reference, Unknown):
            return reference.referent if isinstance(reference.referent, Resource) else None
        return None if isinstance(reference, CONTAINERS) else self.by_physical_id.get(str(reveal(reference)))

    def learn(self, values: Iterable[Value]) -> None:
        """Add the texts that are marked as secret in these to the known secrets."""
        if found := [secret for value in values for secret in self.bundle.stats.secrets(value)]:
            self.secrets.add_derived(found)

    def index(self, resources: Iterable[ResourceState]) -> None:
        self.by_physical_id.update(
            (resource.physical_id, resource) for resource in resources if resource.physical_id
        )


class ResourceNode(Struct, eq=False):
    stack: "StackNode"
    definition: ResourceDefinition
    implementation: Implementation
    certain: bool
    """False while it is unknown whether its condition holds."""
    position: int
    dependencies: dict["ResourceNode", Reference] = field(default_factory=dict)
    child: "StackNode | None" = None
    sample: "StackNode | None" = None
    """In validation: one member of a group whose count is 0 or unknown."""

    __repr__ = object.__repr__  # It is linked to all the others.

    @property
    def state(self) -> ResourceState:
        return self.stack.state.members[self.definition.name]

    def doubts(self, attribute: str, selector: Selector) -> list[Problem]:
        """What would be wrong with reading an attribute, if the group held its sample."""
        if self.sample is None or not isinstance(group_type := self.state.resource_type, GroupType):
            return []
        group = self.state.draft()
        group.nested = self.sample.state
        group_type.set_members(group, self.sample.nodes)
        try:
            group.attribute(re.sub(r"^resource\.[^.]+", "resource.0", attribute), Selector(selector.steps))
        except ProblemError as error:
            return [problem.as_warning() for problem in error.problems if problem.cause is None]
        return []

    @property
    def is_reached(self) -> bool:
        """Its own condition, and that of each stack that holds it, is known to hold."""
        return self.certain and all(stack.parent.certain for stack in self.ancestors if stack.parent)

    @property
    def ancestors(self) -> "list[StackNode]":
        """The stacks that hold the resource, innermost first."""
        return [self.stack, *(self.stack.parent.ancestors if self.stack.parent else ())]

    @property
    def context(self) -> PlanContext:
        tree, source = self.stack.tree, self.definition.source
        return PlanContext(
            source,
            tree.bundle,
            tree.find,
            tree.deploying,
            tree.secrets,
            tree.course.undoing,
            rehearsing=tree.rehearsing,
            only_repairs=tree.course.only_repairs,
        )

    def new_state(self) -> ResourceState:
        definition = self.definition
        return ResourceState(
            name=definition.name,
            resource_type=self.implementation.resource_type,
            stack=self.stack.state,
            type=definition.shown_type,
            source=definition.source,
            is_new=True,
        )


class StackNode:
    """One use of a template. Every resource that its conditions enable has a node and a state."""

    def __init__(
        self,
        tree: Tree,
        state: StackState,
        template: Template,
        environment: Environment,
        parameters: Mapping[str, Value],
        parent: ResourceNode | None = None,
        made_from: Child | None = None,
    ) -> None:
        self.tree, self.state, self.template, self.environment = tree, state, template, environment
        self.parameters, self.parent, self.made_from = parameters, parent, made_from
        state.trace = tree.trace and partial(tree.trace, self)
        state.file, state.description = template.source.file, template.description
        state.json_parameters = [
            name for name, parameter in template.parameters.items() if parameter.type == "json"
        ]
        state.parameters = {**_pseudo_parameters(state), **parameters}
        facade = _facade(state.owner) if state.owner else None
        self.scope = Scope(template.version, state.parameters, template.conditions, self, tree.bundle, facade)
        self.is_doubting = False
        """See `doubting`."""
        self.nodes: dict[str, ResourceNode] = {}
        self.unknown_conditions: dict[str, str] = {}
        """By the name of a resource: the identity of its condition's unknown truth, if that has one."""
        self.diagnostics: list[Diagnostic] = []
        """What is wrong with the stack as a whole: its conditions, names and dependencies."""
        self._implementations: dict[tuple[str | None, str], Implementation] = {}
        for definition in template.resources.values():
            self._add_if_enabled(definition)
        self.order: list[ResourceNode] = []
        """Each node after those that it depends on. `engine.dependencies` fills it in."""

    def report(self, problems: Iterable[Problem], resource: ResourceState | None = None) -> None:
        self.diagnostics += (diagnose(problem, self.state, resource) for problem in problems)

    def _add_if_enabled(self, definition: ResourceDefinition) -> None:
        name = definition.name
        evaluation = Evaluation(self.scope)
        enabled = evaluation.truth(definition.condition, definition.source / "condition")
        self.report(evaluation.problems)
        if isinstance(enabled, Unknown) and enabled.identity:
            self.unknown_conditions[name] = enabled.identity
            enabled = self.tree.course.truths.get(enabled.identity, enabled)
        if enabled is False:
            return
        # With a broken condition the stack is refused anyway, so the resource's own mistakes are errors too.
        node = self.add(definition, certain=enabled is True or bool(errors_in(evaluation.problems)))
        if name in self.template.parameters and node.certain:
            message = "A parameter and a resource are both named {name}."
            self.report([codes.NAME_TAKEN(message, name=name, at=definition.source)], node.state)

    def add(self, definition: ResourceDefinition, *, certain: bool = True) -> ResourceNode:
        """Give a resource a node and a state, whatever its condition says."""
        name, implementation = definition.name, self._implement(definition)
        node = self.nodes[name] = ResourceNode(self, definition, implementation, certain, len(self.nodes))
        if name not in self.state.members:
            self.state.members[name] = node.new_state()
        node.state.source = definition.source
        return node

    def walk(self) -> Iterator[ResourceNode]:
        """Every node, at any depth that has been expanded."""
        for node in self.nodes.values():
            yield node
            yield from node.child.walk() if node.child else ()

    def _implement(self, definition: ResourceDefinition) -> Implementation:
        """Resources of one type share the answer, unless it has a problem or the registry names them."""
        tree, environment = self.tree, self.environment
        is_usual = not environment.registry.singles_out(definition.name)
        key = definition.type, definition.source.file
        if is_usual and key in self._implementations:
            return self._implementations[key]
        found = implement(
            definition, environment, tree.bundle, deploying=tree.deploying, rehearsing=tree.rehearsing
        )
        if is_usual and not found.problems:
            self._implementations[key] = found
        return found

    def no_such_resource(self, name: str) -> Problem:
        if name in self.template.resources:
            hint = "Give the reference the same condition, with the function if."
            return codes.UNKNOWN_RESOURCE(
                "The resource {name} is disabled by its condition.", name=name, hint=hint
            )
        is_parameter = name in self.template.parameters and "That is a parameter: use get_param."
        first, *rest = re.split(r"\s*[.,]\s*|\s+", name)
        is_several = (
            rest
            and first in self.template.resources
            and f"Write {first} and what follows it as items of a list."
        )
        hint = is_parameter or suggest(name, self.template.resources) or is_several or ""
        extras = misspelling(name, () if is_parameter else self.template.resources, declared=True)
        return codes.UNKNOWN_RESOURCE("There is no resource {name}.", name=name, hint=hint, extras=extras)

    def _state_of(self, name: str) -> ResourceState:
        if name not in self.nodes:
            raise ProblemError(self.no_such_resource(name))
        return self.nodes[name].state

    def reference(self, resource: str) -> Value:
        return self._state_of(resource).reference()

    def attribute(self, resource: str, name: str, selector: Selector) -> Value:
        state = self._state_of(resource)
        if not self.tree.plans_attributes:
            return NOT_YET
        value = state.attribute(name, selector)
        selector.doubts += self.nodes[resource].doubts(name, selector)
        if self.is_doubting and state.resource_type.speaks_for_guest and not state.has_heard(name):
            selector.misses.clear()
            return Unknown(
                f"what a server would send to {resource}, which a rehearsal does not run", Why.UNHEARD
            )
        return value

    @contextmanager
    def doubting(self) -> Iterator[None]:
        """In a rehearsal, for a second try at what has failed: what servers would have sent is unknown."""
        self.is_doubting = True
        try:
            yield
        finally:
            self.is_doubting = False

    def attributes(self, resource: str) -> Value:
        state = self._state_of(resource)
        return state.all_attributes() if self.tree.plans_attributes else NOT_YET

    def resolve_outputs(self, before_each: Callable[[], None] = lambda: None) -> list[Diagnostic]:
        """Set the stack's outputs, and return whatever was found that does not break one."""
        found: list[Diagnostic] = []
        outputs = {}
        for name, output in self.template.outputs.items():
            before_each()
            outputs[name] = self._resolve(output, found)
            if outputs[name].errors and self.tree.rehearsing:
                outputs[name] = self._resolve_in_doubt(output) or outputs[name]
        self.state.outputs = outputs
        return found

    def _resolve_in_doubt(self, output: OutputDefinition) -> OutputState | None:
        """A root's output can stay unknown. A nested stack's is made up, for its parent to build on."""
        with self.doubting():
            state = self._resolve(output, [])
        if state.errors or not self.parent:
            return None if state.errors else state
        filled = heard({output.name: state.value}, None, str(self.parent.state.address))
        return replace(state, value=filled[output.name])

    def _resolve(self, output: OutputDefinition, warnings: list[Diagnostic]) -> OutputState:
        evaluation = Evaluation(self.scope)
        enabled = evaluation.truth(output.condition, output.source / "condition")
        if isinstance(enabled, Unknown):
            with evaluation.uncertainly():
                evaluation.value(output.value, output.source / "value")
            value: Value = dataclasses.replace(enabled, identity="")
        else:
            value = evaluation.value(output.value, output.source / "value") if enabled else None
        state = OutputState(value, output.description)
        for problem in evaluation.problems:
            diagnostic = diagnose(problem, self.state, output=output.name)
            (state.errors if problem.is_error else warnings).append(diagnostic)
            state.is_cause |= problem.is_error and problem.cause is None
        return replace(state, value=None) if state.errors else state


def _pseudo_parameters(state: StackState) -> dict[str, Value]:
    """They stay as they first were, here or in Heat, so a resource that reads one never changes."""
    project = (state.owner.stack if state.owner else state).parameters.get(PROJECT_ID, state.project_id)
    values = {"OS::stack_id": str(state.id), "OS::stack_name": state.name}
    values |= {name: kept for name in values if isinstance(kept := state.parameters.get(name), str)}
    values[PROJECT_ID] = project
    return {name: Unknown(f"the pseudo parameter {name}") for name in values} if state.planned else values


def _facade(owner: ResourceState) -> dict[str, Value]:
    policy = {key: value for key, value in owner.update_policy.items() if value is not None}
    return {"metadata": owner.metadata, "deletion_policy": owner.deletion_policy, "update_policy": policy}
