"""The events of a stack and of its resources."""

from http import HTTPStatus

from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api import queries
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.paging import page
from orchweb.api.responses.events import (
    SUMMARY_COLUMNS,
    EventDetail,
    EventSummary,
    event_detail,
    event_summary,
)
from orchweb.api.responses.links import link
from orchweb.api.serializers.query_strings import EventsQuery
from orchweb.api.views.base import StackScoped, find
from orchweb.heat import wording
from orchweb.hot.values import Value
from orchweb.stacks.models import Event
from orchweb.stacks.reports import marked_properties

# Events are in the order of their commits, not of their clocks, so that polling from a marker misses none.
_SORT_KEYS = {"event_time": "pk", "resource_type": "type"}


class EventsViewSet(StackScoped):
    def _page(self, query: dict[str, Value]) -> Response:
        matching = queries.events(self.stack, query)
        all_events = Event.objects.filter(root_id=self.stack.root_id)
        events = page(matching, query, among=all_events, keys=_SORT_KEYS, marked_by="uuid")
        root = link("root_stack", self.urls.stack(self.stack.name, self.stack.pk))
        more_links = [root] if query.get("nested_depth") else []
        rows = events.values_list(*SUMMARY_COLUMNS, named=True)
        return Response({"events": [event_summary(row, self.urls, *more_links) for row in rows]})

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
        resource = self.stack.resources.filter(pk__in=[event.resource_id]).only("kind", "properties").first()
        secrets = self.masker.secrets
        properties = secrets.mask_value(marked_properties(resource, secrets)) if resource else {}
        return Response({"event": event_detail(event, properties, self.urls)})
