"""A stack's resources, and the signals that they take."""

from http import HTTPStatus

from django.db.models import Q, QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api import queries
from orchweb.api.attributes import attributes_of
from orchweb.api.errors import ApiError, not_found
from orchweb.api.openapi import documented
from orchweb.api.responses.resources import (
    SUMMARY_COLUMNS,
    ResourceDetail,
    ResourceSummary,
    resource_detail,
    resource_summary,
)
from orchweb.api.serializers.query_strings import ResourceQuery, ResourcesQuery
from orchweb.api.serializers.stacks import HealthFields
from orchweb.api.views.base import StackScoped
from orchweb.heat import wording
from orchweb.stacks import operations
from orchweb.stacks.models import Resource


class ResourcesViewSet(StackScoped):
    def _named(self, name: str) -> Resource:
        """Like Heat, take a physical id where no resource has the name."""
        matches = self.stack.resources.filter(Q(name=name) | Q(physical_id=name)).defer(*Resource.VALUES)
        if found := sorted(matches, key=lambda resource: (resource.name != name, resource.retired)):
            return found[0]
        message = wording.no_resource(name[:300], self.stack.name)
        raise ApiError(message, HTTPStatus.NOT_FOUND, "ResourceNotFound")

    def _in_detail(self, matching: QuerySet[Resource], extra: list[str]) -> list[ResourceDetail]:
        resources = list(matching.defer(*set(Resource.VALUES) - {"attributes"}))
        attributes, dependants = attributes_of(resources, extra), queries.dependants(matching)
        return [
            resource_detail(resource, dependants, self.masker.value(attributes[resource.pk]), self.urls)
            for resource in resources
        ]

    @documented(ResourceSummary, under="resources", many=True, query=ResourcesQuery)
    def index(self, request: Request, **url: str) -> Response:
        """List resources. With `nested_depth`, a match is found under a parent that does not match."""
        query = self.query(ResourcesQuery)
        matching = queries.resources(self.stack, query)
        if query.get("with_detail"):
            return Response({"resources": self._in_detail(matching, [])})
        rows, dependants = matching.values_list(*SUMMARY_COLUMNS, named=True), queries.dependants(matching)
        return Response({"resources": [resource_summary(row, dependants, self.urls) for row in rows]})

    @documented(ResourceDetail, under="resource", query=ResourceQuery)
    def show(self, request: Request, name: str, **url: str) -> Response:
        """Show a resource, with its attributes."""
        extra = self.query(ResourceQuery).get("with_attr", [])
        matching = queries.resources(self.stack, {"id": [self._named(name).pk]})
        if not (shown := self._in_detail(matching, extra)):
            raise not_found("Resource", name)
        return Response({"resource": shown[0]})

    @documented(None, body=HealthFields)
    def mark_health(self, request: Request, name: str, **url: str) -> Response:
        """Mark a resource as unhealthy, so that the next update replaces it, or take the mark back."""
        fields = self.body(HealthFields)
        unhealthy, reason = fields["mark_unhealthy"], fields.get("resource_status_reason", "")
        operations.mark_health(self.actor, self._named(name), unhealthy=unhealthy, reason=reason)
        return Response()

    @documented()
    def metadata(self, request: Request, name: str, **url: str) -> Response:
        """Show a resource's metadata."""
        return Response({"metadata": self.masker.value(self._named(name).metadata)})

    @documented(None, body=dict)
    def signal(self, request: Request, name: str, **url: str) -> Response:
        """Send a resource a signal, or clear a hook with `unset_hook`."""
        operations.signal(self._named(name), self.payload(), self.actor)
        return Response()
