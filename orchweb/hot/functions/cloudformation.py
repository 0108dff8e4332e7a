"""`Ref` and the `Fn::` functions, which the first versions of HOT took over from CloudFormation."""

import re
from collections import defaultdict

from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.functions.declare import Decorator, Shape, function, list_of, malformed
from orchweb.hot.functions.lookups import get_resource, resource_facade
from orchweb.hot.functions.replacing import substitute
from orchweb.hot.functions.strings import list_join, split
from orchweb.hot.loading.loader import parse_json
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value
from orchweb.hot.versions import JUNO, LIBERTY


def _until_juno(name: str, summary: str, successor: str, shape: Shape | None = None) -> Decorator:
    return function(name, summary, withdrawn=JUNO, successor=successor, shape=shape)


def _ref_shape(argument: Expression, version: str) -> None:
    if isinstance(argument, list | dict | Call):
        raise malformed("the name of a resource or parameter, written out")


@_until_juno("Ref", "Gives a parameter's value or a resource's id.", "get_resource or get_param", _ref_shape)
def ref(argument: Value, call: Invocation) -> Value:
    parameters = call.scope.parameters
    if call.scope.has_resource(argument):
        return get_resource(argument, call)
    if argument in parameters:
        return parameters[argument]
    message = "There is no resource or parameter {value}."
    raise ProblemError(codes.UNKNOWN_PARAMETER(message, value=argument, hint=suggest(argument, parameters)))


@function(
    "Fn::Select",
    "Picks an item from a list or a map.",
    withdrawn=LIBERTY,
    successor="a path in get_param or get_attr",
    shape=list_of("index", "list or map"),
)
def select(argument: Value, call: Invocation) -> Value:
    index, choices = argument
    if choices == "":
        return ""
    try:
        choices = parse_json(choices) if isinstance(choices, str) else choices
        if isinstance(choices, list):
            return choices[int(index)]
    except IndexError:
        return ""
    except (TypeError, ValueError):
        pass
    if isinstance(choices, dict) and isinstance(index, str):
        return choices.get(index, "")
    if choices is None:
        return ""
    message = "{function} picks from a list by number, or from a map by key. It cannot work with {value}."
    raise call.refusal(message, value=argument)


_until_juno(
    "Fn::Join", "Joins the items of a list into one text.", "list_join", list_of("delimiter", "list")
)(list_join)


@_until_juno("Fn::Split", "Splits a text into a list.", "str_split", list_of("delimiter", "text"))
def split_(argument: Value, call: Invocation) -> list[str]:
    if not isinstance(call.call.argument[0], str):
        raise call.refusal("{function} needs its delimiter written out as text.", at=(0,))
    return split(argument[0], argument[1], call)


def _replace_shape(argument: Expression, version: str) -> None:
    if not isinstance(argument, list) or len(argument) != 2 or not isinstance(argument[0], dict | Call):
        raise malformed("[map of replacements, text]")


@_until_juno("Fn::Replace", "Replaces keys in a text with their values.", "str_replace", _replace_shape)
def replace(argument: Value, call: Invocation) -> str:
    return substitute(argument[1], argument[0], call)[0]


@_until_juno("Fn::Base64", "Gives its text unchanged.", "the text itself")
def base64(argument: Value, call: Invocation) -> str:
    """Encodes nothing, since user data goes to the cloud as plain text."""
    if not isinstance(argument, str):
        raise call.refusal("{function} needs text, not {value}.", value=argument)
    return argument


@_until_juno("Fn::GetAZs", "Lists the availability zones.", "a parameter")
def get_azs(argument: Value, call: Invocation) -> list[str]:
    message = "{function} does not ask the cloud for its zones, and gives only the default one, nova."
    call.report(codes.UNSUPPORTED_FEATURE(message, hint="Pass the zones in a parameter.").as_warning())
    return ["nova"]


def _members_shape(argument: Expression, version: str) -> None:
    match argument:
        case [str(), str(), _]:
            return
    raise malformed("[name of the key field, name of the value field, list]")


@_until_juno(
    "Fn::MemberListToMap",
    "Turns a list of .member.N.KEY=VALUE items into a map.",
    "a json parameter",
    _members_shape,
)
def member_list_to_map(argument: Value, call: Invocation) -> dict[str, str]:
    key, value, lines = argument
    is_sequence = isinstance(lines, list | dict | str)
    if not (is_sequence and all(isinstance(line, str) and "=" in line for line in lines)):
        message = "{function} needs a list of texts like .member.0.Name=web, not {value}."
        raise call.refusal(message, value=lines, at=(2,))
    members: dict[int, dict[str, str]] = defaultdict(dict)
    for line in lines:
        name, _, text = line.partition("=")
        if field := re.match(r"\.member\.([0-9]{1,100})\.(.*)", name):
            members[int(field[1])][field[2]] = text
    in_order = (members[number] for number in sorted(members))
    return {member[key]: member[value] for member in in_order if key in member and value in member}


_FACADE_PARTS = {"Metadata": "metadata", "DeletionPolicy": "deletion_policy", "UpdatePolicy": "update_policy"}


def _facade_shape(argument: Expression, version: str) -> None:
    if not isinstance(argument, str) or argument not in _FACADE_PARTS:
        raise malformed("Metadata, DeletionPolicy or UpdatePolicy")


@_until_juno(
    "Fn::ResourceFacade",
    "Gives the metadata or a policy of the resource that this template implements.",
    "resource_facade",
    _facade_shape,
)
def facade(argument: Value, call: Invocation) -> Value:
    return resource_facade(_FACADE_PARTS[argument], call)
