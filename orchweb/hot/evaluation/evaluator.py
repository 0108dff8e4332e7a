"""The one evaluator, for validation and for runs alike.

Evaluation never raises. A problem is recorded and its value becomes unknown, which is how one pass
finds every independent mistake and none that merely follows from another.
"""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import misspelling, suggest
from orchweb.hot.evaluation.condition_loops import loop_problem
from orchweb.hot.evaluation.expressions import Call, Entries, Expression, Items, is_constant
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import (
    BROKEN,
    MASK,
    Secret,
    StatsCache,
    Unknown,
    Value,
    ValueStats,
    conceal,
    measure,
    reveal,
)

ABSENT = object()
"""The result of a false two-argument `if`. It removes the list item or map entry that holds it."""

Truth = bool | Unknown

_LOOK_UPS = ("get_", "Ref")
"""How the names begin of the functions whose result depends on more than their argument."""


class StackResources(Protocol):
    """The resources of one stack, as functions see them. Methods raise `ProblemError`."""

    def reference(self, resource: str) -> Value: ...

    def attribute(self, resource: str, name: str, selector: Selector) -> Value: ...

    def attributes(self, resource: str) -> Value: ...


class Files(Protocol):
    @property
    def limits(self) -> Limits: ...

    @property
    def offered_keys(self) -> Collection[tuple[str, str]]:
        """Each key that some template's output has, after the name of what holds it."""

    @property
    def answers(self) -> dict[bytes, dict[str, Value]]:
        """What yaql has answered so far, by a digest of the question."""

    @property
    def stats(self) -> StatsCache: ...

    def read(self, reference: str, origin: str) -> str:
        """The text of the file that the file called `origin` refers to, or raise `ProblemError`."""


class Scope(Struct):
    """Everything that the expressions of one stack can see."""

    version: str
    parameters: Mapping[str, Value]
    conditions: Mapping[str, tuple[Expression, SourceRef]]
    resources: StackResources
    files: Files
    facade: Mapping[str, Value] | None = None
    """The metadata and policies of the resource that this stack implements."""
    decided: dict[str, tuple[Truth, Sequence[Problem]]] = field(default_factory=dict)
    deciding: list[str] = field(default_factory=list)
    """The conditions being evaluated, outermost first."""
    passed_over: dict[int, tuple[Call, int]] = field(default_factory=dict)
    """By the identity of each `if` that has been decided: the call, and the index of the branch not taken."""

    def has_resource(self, name: Value) -> bool:
        if not isinstance(name, str):
            return False
        try:
            self.resources.reference(name)
        except ProblemError:
            return False
        return True


