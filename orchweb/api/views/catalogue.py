"""The resource types, template versions and functions that this server knows."""

import regex
from django.conf import settings
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.errors import not_found
from orchweb.api.openapi import documented
from orchweb.api.responses import resource_types
from orchweb.api.serializers.query_strings import FunctionsQuery, TypesQuery, TypeTemplateQuery
from orchweb.api.views.base import ProjectScoped
from orchweb.heat import wording
from orchweb.hot.evaluation.expressions import Function
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.versions import ALIASES, SPELLINGS, VERSIONS
from orchweb.resources.base import ResourceType
from orchweb.resources.catalogue import all_types, find_type, stand_ins

_PREFIX = "heat_template_version."
_HEATS_SUMMARIES = {"get_file": wording.GET_FILE_SUMMARY}


class CatalogueViewSet(ProjectScoped):
    @documented(query=TypesQuery)
    def types(self, request: Request, **url: str) -> Response:
        """List the types that this server can deploy. UNSUPPORTED adds those that it can only rehearse."""
        query = self.query(TypesQuery)
        if query.get("version"):
            raise ValidationError({"version": ["Types here have no version to filter by."]})
        rehearsed = stand_ins() if query.get("support_status") == "UNSUPPORTED" else {}
        matching = [
            resource_type
            for name, resource_type in sorted((all_types() | rehearsed).items())
            if _matches(query.get("name", ""), name)
            and query.get("support_status") in (None, resource_types.support_status(resource_type))
        ]
        if not query.get("with_description"):
            return Response({"resource_types": [resource_type.name for resource_type in matching]})
        described = [
            {"resource_type": resource_type.name, "description": resource_types.description_of(resource_type)}
            for resource_type in matching
        ]
        return Response({"resource_types": described})

    @documented(query=TypesQuery)
    def type_schema(self, request: Request, name: str, **url: str) -> Response:
        """Show a type's properties and attributes."""
        resource_type, described = _type_named(name), self.query(TypesQuery).get("with_description")
        description = {"description": resource_types.description_of(resource_type)} if described else {}
        return Response(resource_types.schema_of(resource_type) | description)

    @documented(query=TypeTemplateQuery)
    def type_template(self, request: Request, name: str, **url: str) -> Response:
        """Write a template that wraps a type."""
        is_hot = self.query(TypeTemplateQuery)["template_type"] == "hot"
        write = resource_types.hot_template if is_hot else resource_types.cfn_template
        return Response(write(_type_named(name)))

    @documented()
    def versions(self, request: Request, **url: str) -> Response:
        """List the versions of HOT."""
        versions = [
            {
                "version": _PREFIX + version,
                "type": "hot",
                "aliases": [_PREFIX + alias for alias, meant in ALIASES.items() if meant == version],
            }
            for version in VERSIONS
        ]
        return Response({"template_versions": versions})

    @documented(query=FunctionsQuery)
    def functions(self, request: Request, name: str, **url: str) -> Response:
        """List the functions of a version."""
        if (version := SPELLINGS.get(name.removeprefix(_PREFIX))) is None:
            raise not_found("Template version", name)
        conditions_too = self.query(FunctionsQuery).get("with_condition_func", False)
        functions = [
            {"functions": function.name, "description": _HEATS_SUMMARIES.get(function.name, function.summary)}
            for function in FUNCTIONS.values()
            if _version_has(version, function, conditions_too)
        ]
        return Response({"template_functions": functions})


def _type_named(name: str) -> ResourceType:
    resource_type = find_type(name)
    if resource_type is None or (resource_type.stands_in and resource_type.ignores_properties):
        raise not_found("Resource Type", name)
    return resource_type


def _matches(pattern: str, name: str) -> bool:
    try:
        return bool(regex.search(pattern, name, timeout=settings.LIMITS.pattern_seconds))
    except (regex.error, TimeoutError, OverflowError, RecursionError):
        raise ValidationError({"name": ["It is not a regular expression that can be used."]}) from None


def _version_has(version: str, function: Function, conditions_too: bool) -> bool:
    if function.withdrawn and function.withdrawn <= version:
        return False
    firsts = (function.since, function.in_conditions_since if conditions_too else None)
    return any(first and first <= version for first in firsts)
