"""Stored values with the marks that every surface masks them by."""

from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value
from orchweb.resources.base import NestingType
from orchweb.resources.catalogue import stored_type
from orchweb.stacks.models import Resource


def marked_properties(resource: Resource, secrets: Secrets) -> Value:
    """The properties of a resource that holds a stack are parameters, and some of those may be hidden."""
    nests = isinstance(stored_type(resource.kind), NestingType)
    return secrets.mark_settings(resource.properties) if nests else resource.properties
