"""Checks the resources, outputs and `if` branches whose conditions are false.

Whoever turns a branch on also sets the values that it needs. So it is checked in a twin of its stack, in
which every parameter is unknown, and what is found there is wrong whatever the values. A twin has a state
of its own, which no plan or run sees.
"""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from orchweb.engine.dependencies import order_resources
from orchweb.engine.diagnose import diagnose
from orchweb.engine.expand import expand_child, supposed_values
from orchweb.engine.plan.compare import Course
from orchweb.engine.plan.lint import Linter, alternatives
from orchweb.engine.plan.prepare import prepare
from orchweb.engine.state import StackState
from orchweb.engine.tree import ResourceNode, StackNode, Tree
from orchweb.hot import codes
from orchweb.hot.bundle import is_remote
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.diagnostics.spelling import Typos
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.evaluation.expressions import Call
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.template.reader import OutputDefinition
from orchweb.hot.values import NOT_YET, Unknown, Value
from orchweb.resources.base import NestingType
from orchweb.resources.catalogue import type_names
from orchweb.resources.nesting.groups import GroupType

_NOTE = "With the present values, a condition leaves this out."
_NO_MISTAKES = (codes.LIMIT_EXCEEDED.name, codes.UNSUPPORTED_FEATURE.name)


class _Twin(StackNode):
    """A stack with any values for its parameters, but for those that are ids of other resources."""

    def __init__(self, tree: Tree, original: StackNode) -> None:
        self._original, real = original, original.state
        ids = {name: value for name, value in original.parameters.items() if tree.find(value)}
        parameters = ids | supposed_values(original.template, but=ids)
        state = StackState(name=real.name, project_id=real.project_id, owner=real.owner, planned=True)
        super().__init__(tree, state, original.template, original.environment, parameters, original.parent)
        order_resources(self)
        for node in self.order:
            node.state.planned = True

    def reference(self, resource: str) -> Value:
        original = self._original.nodes.get(resource)
        if original and isinstance(original.state.resource_type, NestingType):
            return self._if_id(original.state.reference())
        return super().reference(resource)

    def attribute(self, resource: str, name: str, selector: Selector) -> Value:
        """A resource that is on has been expanded once already, and so knows its attributes."""
        if resource not in self._original.nodes:
            return super().attribute(resource, name, selector)
        own = Selector(selector.steps, doubts=selector.doubts)
        try:
            return self._if_id(self._original.attribute(resource, name, own))
        except ProblemError as error:
            is_mapped = self._original.nodes[resource].implementation.entry is not None
            if any(_is_lasting(problem, is_mapped) for problem in error.problems):
                raise
            return NOT_YET

    def _if_id(self, value: Value) -> Value:
        return value if isinstance(value, Unknown | str) and self.tree.find(value) else NOT_YET


def _is_lasting(problem: Problem, is_mapped: bool) -> bool:
    """Other values may give a child other members, and another registry may give it other outputs."""
    return not (problem.cause or problem.extras.member) and (problem.extras.misspelt or not is_mapped)


