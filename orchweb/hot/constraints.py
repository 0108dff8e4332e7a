"""Constraints on the values of parameters and properties."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.custom_constraints import CLOUD_CONSTRAINTS, FORMATS
from orchweb.hot.diagnostics.extras import Correction, Extras
from orchweb.hot.diagnostics.spelling import listed, nearest, suggest
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, conceal, describe, measure, reveal

SLOW_MATCH = 0.01


class Checking(Struct, frozen=True):
    """What constraints are checked with."""

    limits: Limits
    look_up: Callable[[str, str], Problem | None] | None = None
    """Given a custom constraint and a name, asks a cloud whether such an object exists."""
    slow_matches: list[float] = field(default_factory=list)
    """The seconds that slow patterns have taken. They share one limit, or many could each use it up."""


class Constraint(Struct, frozen=True, kw_only=True):
    key: ClassVar[str]
    types: ClassVar[tuple[str, ...]]
    """The types of parameter that the constraint can be put on."""
    description: str | None = None

    def check(self, value: Value, checking: Checking) -> Problem | None:
        """The problem with a plain value, if any. Its message names the `{subject}`."""
        raise NotImplementedError

    def _broken(self, demand: str, value: Value, hint: str | None = None) -> Problem:
        message = "{subject} must {demand}, but it is {value}."
        return codes.CONSTRAINT(message, demand=demand, value=value, hint=self.description or hint)


class Range(Constraint, frozen=True):
    key = "range"
    types: ClassVar[tuple[str, ...]] = ("number",)
    min: float | None = None
    max: float | None = None

    def check(self, value: Value, checking: Checking) -> Problem | None:
        return None if self._holds(value) else self._broken(f"be {self._bounds}", value)

    def _holds(self, number: float) -> bool:
        return (self.min is None or number >= self.min) and (self.max is None or number <= self.max)

    @property
    def _bounds(self) -> str:
        if self.min is None or self.max is None:
            return f"at most {self.max}" if self.min is None else f"at least {self.min}"
        return f"from {self.min} to {self.max}"


class Length(Range, frozen=True):
    key = "length"
    types = ("string", "comma_delimited_list", "json")

    def check(self, value: Value, checking: Checking) -> Problem | None:
        if isinstance(value, str | list | dict) and self._holds(len(value)):
            return None
        return self._broken(f"have a length of {self._bounds.removeprefix('from ')}", value)


class Modulo(Constraint, frozen=True):
    key = "modulo"
    types = ("number",)
    step: int
    offset: int

    def check(self, value: Value, checking: Checking) -> Problem | None:
        if value % self.step == self.offset:
            return None
        return self._broken(f"leave {self.offset} when divided by {self.step}", value)


class AllowedValues(Constraint, frozen=True):
    key = "allowed_values"
    types = ("string", "number", "boolean", "comma_delimited_list")
    allowed: Sequence[Value]
    written: Sequence[Value] | None = None
    """The choices as a template spells them, before conversion to the parameter's type."""

    def check(self, value: Value, checking: Checking) -> Problem | None:
        wrong = [item for item in (value if isinstance(value, list) else [value]) if item not in self.allowed]
        if not wrong:
            return None
        near = nearest(wrong[0], [choice for choice in self.allowed if isinstance(choice, str)])
        verb = "hold only" if isinstance(value, list) else "be one of"
        demand = f"{verb} {listed(map(describe, self.allowed))}"
        problem = self._broken(demand, value, near and f"Did you mean {near}?")
        return (
            replace(problem, extras=Extras(correction=Correction(str(wrong[0]), near))) if near else problem
        )


class AllowedPattern(Constraint, frozen=True):
    key = "allowed_pattern"
    types = ("string",)
    pattern: str

    def check(self, value: Value, checking: Checking) -> Problem | None:
        import regex  # slow to import, and most templates have no pattern

        pattern, start = regex.compile(self.pattern), time.thread_time()
        left = checking.limits.pattern_seconds - sum(checking.slow_matches)
        try:
            match = pattern.match(value, timeout=max(left, SLOW_MATCH / 2))
        except TimeoutError:
            return checking.limits.exceeded("pattern_seconds", "The time in seconds to match allowed_pattern")
        finally:
            if (spent := time.thread_time() - start) > SLOW_MATCH:
                checking.slow_matches.append(spent)
        # Not fullmatch: Heat takes the first match that it finds, and does not go back for a longer one.
        if match and match.end() == len(value):
            return None
        return self._broken(f"match the pattern {self.pattern}", value)


class Custom(Constraint, frozen=True):
    key = "custom_constraint"
    types = ("string", "number", "boolean", "comma_delimited_list")
    name: str

    @property
    def exists(self) -> bool:
        return self.name in FORMATS or self.name in CLOUD_CONSTRAINTS

    def check(self, value: Value, checking: Checking) -> Problem | None:
        if self.name in FORMATS:
            phrase, accepts = FORMATS[self.name]
            if accepts(value):
                return None
            elapsed = self.name == "expiration" and FORMATS["iso_8601"][1](value)
            return replace(self._broken(f"be {phrase}", value), extras=Extras(elapsed=elapsed))
        if self.name in CLOUD_CONSTRAINTS:
            return checking.look_up(self.name, value) if checking.look_up and isinstance(value, str) else None
        hint = suggest(self.name, [*FORMATS, *CLOUD_CONSTRAINTS])
        message = "{subject} has an unknown custom constraint, {name}."
        return codes.CONSTRAINT(message, name=self.name, hint=hint)


def first_broken(
    constraints: Iterable[Constraint], value: Value, subject: str, checking: Checking
) -> Problem | None:
    """Check a value that may hold marks. A secret stays masked.

    An unknown breaks only a custom constraint that does not exist, as any value would.
    """
    if not constraints:
        return None
    if (found := measure(value)).unknown:
        constraints = [custom for custom in constraints if isinstance(custom, Custom) and not custom.exists]
    for constraint in constraints:
        if problem := constraint.check(reveal(value), checking):
            arguments = {"subject": subject, **problem.arguments}
            if found.secret and "value" in arguments:
                if isinstance(constraint, AllowedValues):  # The right secret is among them.
                    arguments["demand"] = "be one of its allowed values"
                arguments["value"] = conceal(value)
                problem = replace(problem, hint=constraint.description)
            return replace(problem, arguments=arguments)
    return None
