"""The engine's state, to search and read. Only the operations that the API uses can change that state."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, TypeVar

from django.contrib import admin
from django.db.models import Model, Q, QuerySet
from django.db.models import Value as Constant
from django.db.models.functions import Concat
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from orchweb.hot.values import Value
from orchweb.resources import catalogue
from orchweb.stacks import operations, reports
from orchweb.stacks.admin.actions import protection_of, run_on_each, run_once_confirmed
from orchweb.stacks.graph import link_to
from orchweb.stacks.models import (
    LOCAL,
    Event,
    LocalFlavor,
    LocalImage,
    LocalKey,
    LocalQuota,
    Operation,
    Resource,
    Stack,
)
from orchweb.stacks.reports import marked_properties

M = TypeVar("M", bound=Model)
WHOLE_STATE = "whole_state"
"""As a search field: action and status together, such as CREATE_FAILED."""


class OwnProjects(admin.RelatedFieldListFilter):
    """A plain filter would list the names of other projects."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        own = {} if request.user.is_superuser else {"memberships__user": request.user}
        return list(field.get_choices(include_blank=False, limit_choices_to=own, ordering=["name"]))


class EngineAdmin(admin.ModelAdmin[M]):
    """Read-only. Staff who are not superusers see their own projects alone."""

    project_path: ClassVar[str] = "root__project"
    show_full_result_count = False
    change_form_template = "admin/engine_row.html"

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[M], search_term: str) -> Any:
        state = {WHOLE_STATE: Concat("action", Constant("_"), "status")}
        rows: Any = queryset.alias(**state) if WHOLE_STATE in self.search_fields else queryset
        return super().get_search_results(request, rows, search_term)

    def dashboard_url(self, row: M) -> str | None:
        return None

    def buttons(self, request: HttpRequest, row: M) -> list[tuple[str, str]]:
        return list(self.get_action_choices(request, []))

    def _own(self, request: HttpRequest) -> Q:
        return Q(**{f"{self.project_path}__memberships__user": request.user})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        row = context["original"]
        context["buttons"] = self.buttons(request, row)
        if url := self.dashboard_url(row):
            is_member = self.model._default_manager.filter(self._own(request), pk=row.pk).exists()
            context |= {"dashboard_url": url, "is_member": is_member}
        return super().render_change_form(request, context, *args, **kwargs)

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        rows = super().get_queryset(request)
        return rows if request.user.is_superuser else rows.filter(self._own(request))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("stacks.change_stack")

    @admin.display(ordering="status")
    def state(self, row: Any) -> str:
        return str(row.state)


def _masked(stack: Stack, value: Value) -> str:
    masked = reports.secrets_of(stack).mask_value(value)
    return format_html("<pre>{}</pre>", json.dumps(masked, indent=2, ensure_ascii=False))


def _roots(rows: QuerySet[Stack] | QuerySet[Resource]) -> QuerySet[Stack]:
    return Stack.objects.filter(pk__in=rows.values_list("root", flat=True))


def _retry_roots(request: HttpRequest, rows: QuerySet[Stack] | QuerySet[Resource]) -> HttpResponse | None:
    return run_once_confirmed(request, rows, _roots(rows), "Retry", operations.plan_retry, operations.retry)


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
        return _masked(stack, reports.secrets_of(stack).mark_settings(stack.parameters))

    @admin.display(description="outputs")
    def shown_outputs(self, stack: Stack) -> str:
        return _masked(stack, {output.name: output.value for output in stack.outputs.all()})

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
        return _retry_roots(request, stacks)

    @admin.action(description="Cancel, without rolling back", permissions=["operate"])
    def cancel(self, request: HttpRequest, stacks: QuerySet[Stack]) -> None:
        run_on_each(request, _roots(stacks), partial(operations.cancel, rollback=False))

    @admin.action(description="Check the resources", permissions=["operate"])
    def check_resources(self, request: HttpRequest, stacks: QuerySet[Stack]) -> None:
        run_on_each(request, _roots(stacks), operations.check)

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


class ResourceTypeFilter(admin.SimpleListFilter):
    """A plain filter would read every resource to learn which types there are."""

    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, name) for name in (catalogue.TEMPLATE.name, *sorted(catalogue.all_types()))]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Resource]) -> QuerySet[Resource]:
        return queryset.filter(kind=self.value()) if self.value() else queryset


@admin.register(Resource)
class ResourceAdmin(EngineAdmin[Resource]):
    actions = ["retry", "protect", "unprotect"]
    fields = [
        "address",
        "root",
        "stack",
        "type",
        "state",
        "reason",
        "role",
        "waiting_for",
        "physical_id",
        "file",
        "line",
        "shown_properties",
        "shown_attributes",
        "retired",
        "created_at",
        "updated_at",
    ]
    list_display = ["address", "root", "type", "state", "role", "created_at", "updated_at"]
    list_filter = ["status", "action", "role", ("root__project", OwnProjects), ResourceTypeFilter]
    list_select_related = ["root"]
    ordering = ["-created_at"]
    search_fields = ["address", "type", "physical_id", "reason", "root__name", WHOLE_STATE]

    def dashboard_url(self, row: Resource) -> str:
        return reverse("web:stack", args=[row.root_id], query={"node": link_to(row)})

    @admin.action(description="Retry the stack from its failure", permissions=["operate"])
    def retry(self, request: HttpRequest, resources: QuerySet[Resource]) -> HttpResponse | None:
        return _retry_roots(request, resources)

    @admin.display(description="properties")
    def shown_properties(self, resource: Resource) -> str:
        return _masked(resource.root, marked_properties(resource, reports.secrets_of(resource.root)))

    @admin.display(description="attributes")
    def shown_attributes(self, resource: Resource) -> str:
        return _masked(resource.root, resource.attributes)

    @admin.action(description="Protect from deletion and replacement", permissions=["operate"])
    def protect(self, request: HttpRequest, resources: QuerySet[Resource]) -> None:
        self._by_root(request, resources, operations.protect)

    @admin.action(description="Lift the protection", permissions=["operate"])
    def unprotect(self, request: HttpRequest, resources: QuerySet[Resource]) -> None:
        self._by_root(request, resources, operations.unprotect)

    def _by_root(
        self, request: HttpRequest, resources: QuerySet[Resource], operation: Callable[..., None]
    ) -> None:
        addresses: dict[Stack, list[str]] = {}
        for resource in resources.defer(*Resource.VALUES):
            addresses.setdefault(resource.root, []).append(resource.address)
        run_on_each(
            request, addresses, lambda actor, root: operation(actor, root, addresses[root]), protection_of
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


# The local cloud's catalogue is no state of the engine's, so it is edited like any other table.
admin.site.register(LocalFlavor, list_display=("name", "vcpus", "ram", "disk"))
admin.site.register([LocalImage, LocalKey])
admin.site.register(LocalQuota, list_display=("name", "limit"))
