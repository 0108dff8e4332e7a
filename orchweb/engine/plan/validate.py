"""Checks a whole tree of templates by walking it as a run would, with unknowns for what a run would learn."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint, learn_hidden
from orchweb.engine.diagnose import diagnose, is_silenced, without_secrets
from orchweb.engine.expand import Expansion, expand_child, expand_root, expand_sample
from orchweb.engine.plan.branches import Branches
from orchweb.engine.plan.compare import ChangeAction, Course
from orchweb.engine.plan.consequences import one_for_each_value, without_consequences
from orchweb.engine.plan.lint import Linter
from orchweb.engine.plan.prepare import Prepared, prepare, restriction
from orchweb.engine.rehearsal import misaddressed, staged_failures
from orchweb.engine.state import ResourceState, StackState
from orchweb.engine.tree import ResourceNode, StackNode, Tree
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.causes import summarise
from orchweb.hot.constraints import Checking
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic, Report, Severity
from orchweb.hot.diagnostics.spelling import bounded_spelling
from orchweb.hot.environment.binding import immutable_changes
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.functions import yaql
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets import Secrets
from orchweb.resources.base import Child, NestingType

if TYPE_CHECKING:  # These concern a stack that exists, and so not `orchweb validate`.
    from orchweb.engine.drift import DriftFinding
    from orchweb.engine.plan.model import QuotaUse
    from orchweb.engine.refactoring.moves import Shift
    from orchweb.engine.refactoring.relocation import Relocation


class Validation(Struct):
    root: StackState
    """The stack as it would be. What only creation can tell is unknown."""
    secrets: Secrets
    node: StackNode | None = None
    occurrences: list[Diagnostic] = field(default_factory=list)
    """Every diagnostic, once for each resource that has it."""
    prepared: dict[ResourceNode, Prepared] = field(default_factory=dict)
    unopened: dict[ResourceNode, StackState] = field(default_factory=dict)
    """The child stacks that exist, and whose new contents only the run will tell."""
    rolling: dict[ResourceNode, Child] = field(default_factory=dict)
    """The groups that would be updated in batches."""
    failures: list[Diagnostic] = field(default_factory=list)
    """What is sure to fail the operation, although Heat accepts the request."""
    quotas: "list[QuotaUse]" = field(default_factory=list)
    import_changes: dict[ResourceNode, "list[DriftFinding]"] = field(default_factory=dict)
    """How the object of each import differs from the template."""
    shifts: "list[Shift]" = field(default_factory=list)
    """The moves that the operation begins with."""
    pending_shifts: "list[Shift]" = field(default_factory=list)
    """Those before them, of earlier operations that no worker has started."""
    relocation: "Relocation | None" = None
    """What both have done to `root`."""
    drifted: dict[ResourceNode, "list[DriftFinding]"] = field(default_factory=dict)
    """From the `differences` that the existing resources came with."""

    def changing(self) -> Iterator[ResourceNode]:
        """The resources that the operation would make or change on the cloud."""
        existing = set(self.root.walk())
        for node, prepared in self.prepared.items():
            state = node.state
            is_ours = state.resource_type.calls_cloud and state in existing and not state.external
            if is_ours and not state.is_importing and prepared.change.action is not ChangeAction.KEEP:
                yield node

    def is_certain(self, node: ResourceNode) -> bool:
        return self.prepared[node].change.certain and node.is_reached

    def foretell(self, problem: Problem, state: ResourceState) -> None:
        """Warn of what the run will meet. An error is also one of the `failures`."""
        assert self.node
        found = without_secrets(diagnose(problem, state.stack, state), self.secrets)
        self.failures += [found] if found.is_error else []
        if not is_silenced(warning := found.as_warning(), self.node.tree.blueprint.ignore):
            self.occurrences.append(warning)

    def stage_failures(self, addresses: Collection[str]) -> None:
        """For a rehearsal that is to fail these resources. An address that names none is an error."""
        if addresses and self.is_valid:
            self.occurrences += misaddressed(self.root, addresses)
            staged = staged_failures(self.root, addresses)
            self.failures += (without_secrets(failure, self.secrets) for failure in staged)

    def walk_unopened(self) -> Iterator[ResourceState]:
        """The resources that exist, and that `root` does not lead to."""
        return (state for stack in self.unopened.values() for state in stack.walk())

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return summarise(self.occurrences)

    @property
    def is_valid(self) -> bool:
        return not any(diagnostic.is_error for diagnostic in self.occurrences)

    @property
    def report(self) -> Report:
        return Report.of_validation(self.diagnostics)


def validate(
    blueprint: Blueprint,
    limits: Limits | None = None,
    *,
    deploying: bool = False,
    rehearsing: bool = False,
    plans_attributes: bool = True,
    existing: StackState | None = None,
    look_up: Callable[[str, str], Problem | None] | None = None,
    bundle: Bundle | None = None,
    course: Course | None = None,
    advises: bool = True,
    checkpoint: Callable[[], None] = lambda: None,
) -> Validation:
    """Find every independent mistake. See `Tree` for the flags.

    For an update, `existing` is the stack's state, which this uses up. `look_up` asks a cloud about
    names. `bundle` saves parsing the blueprint's files again. Unless it `advises`, validation leaves out the
    branches that are off and the lints of resource types, which only ever warn. `checkpoint` is called
    between steps, and may raise to give the validation up.
    """
    bundle = bundle or blueprint.bundle(limits or Limits())
    checking = Checking(bundle.limits, look_up)
    tree = Tree(blueprint, bundle, checking, deploying=deploying, plans_attributes=plans_attributes)
    tree.course, tree.trace, tree.rehearsing = course or tree.course, _related_places, rehearsing
    result = Validation(existing or StackState(name="stack", project_id="", planned=True), tree.secrets)
    tree.index(result.root.walk())
    for resource in result.root.walk():
        tree.learn(resource.attributes.values())
    with bounded_spelling():
        found = one_for_each_value(_Walk(result, tree, checkpoint).root(advises))
    files = {file: rank for rank, file in enumerate(dict.fromkeys(diagnostic.file for diagnostic in found))}
    result.occurrences = [
        without_secrets(strictly(diagnostic) if blueprint.strict else diagnostic, tree.secrets)
        for diagnostic in sorted(found, key=lambda diagnostic: (files[diagnostic.file], diagnostic.line or 0))
        if not is_silenced(diagnostic, blueprint.ignore)
    ]
    result.occurrences += _standing_drift(result)  # Strict mode is about the files, and so leaves these be.
    result.failures = [without_secrets(failure, tree.secrets) for failure in result.failures]
    return result


def _related_places(stack: StackNode, problem: Problem, resource: ResourceState | None) -> Sequence[Related]:
    from orchweb.engine.provenance.related import related_places  # Only what is wrong is traced.

    return related_places(stack, problem, resource)


def _standing_drift(validation: Validation) -> Iterator[Diagnostic]:
    for node, found in validation.drifted.items():
        change = validation.prepared[node].change
        yield from (finding.diagnostic for finding in found if not change.settles(finding.drift))


def strictly(diagnostic: Diagnostic) -> Diagnostic:
    is_warning = diagnostic.severity is Severity.WARNING
    return replace(diagnostic, severity=Severity.ERROR) if is_warning else diagnostic


def _refused_in_output(diagnostic: Diagnostic) -> bool:
    """Heat refuses these. Anything else only leaves the output null, until something reads it."""
    extras = diagnostic.extras
    unchecked = diagnostic.code == codes.UNKNOWN_RESOURCE.name and extras.function != "get_attr"
    return extras.in_condition or (codes.CATALOGUE[diagnostic.code].structural and not unchecked)


class _Walk:
    """A mistake that is not `certain` to be reached is only a warning."""

    def __init__(self, result: Validation, tree: Tree, checkpoint: Callable[[], None]) -> None:
        self._result, self._tree, self._checkpoint = result, tree, checkpoint
        self._found: list[Diagnostic] = []
        self._stacks: list[StackNode] = []
        self._over_limit = False
        self._fetching: dict[str, list[ResourceState]] = {}
        """By the name of a type: the resources with attributes that a change of that type may outdate."""
        for state in result.root.walk():
            for name in state.resource_type.fetched_from:
                self._fetching.setdefault(name, []).append(state)
        self._deadline = time.monotonic() + tree.bundle.limits.validation_seconds
        self._makers: dict[tuple[str, str], StackState] = {}
        """By custom constraint and name: the stack that is to make such an object."""
        self._in_stack, self._ask_cloud = result.root, tree.checking.look_up
        tree.checking = replace(tree.checking, look_up=self._look_up) if self._ask_cloud else tree.checking

    def _look_up(self, constraint: str, name: str) -> Problem | None:
        """Heat checks a nested stack's names only when it builds it, so an earlier stack may supply them."""
        is_supplied = self._makers.get((constraint, name), self._in_stack) is not self._in_stack
        return self._ask_cloud(constraint, name) if self._ask_cloud and not is_supplied else None

    def root(self, advises: bool) -> list[Diagnostic]:
        tree, state = self._tree, self._result.root
        before = state.parameters
        yaql.start_if_called(tree.bundle.files.values())
        self._linter = Linter(learn_hidden(tree.blueprint, tree.bundle, tree.secrets))
        expanded = expand_root(tree, state)
        self._result.node = node = expanded.node
        self._report(expanded.diagnostics, certain=True)
        if node is None:
            return self._found
        changed = immutable_changes(node.template, before, state.parameters)
        self._found += (diagnose(problem, state) for problem in changed)
        try:
            self._stack(node, certain=True)
        except ProblemError as past_limit:
            self._found.append(diagnose(past_limit.problems[0].under(node.template.source), state))
            advises = False
        branches = Branches(tree, self._linter, self._check_time)
        if advises and not self._over_limit:
            with suppress(ProblemError):  # Advice that there is no time for is no reason to refuse a stack.
                self._advise(branches)
        found = without_consequences(
            self._found + self._linter.warnings, tree.bundle.templates, environment_lost=node.environment.lost
        )
        return list(map(branches.softened, found))

    def _advise(self, branches: Branches) -> None:
        self._found += branches.check(self._stacks, self._found)
        nodes = [*self._result.prepared, *branches.nodes]
        if any(node.state.resource_type.has_lints for node in nodes):
            from orchweb.engine.plan.review import review  # It brings the lints, and the types they know.

            self._found += review(self._tree, nodes, branches.twins, self._found, self._check_time)

    def _report(self, diagnostics: Iterable[Diagnostic], certain: bool) -> None:
        self._found += (diagnostic if certain else diagnostic.as_warning() for diagnostic in diagnostics)

    def _check_time(self) -> None:
        self._checkpoint()
        if time.monotonic() > self._deadline:
            limits = self._tree.bundle.limits
            raise ProblemError(limits.exceeded("validation_seconds", "The time in seconds to validate"))

    def _stack(self, stack: StackNode, certain: bool) -> None:
        self._linter.stack(stack)
        self._stacks.append(stack)
        stack.state.retire_all_but(stack.nodes, self._tree.course.baseline)
        for node in stack.order:
            node.state.planned = node.state.unbegun
        size = self._tree.size
        for node in stack.order:
            self._check_time()
            self._resource(node, certain and node.certain)
            if certain and stack.state.is_group and node is stack.order[0] and not self._over_limit:
                self._foresee_size(stack, self._tree.size - size)
        self._report(stack.resolve_outputs(self._check_time), certain)
        for output in stack.state.outputs.values():
            for error in output.errors if output.is_cause else ():
                own = error.stack_id == str(stack.state.id)
                self._report([error], certain and own and _refused_in_output(error))
        self._linter.finish(stack)
        for name, (_, source) in stack.template.conditions.items():
            self._check_time()
            evaluation = Evaluation(stack.scope)
            evaluation.truth(name, source)
            for problem in evaluation.problems:  # Heat parses a condition that nothing uses, and no more.
                is_parsed = problem.code in (codes.MALFORMED_CALL, codes.UNAVAILABLE_FUNCTION)
                self._report([diagnose(problem, stack.state)], certain and is_parsed)

    def _foresee_size(self, group: StackNode, each: int) -> None:
        """Members that are all alike are as large as the first, so the rest need not expand to be refused."""
        first, *rest = group.template.resources.values()
        limits = self._tree.bundle.limits
        if self._tree.size + each * len(rest) > limits.resources and all(
            (other.type, other.properties) == (first.type, first.properties) for other in rest
        ):
            problem = limits.exceeded("resources", "The number of resources, at all depths,")
            raise ProblemError(problem.under(first.source))

    def _resource(self, node: ResourceNode, certain: bool) -> None:
        self._in_stack = node.stack.state
        found = self._drift_of(node) if node.state.differences else []
        prepared = self._result.prepared[node] = prepare(node, planned=True)
        self._result.drifted.update({node: found} if found else {})
        forbidden = restriction(prepared)
        state = prepared.install()
        if forbidden:  # Heat accepts such an update, and then fails it.
            self._report([failure := diagnose(forbidden, state.stack, state)], certain=False)
            self._result.failures += [failure] if certain and prepared.change.certain else []
        if state.resource_type.calls_cloud:
            self._foresee(prepared, certain)
            self._makers |= dict.fromkeys(state.resource_type.answers_to(state), state.stack)
        self._report((diagnose(problem, state.stack, state) for problem in prepared.problems), certain)
        self._linter.resource(node, state)
        if not isinstance(state.resource_type, NestingType) or state.external or self._over_limit:
            return
        self._child(expand_sample(node), certain=False)
        nested = state.nested or state.new_stack(planned=True)
        expansion = expand_child(node, nested, certain=certain)
        self._child(expansion, certain)
        if expansion.node and expansion.child:
            state.nested = nested
            self._result.rolling.update({node: expansion.child} if expansion.child.rolling else {})
        else:
            self._result.unopened[node] = nested
            state.nested, state.planned = None, True

    def _drift_of(self, node: ResourceNode) -> "list[DriftFinding]":
        from orchweb.engine.drift import findings

        state, tree = node.state, self._tree
        found = findings(
            state, state.differences or (), node.definition.source, tree.secrets, tree.blueprint.ignore
        )
        state.differences = [finding.drift for finding in found]
        return found

    def _foresee(self, prepared: Prepared, certain: bool) -> None:
        """What follows on the cloud from the change of one object."""
        node, change = prepared.node, prepared.change
        state = node.state
        if any(map(self._passes_a_change_on, node.dependencies)):
            state.planned, state.attributes = True, {}
        if change.action is ChangeAction.KEEP:
            return
        if change.action is not ChangeAction.UPDATE or change.touched:
            for other in self._fetching.pop(state.resource_type.name, ()):
                fetched = other.resource_type.fetched_attributes
                other.attributes = {
                    name: value for name, value in other.attributes.items() if name not in fetched
                }
        is_sure = certain and change.certain and not state.external
        if is_sure and (problem := state.resource_type.foresee_failure(state)):
            self._result.failures.append(diagnose(problem, state.stack, state))

    def _passes_a_change_on(self, node: ResourceNode) -> bool:
        """A server that is left alone still has a new address once its port has been given one."""
        change = self._result.prepared[node].change
        return change.action is ChangeAction.UPDATE and any(
            name in change.touched for name in node.state.resource_type.passed_on
        )

    def _child(self, expansion: Expansion, certain: bool) -> None:
        self._report(expansion.diagnostics, certain)
        if expansion.node:
            self._stack(expansion.node, certain)
        elif expansion.child:
            self._over_limit |= any(
                found.code == codes.LIMIT_EXCEEDED.name for found in expansion.diagnostics
            )
