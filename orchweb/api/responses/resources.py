"""Resources, from the annotated rows of `api.queries`."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NotRequired, TypedDict

from orchweb.api.responses.links import Link, Urls, link
from orchweb.hot.values import Value
from orchweb.stacks.pickup import is_hopeless

SUMMARY_COLUMNS = (
    *("id_text", "name", "type", "physical_id", "action", "status", "reason", "created_text", "updated_text"),
    *("stack_id_text", "stack_name", "parent_name", "nested_id_text", "nested_name"),
    *("address", "waiting_for", "wait_note"),
)
"""All that `resource_summary` reads. A long list fetches these alone, and makes no model instances."""


class ResourceWait(TypedDict):
    """`note` is what is known of a deployment's pick-up. If `hopeless`, nothing will pick it up."""

    address: str
    waiting_for: str
    note: str
    hopeless: bool


class ResourceSummary(TypedDict):
    resource_name: str
    logical_resource_id: str
    physical_resource_id: str
    resource_type: str
    resource_status: str
    resource_status_reason: str
    creation_time: datetime
    updated_time: datetime
    required_by: list[str]
    parent_resource: NotRequired[str]
    wait: NotRequired[ResourceWait]
    links: list[Link]


class ResourceDetail(ResourceSummary):
    description: str
    attributes: dict[str, Value]


def resource_summary(resource: Any, dependants: Mapping[str, list[str]], urls: Urls) -> ResourceSummary:
    stack = urls.stack(resource.stack_name, resource.stack_id_text)
    summary: ResourceSummary = {
        "resource_name": resource.name,
        "logical_resource_id": resource.name,
        "physical_resource_id": resource.physical_id,
        "resource_type": resource.type,
        "resource_status": f"{resource.action}_{resource.status}",
        "resource_status_reason": resource.reason,
        "creation_time": resource.created_text,
        "updated_time": resource.updated_text,
        "required_by": dependants.get(resource.id_text, []),
        "links": [link("self", urls.resource(stack, resource.name)), link("stack", stack)],
    }
    if resource.parent_name:
        summary["parent_resource"] = resource.parent_name
    if resource.waiting_for:
        note = resource.wait_note or ""
        summary["wait"] = {
            "address": resource.address,
            "waiting_for": resource.waiting_for,
            "note": note,
            "hopeless": is_hopeless(note),
        }
    if resource.nested_id_text:
        summary["links"].append(link("nested", urls.stack(resource.nested_name, resource.nested_id_text)))
    return summary


def resource_detail(
    resource: Any, dependants: Mapping[str, list[str]], attributes: dict[str, Value], urls: Urls
) -> ResourceDetail:
    summary = resource_summary(resource, dependants, urls)
    return {**summary, "description": resource.description, "attributes": attributes}
