"""Functions that look something up: a parameter, a resource, a file or the parent resource."""

import json
import re
from collections.abc import Callable

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import NO_EXTRAS
from orchweb.hot.diagnostics.spelling import misspelling, suggest
from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Expression, is_constant
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.functions.declare import function, malformed
from orchweb.hot.functions.misses import report_misses
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import NOT_YET, Unknown, Value
from orchweb.hot.versions import JUNO, LIBERTY, NEWTON


@function("get_param", "Gives a parameter's value, or a part of it.", in_conditions_since=NEWTON)
def get_param(argument: Value, call: Invocation) -> Value:
    name, *path = argument if isinstance(argument, list) and argument else [argument]
    if not isinstance(name, str):
        raise call.refusal("{function} needs the name of a parameter, not {value}.", value=name)
    parameters = call.scope.parameters
    if name not in parameters:
        hint = _as_list(name, parameters.__contains__) or suggest(name, parameters)
        extras = misspelling(name, parameters, declared=True)
        if call.scope.has_resource(name):
            hint, extras = "That is a resource: use get_resource or get_attr.", NO_EXTRAS
        hint, message = None if call.secret else hint, "There is no parameter {detail}."
        raise ProblemError(codes.UNKNOWN_PARAMETER(message, detail=name, hint=hint, extras=extras))
    if not path:
        return parameters[name]
    selector = Selector(path, default="", text_indexes=True)
    value = selector.select(parameters[name])
    report_misses(selector, call)
    return value


def _as_list(dotted: str, exists: Callable[[str], bool] = bool) -> str | None:
    """A hint for a path that is written with dots or commas, and no brackets."""
    steps = re.split(r"\s*[.,]\s*", dotted)
    return f"Write the path as a list: [{', '.join(steps)}]" if steps[1:] and exists(steps[0]) else None


@function("get_resource", "Gives a resource's id.")
def get_resource(argument: Value, call: Invocation) -> Value:
    return _from(call, argument, call.scope.resources.reference(_resource_name(argument)))


def _attribute_shape(argument: Expression, version: str) -> None:
    if not isinstance(argument, list) or len(argument) < (1 if version >= LIBERTY else 2):
        alone = isinstance(argument, list) and len(argument) == 1
        hint = f"A resource alone is allowed from heat_template_version {LIBERTY}." if alone else None
        hint = _as_list(argument) if isinstance(argument, str) else hint
        raise malformed("[resource, attribute, any further keys]", hint)
    if version >= JUNO and any(isinstance(step, list | dict) for step in argument):
        raise malformed("one flat list of names and indexes")


@function("get_attr", "Gives an attribute of a resource, or a part of one.", shape=_attribute_shape)
def get_attr(argument: Value, call: Invocation) -> Value:
    resource, name, *path = (*argument, None, None) if len(argument) < 2 else argument
    resources, resource = call.scope.resources, _resource_name(resource)
    if name is None and call.version >= LIBERTY:
        return _from(call, argument, resources.attributes(resource))
    if not isinstance(name, str):
        message = "{function} needs the name of an attribute, not {value}."
        raise ProblemError(codes.UNKNOWN_ATTRIBUTE(message, value=name))
    selector = Selector(path)
    if call.version >= JUNO:
        value = resources.attribute(resource, name, selector)
    else:
        value = selector.select(resources.attribute(resource, name, Selector(doubts=selector.doubts)))
    report_misses(selector, call)
    return _from(call, argument, value)


def _resource_name(name: Value) -> str:
    if not isinstance(name, str):
        message = "{function} needs the name of a resource, not {value}."
        raise ProblemError(codes.UNKNOWN_RESOURCE(message, value=name))
    return name


def _from(call: Invocation, argument: Value, value: Value) -> Value:
    if value is not NOT_YET or call.secret:
        return value
    return Unknown(json.dumps({call.call.function.name: argument}, ensure_ascii=False))


@function("get_file", "Gives the text of a file.")
def get_file(argument: Value, call: Invocation) -> str:
    if not isinstance(argument, str):
        raise call.refusal("{function} needs the name of a file, not {value}.", value=argument)
    try:
        return call.scope.files.read(argument, call.call.source.file)
    except ProblemError:
        if is_constant(call.call.argument):
            raise
    hint = "A file is sent along with a template only if some get_file has its name written out."
    raise ProblemError(codes.MISSING_FILE("There is no file {detail}.", detail=argument, hint=hint))


FACADE_PARTS = ("metadata", "deletion_policy", "update_policy")


def _facade_shape(argument: Expression, version: str) -> None:
    if argument not in FACADE_PARTS:
        raise malformed("metadata, deletion_policy or update_policy", suggest(argument, FACADE_PARTS))


@function(
    "resource_facade",
    "Gives the metadata or a policy of the resource that this template implements.",
    shape=_facade_shape,
)
def resource_facade(argument: Value, call: Invocation) -> Value:
    if call.scope.facade is None:
        raise call.refusal("{function} works only in a nested template, and this is the root.")
    return call.scope.facade[argument]
