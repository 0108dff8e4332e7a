"""Checks a property that must hold the id of another resource."""

import re
from collections.abc import Iterator

from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources.base import ResourceType
from orchweb.resources.nesting.template import NestedTemplate
from orchweb.resources.resource import PlanContext, Resource
from orchweb.resources.stand_ins.acting import StandIn
from orchweb.resources.unchecked import Unchecked

_MAY_BE_ID = re.compile(r"[0-9a-fA-F]{8}|https?://|arn:")


def check_reference(
    resource: Resource, context: PlanContext, name: str, expected: type[ResourceType], example: str = ""
) -> Iterator[Problem]:
    """Short of a deployment this only warns, since the text may be a default that is always overridden."""
    value = resource.properties[name]
    about: dict[str, Value] = {"name": name, "example": example or expected.name}
    if found := context.find(value):
        actual = found.resource_type
        if isinstance(actual, expected | NestedTemplate | StandIn | Unchecked) or actual.ignores_properties:
            return
        message = "The property {name} needs the id of an {example}, but {other} is an {type}."
        about |= {"other": found.name, "type": actual.name}
    elif isinstance(value, str) and value and not _MAY_BE_ID.match(value):
        message = "The property {name} needs the id of an {example}, but it is {value}."
        about["value"] = value
    else:
        return
    hint = "Use get_resource on one."
    problem = codes.UNKNOWN_OBJECT(message, at=("properties", name), hint=hint, **about)
    yield problem if context.deploying else problem.as_warning()
