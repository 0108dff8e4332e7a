"""Resources and events, as the annotated rows of `api.queries`."""

from typing import Any

from rest_framework import serializers

from orchweb.api.links import Link, link
from orchweb.api.serializers.fields import Shape, Time


class ResourceSummary(Shape):
    resource_name = serializers.CharField(source="name")
    logical_resource_id = serializers.CharField(source="name")
    physical_resource_id = serializers.CharField(source="physical_id")
    resource_type = serializers.CharField(source="type")
    resource_status = serializers.CharField(source="state")
    resource_status_reason = serializers.CharField(source="reason")
    creation_time = Time(source="created_at")
    updated_time = Time(source="updated_at")
    required_by = serializers.SerializerMethodField()
    parent_resource = serializers.CharField(source="parent_name", required=False)
    links = serializers.SerializerMethodField()

    optional = ("parent_resource",)

    def get_required_by(self, resource: Any) -> list[str]:
        return list(self.context["dependants"].get(resource.pk, ()))

    def get_links(self, resource: Any) -> list[Link]:
        stack = self.urls.stack(resource.stack_name, resource.stack_id)
        links = [link("self", self.urls.resource(stack, resource.name)), link("stack", stack)]
        if resource.nested_id:
            links.append(link("nested", self.urls.stack(resource.nested_name, resource.nested_id)))
        return links


class ResourceDetail(ResourceSummary):
    description = serializers.CharField()
    attributes = serializers.SerializerMethodField()

    def get_attributes(self, resource: Any) -> dict[str, Any]:
        return dict(self.context["veil"].value(self.context["attributes"][resource.pk]))


class EventSummary(Shape):
    id = serializers.UUIDField(source="uuid")
    event_time = Time(source="time")
    resource_name = serializers.CharField(source="name")
    logical_resource_id = serializers.CharField(source="name")
    physical_resource_id = serializers.CharField(source="physical_id")
    resource_status = serializers.CharField(source="state")
    resource_status_reason = serializers.CharField(source="reason")
    address = serializers.CharField(help_text="The names from the root stack down, with dots between.")
    links = serializers.SerializerMethodField()

    def get_links(self, event: Any) -> list[Link]:
        stack = self.urls.stack(event.stack_name, event.stack_id)
        resource = self.urls.resource(stack, event.name)
        links = [
            link("self", f"{resource}/events/{event.uuid}"),
            link("resource", resource),
            link("stack", stack),
        ]
        if top := self.context.get("top"):
            links.append(link("root_stack", self.urls.stack(top.name, top.pk)))
        return links


class EventDetail(EventSummary):
    resource_type = serializers.CharField(source="type")
    resource_properties = serializers.SerializerMethodField(help_text="As they are now, and masked.")

    def get_resource_properties(self, event: Any) -> dict[str, Any]:
        return dict(self.context["properties"])