class Branches:
    """Each branch is checked once, however many stacks are made from its template."""

    def __init__(self, tree: Tree, linter: Linter, check_time: Callable[[], None]) -> None:
        checking = replace(tree.checking, look_up=None)
        self._tree = replace(
            tree, checking=checking, deploying=False, supposing=True, course=Course(), trace=None, size=0
        )
        self._linter, self._check_time = linter, check_time
        self.nodes: list[ResourceNode] = []
        """The resources that are off, with all that they hold."""
        self.twins: list[ResourceNode] = []
        """The second nodes of resources that are on, to which those may refer."""
        self._pending: list[StackNode] = []
        self._stack_ids: set[str] = set()
        self._checked: set[SourceRef] = set()
        self._expanded: set[tuple[SourceRef, str | None]] = set()
        self._found: list[Diagnostic] = []

    def check(self, stacks: Iterable[StackNode], known: Iterable[Diagnostic]) -> list[Diagnostic]:
        """What is wrong and not yet `known`. Each still has to be `softened`."""
        self._pending += stacks
        for stack in self._pending:
            self._check_time()
            if not stack.state.is_group:
                self._check_twin(stack)
        places = set(map(_place, known))
        return [found for found in self._found if _place(found) not in places and self._is_mistake(found)]

    def softened(self, diagnostic: Diagnostic) -> Diagnostic:
        """Heat does not look at a branch that is off, so nothing in one is an error."""
        if diagnostic.stack_id not in self._stack_ids:
            return diagnostic
        return replace(diagnostic.as_warning(), hint=" ".join(filter(None, (diagnostic.hint, _NOTE))))

    def _is_mistake(self, found: Diagnostic) -> bool:
        """The environment that turns a branch on may also map its types, and set its parameters."""
        name, near = str(found.arguments.get("name")), found.arguments.get("near")
        if found.code == codes.UNKNOWN_TYPE.name and "::" in name:
            return _is_misspelling(name, near)
        if found.code == codes.MISSING_FILE.name:
            return not is_remote(name)
        is_setting = found.file in self._tree.blueprint.environments
        return found.severity is not Severity.NOTE and found.code not in _NO_MISTAKES and not is_setting

    def _is_new(self, source: SourceRef) -> bool:
        is_new = source not in self._checked
        self._checked.add(source)
        return is_new

    def _check_twin(self, stack: StackNode) -> None:
        template = stack.template
        resources = {
            name
            for name, definition in template.resources.items()
            if name not in stack.nodes and self._is_new(definition.source)
        }
        outputs = [
            output
            for output in template.outputs.values()
            if output.condition is not True and _is_off(output, stack) and self._is_new(output.source)
        ]
        choices = [
            (call, index)
            for call, index in stack.scope.passed_over.values()
            if index < len(call.argument) and self._is_new(call.source / index)
        ]
        if not (resources or outputs or choices):
            return
        twin = _Twin(self._tree, stack)
        self._stack_ids.add(str(twin.state.id))
        self._found += twin.diagnostics
        for node in twin.order if twin.nodes.keys() - stack.nodes.keys() else ():
            if node.definition.name in resources:
                self._check_resource(node)
            else:
                prepare(node, planned=True).install()
                self.twins.append(node)
        for output in (output for output in outputs if not _is_off(output, twin)):
            self._evaluate(twin, output.value, output.source / "value")
        for call, index in (choice for choice in choices if _is_open(choice[0], twin)):
            self._evaluate(twin, call.argument[index], call.source / index)
        untaken = {(call.source / index).path for call, index in choices}
        choosers = {path[:2] for path in untaken}
        for node in (node for node in twin.order if node.definition.source.path in choosers):
            problems = (problem for problem in alternatives(node) if _lies_in(problem, untaken))
            self._found += (diagnose(problem, twin.state, node.state) for problem in problems)

    def _evaluate(self, twin: StackNode, expression: Value, source: SourceRef) -> None:
        self._check_time()
        evaluation = Evaluation(twin.scope)
        evaluation.value(expression, source)
        section, name, *_ = map(str, source.path)
        resource = twin.state.members.get(name) if section == "resources" else None
        output = name if section == "outputs" else None
        self._found += (diagnose(problem, twin.state, resource, output) for problem in evaluation.problems)

    def _check_resource(self, node: ResourceNode) -> None:
        self._check_time()
        prepared = prepare(node, planned=True)
        state = prepared.install()
        self.nodes.append(node)
        self._found += (diagnose(problem, state.stack, state) for problem in prepared.problems)
        self._linter.resource(node, state)
        key = node.definition.source, node.definition.type
        if isinstance(state.resource_type, NestingType) and key not in self._expanded:
            self._expanded.add(key)
            self._check_child(node)

    def _check_child(self, node: ResourceNode) -> None:
        """A group is given a sample of its members, and so its attributes stay unknown."""
        state, nested = node.state, node.state.new_stack(planned=True)
        members = ["0"] if isinstance(state.resource_type, GroupType) else None
        self._stack_ids.add(str(nested.id))
        expansion = expand_child(node, nested, certain=False, members=members)
        self._found += expansion.diagnostics
        if (child := expansion.node) is None:
            return
        self._linter.stack(child)
        for member in child.order:
            member.state.planned = True
        for member in child.order:
            self._check_resource(member)
        self._found += child.resolve_outputs(self._check_time)
        self._found += (error for output in nested.outputs.values() for error in output.errors)
        self._linter.finish(child)
        self._pending.append(child)
        if members is None:
            state.nested = nested
        else:
            node.sample, node.child = child if list(child.nodes) == ["0"] else None, None


def _is_off(output: OutputDefinition, stack: StackNode) -> bool:
    return Evaluation(stack.scope).truth(output.condition, output.source / "condition") is False


def _is_open(choice: Call, twin: StackNode) -> bool:
    """Whether any values could take the other branch of an `if`."""
    return isinstance(Evaluation(twin.scope).truth(choice.argument[0], choice.source / 0), Unknown)


def _lies_in(problem: Problem, branches: set[Path]) -> bool:
    path = problem.source.path if problem.source else ()
    return any(path[:end] in branches for end in range(len(path) + 1))


def _place(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.code, diagnostic.file, diagnostic.line, diagnostic.column


def _is_misspelling(type_name: str, near: str | None) -> bool:
    """Whether a type is of one of Heat's own services, or a typo away from one that is known."""
    service = type_name.rpartition("::")[0]
    is_heats = any(name.rpartition("::")[0] == service for name in type_names())
    return is_heats or bool(near and Typos([near]).meant(type_name))
