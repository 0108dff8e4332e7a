"""Stacks, and the operations on them."""

from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html_join

from orchweb.stacks import operations, reports
from orchweb.stacks.admin.actions import protection_of, retry_roots, roots_of, run_on_each, run_once_confirmed
from orchweb.stacks.admin.base import WHOLE_STATE, EngineAdmin, OwnProjects, shown_masked
from orchweb.stacks.models import (
    LOCAL,
    Stack,
)


class NestingFilter(admin.SimpleListFilter):
    title = parameter_name = "nesting"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("root", "Root stacks"), ("nested", "Nested stacks")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Stack]) -> QuerySet[Stack]:
        return queryset.filter(parent__isnull=self.value() == "root") if self.value() else queryset


@admin.register(Stack)
class StackAdmin(EngineAdmin[Stack]):
    actions = ["retry", "cancel", "check_resources", "protect", "unprotect", "delete_stacks"]
    fields = [
        "name",
        "id",
        "project",
        "state",
        "reason",
        "causes",
        "built_on",
        "protection",
        "root",
        "parent",
        "file",
        "description",
        "tags",
        "shown_parameters",
        "shown_outputs",
        "contents",
        "created_at",
        "updated_at",
        "deleted_at",
    ]
    list_display = ["name", "project", "state", "depth", "built_on", "updated_at"]
    list_filter = [NestingFilter, "status", "action", ("project", OwnProjects)]
    list_select_related = ["project", "root"]
    ordering = ["depth", "-updated_at"]
    search_fields = ["name", "id", "reason", "file", WHOLE_STATE]

    def dashboard_url(self, row: Stack) -> str:
        return reverse("web:stack", args=[row.pk])

    def buttons(self, request: HttpRequest, row: Stack) -> list[tuple[str, str]]:
        """A nested stack is protected as a resource of its parent."""
        root = row.root
        if row.deleted_at or root.origin:
            return []
        applies = {
            "retry": root.can_retry,
            "cancel": root.in_progress,
            "protect": row.is_root,
            "unprotect": row.is_root and root.protected,
        }
        return [(name, label) for name, label in super().buttons(request, row) if applies.get(name, True)]

    @admin.display(description="cloud")
    def built_on(self, stack: Stack) -> str:
        cloud = stack.root.cloud
        return f"{cloud} (simulated)" if cloud == LOCAL else cloud

    def causes(self, stack: Stack) -> str:
        found = reports.report(stack, revealed=False).diagnostics
        parts = (
            (cause.severity, cause.file or "", cause.line or "", cause.message, cause.deploy_stderr or "")
            for cause in found
        )
        return format_html_join("", "<p>{}: <code>{}:{}</code> {}</p><pre>{}</pre>", parts) or "None"

    @admin.display(description="parameters")
    def shown_parameters(self, stack: Stack) -> str:
        return shown_masked(stack, reports.secrets_of(stack).mark_settings(stack.parameters))

    @admin.display(description="outputs")
    def shown_outputs(self, stack: Stack) -> str:
        return shown_masked(stack, {output.name: output.value for output in stack.outputs.all()})

    def contents(self, stack: Stack) -> str:
        lists = (
            (reverse(f"admin:stacks_{name}_changelist"), stack.pk, name)
            for name in ("resource", "event", "operation")
        )
        return format_html_join(", ", '<a href="{}?stack__id__exact={}">{}s</a>', lists)

    def protection(self, stack: Stack) -> str:
        return protection_of(stack.root)

    @admin.action(description="Retry from the failure", permissions=["operate"])
    def retry(self, request: HttpRequest, stacks: QuerySet[Stack]) -> HttpResponse | None:
        return retry_roots(request, stacks)

    @admin.action(description="Cancel, without rolling back", permissions=["operate"])
    def cancel(self, request: HttpRequest, stacks: QuerySet[Stack]) -> None:
        run_on_each(request, roots_of(stacks), partial(operations.cancel, rollback=False))

    @admin.action(description="Check the resources", permissions=["operate"])
    def check_resources(self, request: HttpRequest, stacks: QuerySet[Stack]) -> None:
        run_on_each(request, roots_of(stacks), operations.check)

    @admin.action(description="Protect, with all resources", permissions=["operate"])
    def protect(self, request: HttpRequest, stacks: QuerySet[Stack]) -> None:
        run_on_each(request, stacks, operations.protect, protection_of)

    @admin.action(description="Lift every protection", permissions=["operate"])
    def unprotect(self, request: HttpRequest, stacks: QuerySet[Stack]) -> None:
        run_on_each(request, stacks, operations.unprotect, protection_of)

    @admin.action(description="Delete, with all resources", permissions=["operate"])
    def delete_stacks(self, request: HttpRequest, stacks: QuerySet[Stack]) -> HttpResponse | None:
        planner, operation = operations.plan_delete, operations.delete
        return run_once_confirmed(request, stacks, stacks, "Delete", planner, operation, always_ask=True)
