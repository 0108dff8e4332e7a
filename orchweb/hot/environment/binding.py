"""Gives a template's parameters their values."""

import dataclasses
from collections.abc import Mapping
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.constraints import AllowedPattern, Checking, Custom, Length, first_broken
from orchweb.hot.conversions import PARAMETER_CONVERSIONS, Typed, from_parent, wrong_type
from orchweb.hot.diagnostics.extras import Extras
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import misspelling, nearest, suggest
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import hint_for_property
from orchweb.hot.template.parameters import Parameter
from orchweb.hot.template.reader import Template
from orchweb.hot.values import BROKEN, Secret, Unknown, Value, Why, conceal, is_known, measure, reveal

REQUEST = "request-parameters.json"
"""The environment that stands for a request's parameters, where later ones may override them."""


class Setting(Struct, frozen=True):
    """A value for a parameter, and where it is written. One from the request is written nowhere."""

    value: Value
    source: SourceRef | None = None
    overrides: "Setting | None" = None
    """The setting of an earlier environment that this one replaced, or was merged with."""
    optional: bool = False
    """Heat drops the setting, rather than refusing it, if no such parameter exists."""


class Binding(Struct):
    values: dict[str, Value] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    """Problems in the template's own defaults, or in an environment's."""
    given_problems: list[Problem] = field(default_factory=list)
    """Problems in what was given. For a nested template they belong to its parent."""


def bind(
    template: Template,
    given: Mapping[str, Setting],
    defaults: Mapping[str, Setting],
    checking: Checking,
    *,
    parent: SourceRef | None = None,
    require_values: bool = True,
) -> Binding:
    """A given value beats `parameter_defaults`, which beat the template's default.

    `parent` is the resource whose properties are `given`, if the template is nested.
    """
    binding = Binding()
    unknown = {name: setting for name, setting in given.items() if name not in template.parameters}
    binding.given_problems += (_unknown(name, setting, template, parent) for name, setting in unknown.items())
    misspelt = {nearest(name, template.parameters) for name in unknown}
    for name, parameter in template.parameters.items():
        default = defaults.get(name) or Setting(parameter.default, parameter.source / "default")
        setting = given.get(name)
        binding.values[name] = BROKEN
        if parameter.type is None:
            continue
        if setting and (parent or setting.value is not None):
            binding.values[name] = _accept(parameter, setting, checking, binding.given_problems, parent)
            binding.problems += _check_default(parameter, default, checking)
        elif default.value is not None:
            binding.values[name] = _accept(parameter, default, checking, binding.problems, is_default=True)
            if default.value == "" and binding.values[name] is not BROKEN:
                binding.problems += _check_default(parameter, default, checking)
        elif not require_values:
            value = Typed(f"the parameter {name}, which has no value yet", Why.NOT_GIVEN)
            awaited = Setting(value, parameter.source / "constraints")
            binding.values[name] = _accept(parameter, awaited, checking, binding.problems)
        elif name not in misspelt:
            binding.given_problems.append(_missing(parameter, parent))
    return binding


def immutable_changes(
    template: Template, before: Mapping[str, Value], after: Mapping[str, Value]
) -> list[Problem]:
    message = "The parameter {name} is immutable, and cannot change."
    return [
        codes.IMMUTABLE(message, name=name, extras=Extras(parameter=True), at=parameter.source)
        for name, parameter in template.parameters.items()
        if parameter.immutable
        and name in before
        and is_known([before[name], after[name]])
        and reveal(before[name]) != reveal(after[name])
    ]


def _accept(
    parameter: Parameter,
    setting: Setting,
    checking: Checking,
    problems: list[Problem],
    parent: SourceRef | None = None,
    *,
    is_default: bool = False,
) -> Value:
    subject = f"The parameter {parameter.name}" + (f" of {parameter.source.file}" if parent else "")
    subject = _default_of(parameter) if is_default else subject
    try:
        value = _convert(parameter, setting.value, subject, nested=parent is not None)
        if problem := first_broken(parameter.constraints, value, subject, checking):
            raise ProblemError(problem)
    except ProblemError as error:
        problem = error.problems[0].under(setting.source or parameter.source)
        problems.append(replace(problem, related=_related(parameter, setting)))
        return BROKEN
    return value


