from http import HTTPStatus
from typing import Any

from django.db.models import Q, QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api import queries
from orchweb.api.attributes import attributes_of
from orchweb.api.errors import ApiError, not_found
from orchweb.api.openapi import documented
from orchweb.api.paging import page
from orchweb.api.serializers.queries import EventsQuery, ResourceQuery, ResourcesQuery
from orchweb.api.serializers.requests import HealthFields
from orchweb.api.serializers.resources import EventDetail, EventSummary, ResourceDetail, ResourceSummary
from orchweb.api.views.base import OpenViews, StackViews, find
from orchweb.engine import wording
from orchweb.hot.values import Value
from orchweb.stacks import addresses, operations
from orchweb.stacks.models import Event, Resource

# Events are in the order of their commits, not of their clocks, so that polling from a marker misses none.
_EVENT_SORT_KEYS = {"event_time": "pk", "resource_type": "type"}


def _payload(request: Request) -> Value:
    return request.data if request.stream else None


class Resources(StackViews):
    def _named(self, name: str) -> Resource:
        """Like Heat, take a physical id where no resource has the name."""
        matches = self.stack.resources.filter(Q(name=name) | Q(physical_id=name)).defer(*Resource.VALUES)
        if found := sorted(matches, key=lambda one: (one.name != name, one.retired)):
            return found[0]
        raise ApiError(
            wording.no_resource(name[:300], self.stack.name), HTTPStatus.NOT_FOUND, "ResourceNotFound"
        )

    def _in_detail(self, matching: QuerySet[Resource], extra: list[str]) -> Any:
        resources = list(matching.defer(None).defer(*set(Resource.VALUES) - {"attributes"}))
        context = {"attributes": attributes_of(resources, extra), "dependants": queries.dependants(matching)}
        return self.shown(ResourceDetail, resources, **context)

    @documented(ResourceSummary, under="resources", many=True, query=ResourcesQuery)
    def index(self, request: Request, **url: str) -> Response:
        """List resources. With `nested_depth`, a match is found under a parent that does not match."""
        query = self.query(ResourcesQuery)
        matching = queries.resources(self.stack, query)
        if query.get("with_detail"):
            return Response({"resources": self._in_detail(matching, [])})
        return Response(
            {"resources": self.shown(ResourceSummary, matching, dependants=queries.dependants(matching))}
        )

    @documented(ResourceDetail, under="resource", query=ResourceQuery)
    def show(self, request: Request, name: str, **url: str) -> Response:
        """Show a resource, with its attributes."""
        extra = self.query(ResourceQuery).get("with_attr", [])
        if not (
            shown := self._in_detail(queries.resources(self.stack, {"id": [self._named(name).pk]}), extra)
        ):
            raise not_found("Resource", name)
        return Response({"resource": shown[0]})

    @documented(None, body=HealthFields)
    def mark_health(self, request: Request, name: str, **url: str) -> Response:
        """Mark a resource as unhealthy, so that the next update replaces it, or take the mark back."""
        fields = self.body(HealthFields)
        reason = fields.get("resource_status_reason", "")
        operations.mark_health(
            self.actor, self._named(name), unhealthy=fields["mark_unhealthy"], reason=reason
        )
        return Response()

    @documented()
    def metadata(self, request: Request, name: str, **url: str) -> Response:
        """Show a resource's metadata."""
        return Response({"metadata": self.veil.value(self._named(name).metadata)})

    @documented(None, body=dict)
    def signal(self, request: Request, name: str, **url: str) -> Response:
        """Send a resource a signal, or clear a hook with `unset_hook`."""
        operations.signal(self._named(name), _payload(request), self.actor)
        return Response()


class Events(StackViews):
    def _page(self, query: dict[str, Value]) -> Response:
        matching = queries.events(self.stack, query)
        all_events = Event.objects.filter(root_id=self.stack.root_id)
        events = page(matching, query, among=all_events, keys=_EVENT_SORT_KEYS, marked_by="uuid")
        top = self.stack if query.get("nested_depth") else None
        return Response({"events": self.shown(EventSummary, events, top=top)})

    @documented(EventSummary, under="events", many=True, query=EventsQuery)
    def index(self, request: Request, **url: str) -> Response:
        """List a stack's events, newest first."""
        return self._page(self.query(EventsQuery))

    @documented(EventSummary, under="events", many=True, query=EventsQuery)
    def of_resource(self, request: Request, name: str, **url: str) -> Response:
        """List a resource's events, newest first."""
        query = self.query(EventsQuery) | {"resource_name": [name]}
        if not queries.events(self.stack, query).exists():
            raise ApiError(wording.no_events(name[:300]), HTTPStatus.NOT_FOUND)
        return self._page(query)

    @documented(EventDetail, under="event")
    def show(self, request: Request, name: str, event_id: str, **url: str) -> Response:
        """Show one event."""
        event = find(queries.events(self.stack, {"resource_name": [name]}), "Event", event_id, "uuid")
        properties = self.stack.resources.filter(pk__in=[event.resource_id]).values_list(
            "properties", flat=True
        )
        masked = self.veil.masked(properties.first() or {})
        return Response({"event": self.shown(EventDetail, event, properties=masked)})


class Signals(OpenViews):
    @documented(None, body=dict)
    def receive(self, request: Request, credential: str) -> Response:
        """Signal a resource at its own secret URL, which is the only credential."""
        resources = Resource.objects.filter(
            pk__in=[addresses.signalled_resource(credential)], stack__deleted_at=None
        )
        resource = resources.exclude(action="DELETE", status="COMPLETE").defer(*Resource.VALUES).first()
        if resource is None:
            raise ApiError("No resource takes signals at this URL.", HTTPStatus.NOT_FOUND)
        if isinstance(payload := _payload(request), dict) and "unset_hook" in payload:
            raise ApiError("Clearing a hook needs a token.", HTTPStatus.FORBIDDEN)
        operations.signal(resource, payload)
        return Response()