class Evaluation:
    """Evaluates expressions in a scope, and collects the problems it meets."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.problems: list[Problem] = []
        self.callers: list[Call] = []
        """The calls being evaluated, outermost first."""

    def value(self, expression: Expression, source: SourceRef) -> Value:
        """The value of a whole output or field, with an absent one as null."""
        return _present(expression if is_constant(expression) else self._bounded(expression, source))

    def entries(self, expression: Expression, source: SourceRef) -> Value:
        """Like `value`, but a map stays a map while it is unknown whether one of its entries is present."""
        if not isinstance(expression, Entries):
            return self.value(expression, source)
        values = {key: self._bounded(part, source / key) for key, part in expression.items()}
        return {key: value for key, value in values.items() if value is not ABSENT}

    def truth(self, condition: Expression, source: SourceRef) -> Truth:
        """Decide a condition: a name, a boolean, or an expression that gives either."""
        if isinstance(condition, bool):
            return condition
        start = len(self.problems)
        truth = self.truth_of(self.value(condition, source), source)
        self.problems[start:] = [_in_condition(problem) for problem in self.problems[start:]]
        return truth

    def truth_of(self, marked: Value, source: SourceRef) -> Truth:
        value = reveal(marked)
        if isinstance(value, bool | Unknown):
            return value
        if value is None:
            return True
        if not isinstance(value, str):
            message = "A condition must be true, false or the name of a condition, not {value}."
            return self._fail(codes.BAD_CONDITION(message, value=marked), source)
        if value not in self.scope.conditions:
            is_parameter = value in self.scope.parameters and "That is a parameter: use get_param."
            hint = is_parameter or suggest(value, self.scope.conditions, "conditions")
            message = "There is no condition {value}."
            is_plain = isinstance(marked, str) and not is_parameter
            extras = misspelling(value, self.scope.conditions if is_plain else (), declared=True)
            return self._fail(codes.BAD_CONDITION(message, value=marked, hint=hint, extras=extras), source)
        if value in (deciding := self.scope.deciding):
            return self._fail(loop_problem(self.scope.conditions, deciding[deciding.index(value) :]), source)
        if value not in self.scope.decided:
            self._decide(value)
        truth, problems = self.scope.decided[value]
        self.problems += (problem for problem in map(_in_condition, problems) if problem not in self.problems)
        return truth

    def _decide(self, name: str) -> None:
        expression, source = self.scope.conditions[name]
        own = Evaluation(self.scope)
        self.scope.deciding.append(name)
        try:
            value = own.value(expression, source)
        finally:
            self.scope.deciding.pop()
        if not isinstance(truth := reveal(value), bool | Unknown):
            message = "The condition {name} must be true or false, not {value}."
            truth = own._fail(codes.BAD_CONDITION(message, name=name, value=value), source)
        self.scope.decided[name] = truth, own.problems

    @contextmanager
    def uncertainly(self) -> Iterator[None]:
        """Errors found in this block may never be reached, and so are warnings."""
        start = len(self.problems)
        yield
        self.problems[start:] = [problem.as_warning() for problem in self.problems[start:]]

    def evaluate(self, expression: Expression) -> Value:
        """The value of part of an expression, which may be `ABSENT`."""
        if (node_type := type(expression)) is Call:
            return self._call(expression)
        if node_type is Items:
            items = [value for part in expression if (value := self.evaluate(part)) is not ABSENT]
            return _undecided(items) or items
        if node_type is Entries:
            entries = {
                key: value for key, part in expression.items() if (value := self.evaluate(part)) is not ABSENT
            }
            return _undecided(entries.values()) or entries
        return expression

    def _bounded(self, expression: Expression, source: SourceRef) -> Value:
        try:
            value = self.evaluate(expression)
            if value is not expression:
                self._measure(value)
        except RecursionError:
            too_deep = self.scope.files.limits.exceeded("yaml_depth", "The depth of this expression")
            return self._fail(too_deep, source)
        except ProblemError as error:
            return self._fail(error.problems[0], source)
        return value

    def _measure(self, value: Value, levels: int | None = None) -> ValueStats:
        """Refuses a value that is past a limit."""
        limits, cache = self.scope.files.limits, self.scope.files.stats
        stats = measure(value, None, levels, limits.value_bytes) if levels else measure(value, cache)
        if stats.size > limits.value_bytes:
            raise ProblemError(limits.exceeded("value_bytes", "The size of this value in bytes"))
        if stats.depth > limits.yaml_depth:
            raise ProblemError(limits.exceeded("yaml_depth", "The depth of this value"))
        return stats

    def _call(self, call: Call) -> Value:
        invocation = Invocation(call, self)
        self.callers.append(call)
        try:
            if call.problem:
                raise ProblemError(call.problem)
            if call.function.lazy or type(call.argument) is str:  # Text that is written out has no marks.
                return call.function.apply(call.argument, invocation)
            return self._carry_marks(invocation)
        except ProblemError as error:
            for problem in error.problems:
                invocation.report(problem)
            return BROKEN
        finally:
            self.callers.pop()

    def _carry_marks(self, invocation: "Invocation") -> Value:
        """An unknown argument gives an unknown result, and a secret one a secret result."""
        function = invocation.call.function
        argument = self._argument(invocation.call)
        found = self._measure(argument, function.reads)
        if (unknown := found.unknown) is not None:
            if not unknown.identity or function.name.startswith(_LOOK_UPS):
                return unknown.derived()
            return dataclasses.replace(
                unknown.derived(), identity=unknown.through(function.name, argument).identity
            )
        if not found.secret:
            return function.apply(argument, invocation)
        invocation.secret = True
        cache = self.scope.files.stats
        return conceal(function.apply(cache.reveal(argument), invocation), cache)

    def _argument(self, call: Call) -> Value:
        if not call.function.positional or not isinstance(call.argument, (Items, Entries)):
            return _present(self.evaluate(call.argument))
        argument: Value = call.argument.copy()
        found: dict[str | int, slice] = {}
        for key in list(argument) if isinstance(argument, dict) else range(len(argument)):
            start = len(self.problems)
            argument[key] = _present(self.evaluate(argument[key]))
            found[key] = slice(start, len(self.problems))
        for key in call.function.ignores(argument, self.scope.version) if call.function.ignores else ():
            argument[key] = None
            self.problems[found[key]] = map(_unevaluated, self.problems[found[key]])
        return argument

    def _fail(self, problem: Problem, source: SourceRef) -> Unknown:
        self.problems.append(problem.under(source))
        return BROKEN


def _in_condition(problem: Problem) -> Problem:
    return replace(problem, extras=replace(problem.extras, in_condition=True))


def _unevaluated(problem: Problem) -> Problem:
    """What remains of a problem in an expression that Heat parses, but does not evaluate."""
    return problem if problem.code.structural or problem.extras.in_condition else problem.as_warning()


def _present(value: Value) -> Value:
    """A value for a place that cannot be left out."""
    if isinstance(value, Unknown) and value.optional:
        return dataclasses.replace(value, optional=False)
    return None if value is ABSENT else value


def _undecided(values: Iterable[Value]) -> Unknown | None:
    """A list or map is itself unknown while one of its parts may or may not be present."""
    for value in values:
        if isinstance(value, Unknown) and value.optional:
            return value.derived()
    return None


class Invocation(Struct):
    """What a function knows of the call that it is serving."""

    call: Call
    evaluation: Evaluation
    secret: bool = False

    @property
    def scope(self) -> Scope:
        return self.evaluation.scope

    @property
    def version(self) -> str:
        return self.scope.version

    @property
    def limits(self) -> Limits:
        return self.scope.files.limits

    def refusal(self, message: str, **details: Any) -> ProblemError:
        """The error to raise for an argument that the function cannot use. See `report` and `Code`."""
        return ProblemError(codes.BAD_ARGUMENT(message, **details))

    def reserve(self, size: float) -> None:
        """Refuse, before building it, a result that would be too large."""
        if size > self.limits.value_bytes:
            raise ProblemError(self.limits.exceeded("value_bytes", "The size of this result in bytes"))

    def report(self, problem: Problem) -> None:
        """Record a problem at this call.

        Its message may name the `{function}`. If the argument held a secret, the message's `{value}`,
        `{detail}` and `{name}` are masked, so those are the only places for data taken from the argument.
        """
        if problem.source is None:
            arguments = {"function": self.call.function.name, **problem.arguments}
            if self.secret:
                arguments |= {key: Secret(MASK) for key in ("value", "detail", "name") if key in arguments}
                problem = replace(problem, path=problem.path[:1])  # Deeper steps may be a secret's keys.
            correction = None if self.secret else problem.extras.correction
            extras = replace(problem.extras, function=arguments["function"], correction=correction)
            problem = replace(problem, arguments=arguments, extras=extras).under(self.call.source)
        self.evaluation.problems.append(problem)