def _related(parameter: Parameter, setting: Setting) -> tuple[Related, ...]:
    source = setting.source
    if source is None or source.file == REQUEST:
        return (Related.at(parameter.source, "The value came with the request.", Relation.VALUE),)
    if source.document is parameter.source.document and source.path[:2] == parameter.source.path:
        return ()
    return (
        Related.at(
            parameter.source, f"The parameter {parameter.name} is declared here.", Relation.DECLARATION
        ),
    )


def _default_of(parameter: Parameter) -> str:
    return f"The default of the parameter {parameter.name}"


def _check_default(parameter: Parameter, default: Setting, checking: Checking) -> list[Problem]:
    """Heat refuses a default that breaks a constraint, even one that it does not use."""
    constraints = [constraint for constraint in parameter.constraints if not isinstance(constraint, Custom)]
    if default.value is None or not constraints:
        return []
    subject = _default_of(parameter)
    # For this check alone, it takes empty text for a list of one empty item.
    value = [""] if default.value == "" and parameter.type == "comma_delimited_list" else default.value
    try:
        problem = first_broken(constraints, _convert(parameter, value, subject), subject, checking)
    except ProblemError as error:
        problem = error.problems[0]
    return [problem.under(default.source or parameter.source)] if problem else []


def _convert(parameter: Parameter, value: Value, subject: str, *, nested: bool = False) -> Value:
    assert parameter.type
    if isinstance(value, Typed):
        if nested and not value.may_become(partial(from_parent, parameter.type)):
            raise ProblemError(value.mismatch(subject, parameter.type))
        return Typed(value.origin, value.reason, type=parameter.type)
    if isinstance(value, Unknown):
        return dataclasses.replace(value, optional=False)
    if parameter.type == "json" and isinstance(value, dict | list):
        return conceal(value) if parameter.hidden else value
    found = measure(value)
    if found.unknown:
        return found.unknown.derived()
    secret = parameter.hidden or found.secret
    try:
        plain = from_parent(parameter.type, reveal(value)) if nested else reveal(value)
        if isinstance(plain, int | float) and _needs_real_text(parameter):
            raise ValueError
        converted = PARAMETER_CONVERSIONS[parameter.type](plain)
    except ValueError:
        raise ProblemError(wrong_type(subject, parameter.type, Secret(None) if secret else value)) from None
    return conceal(converted) if secret else converted


def _needs_real_text(parameter: Parameter) -> bool:
    """Heat applies these constraints before it makes text of a number or boolean, and they then fail."""
    return parameter.type == "string" and any(
        isinstance(constraint, Length | AllowedPattern) for constraint in parameter.constraints
    )


def _unknown(name: str, setting: Setting, template: Template, parent: SourceRef | None) -> Problem:
    code = codes.UNKNOWN_PROPERTY if parent else codes.UNKNOWN_PARAMETER
    file, at = template.source.file, setting.source or template.source / "parameters"
    hint = (hint_for_property if parent else suggest)(name, template.parameters, "parameters")
    message = "{file} has no parameter {name}."
    extras = replace(misspelling(name, template.parameters, is_key=True, declared=True), file=file)
    problem = code(message, file=file, extras=extras, name=name, at=at, hint=hint)
    return problem.as_warning() if setting.optional else problem


def _missing(parameter: Parameter, parent: SourceRef | None) -> Problem:
    name, file = parameter.name, parameter.source.file
    if parent:
        message, extras = "{file} needs a value for its parameter {name}.", Extras(file=file)
        hint = "Set it under this resource's properties, or in parameter_defaults."
        return codes.MISSING_PROPERTY(message, file=file, extras=extras, name=name, at=parent, hint=hint)
    message = "The parameter {name} has no value."
    hint = "Give it one when you deploy, set it in an environment, or declare a default."
    return codes.MISSING_PARAMETER(message, name=name, at=parameter.source, hint=hint)
