"""Events and operations."""

from django.contrib import admin

from orchweb.stacks.admin.base import WHOLE_STATE, EngineAdmin, OwnProjects
from orchweb.stacks.models import (
    Event,
    Operation,
)


@admin.register(Event)
class EventAdmin(EngineAdmin[Event]):
    fields = [
        "time",
        "root",
        "stack",
        "name",
        "address",
        "type",
        "state",
        "reason",
        "physical_id",
        "operation",
    ]
    list_display = ["time", "root", "subject", "state", "reason"]
    list_filter = ["status", "action", "time", ("root__project", OwnProjects)]
    list_select_related = ["root"]
    ordering = ["-pk"]
    search_fields = ["name", "address", "reason", "physical_id", "root__name", WHOLE_STATE]

    def subject(self, event: Event) -> str:
        return event.address or event.name


@admin.register(Operation)
class OperationAdmin(EngineAdmin[Operation]):
    project_path = "stack__project"
    fields = [
        "stack",
        "state",
        "reason",
        "user",
        "undoes",
        "cancelled",
        "cancelled_by",
        "interruptions",
        "created_at",
        "started_at",
        "deadline",
        "ended_at",
    ]
    list_display = ["created_at", "stack", "state", "user", "ended_at"]
    list_filter = ["status", "action", ("stack__project", OwnProjects)]
    list_select_related = ["stack", "user"]
    ordering = ["-pk"]
    search_fields = ["stack__name", "user__username", "reason", WHOLE_STATE]
