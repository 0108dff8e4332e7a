"""What the pages of the engine's state share."""

import json
from typing import Any, ClassVar, TypeVar

from django.contrib import admin
from django.db.models import Model, Q, QuerySet
from django.db.models import Value as Constant
from django.db.models.functions import Concat
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html

from orchweb.hot.values import Value
from orchweb.stacks import reports
from orchweb.stacks.models import (
    Stack,
)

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


def shown_masked(stack: Stack, value: Value) -> str:
    masked = reports.secrets_of(stack).mask_value(value)
    return format_html("<pre>{}</pre>", json.dumps(masked, indent=2, ensure_ascii=False))
