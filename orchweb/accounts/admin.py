from datetime import timedelta
from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.utils import timezone

from orchweb.accounts.models import Membership, Project, Token

admin.site.site_header = admin.site.site_title = "orchweb administration"
admin.site.index_title = "Accounts and stacks"
admin.site.unregister(User)


class MembershipInline(admin.TabularInline[Membership, Any]):
    model = Membership
    extra = 0


@admin.register(User)
class UserAdmin(DjangoUserAdmin[User]):
    inlines = [MembershipInline]
    list_display = ["username", "projects", "is_active", "is_staff", "last_login"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("memberships__project")

    def projects(self, user: User) -> str:
        return ", ".join(f"{one.project} ({one.role})" for one in user.memberships.all())


@admin.register(Project)
class ProjectAdmin(admin.ModelAdmin[Project]):
    inlines = [MembershipInline]
    list_display = ["name", "id", "created_at"]
    readonly_fields = ["id", "created_at"]
    search_fields = ["name", "id"]


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    """A token is shown once, when it is made. Deleting it revokes it."""

    fields = ["membership", "name", "expires_at"]
    list_display = ["name", "membership", "created_at", "expires_at"]
    list_filter = ["membership__project"]
    list_select_related = ["membership__user", "membership__project"]
    search_fields = ["name", "membership__user__username"]

    def get_readonly_fields(self, request: HttpRequest, obj: Token | None = None) -> list[str]:
        return ["membership"] if obj else []

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"expires_at": timezone.now() + timedelta(days=30)}

    def save_model(self, request: HttpRequest, obj: Token, form: ModelForm[Token], change: bool) -> None:
        if not change:
            messages.warning(request, f"Copy the token now, as it is not stored: {obj.new_secret()}")
        obj.save()
