"""Events, from the annotated rows of `api.queries`."""

from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

from orchweb.api.responses.links import Link, Urls, link
from orchweb.hot.values import Value

SUMMARY_COLUMNS = (
    *("id_text", "time_text", "name", "address", "physical_id", "action", "status", "reason"),
    *("stack_id_text", "stack_name"),
)
"""All that `event_summary` reads. A long list fetches these alone, and makes no model instances."""


class EventSummary(TypedDict):
    """`address` has the names from the root stack down, with dots between."""

    id: UUID
    event_time: datetime
    resource_name: str
    logical_resource_id: str
    physical_resource_id: str
    resource_status: str
    resource_status_reason: str
    address: str
    links: list[Link]


class EventDetail(EventSummary):
    """`resource_properties` are as they are now, and masked."""

    resource_type: str
    resource_properties: dict[str, Value]


def event_summary(event: Any, urls: Urls, *more_links: Link) -> EventSummary:
    stack = urls.stack(event.stack_name, event.stack_id_text)
    resource = urls.resource(stack, event.name)
    return {
        "id": event.id_text,
        "event_time": event.time_text,
        "resource_name": event.name,
        "logical_resource_id": event.name,
        "physical_resource_id": event.physical_id,
        "resource_status": f"{event.action}_{event.status}",
        "resource_status_reason": event.reason,
        "address": event.address,
        "links": [
            link("self", f"{resource}/events/{event.id_text}"),
            link("resource", resource),
            link("stack", stack),
            *more_links,
        ],
    }


def event_detail(event: Any, properties: dict[str, Value], urls: Urls) -> EventDetail:
    return {**event_summary(event, urls), "resource_type": event.type, "resource_properties": properties}
