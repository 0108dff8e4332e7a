"""Resources, and their protection."""

from collections.abc import Callable
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from orchweb.resources import catalogue
from orchweb.stacks import operations, reports
from orchweb.stacks.admin.actions import protection_of, retry_roots, run_on_each
from orchweb.stacks.admin.base import WHOLE_STATE, EngineAdmin, OwnProjects, shown_masked
from orchweb.stacks.graph import link_to
from orchweb.stacks.models import (
    Resource,
    Stack,
)
from orchweb.stacks.reports import marked_properties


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
        return retry_roots(request, resources)

    @admin.display(description="properties")
    def shown_properties(self, resource: Resource) -> str:
        return shown_masked(resource.root, marked_properties(resource, reports.secrets_of(resource.root)))

    @admin.display(description="attributes")
    def shown_attributes(self, resource: Resource) -> str:
        return shown_masked(resource.root, resource.attributes)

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
