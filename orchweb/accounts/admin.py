"""Accounts are for superusers alone: whoever can edit a user, a group or a token can become anyone."""

from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.auth import admin as django_auth
from django.contrib.auth.models import Group, User
from django.db.models import Model, QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.utils import timezone

from orchweb.accounts import audit, members
from orchweb.accounts.models import AuditAction, AuditEntry, Identity, Membership, Project, Role, Token
from orchweb.accounts.new_secrets import shown_once

M = TypeVar("M", bound=Model)

admin.site.site_header = admin.site.site_title = "orchweb administration"
admin.site.index_title = "Accounts and stacks"
admin.site.unregister([User, Group])


def admin_of(request: HttpRequest, project: Project) -> Membership:
    """A superuser acts in any project as one of its admins would."""
    assert isinstance(request.user, User)
    return Membership(user=request.user, project=project, role=Role.ADMIN)


def _record(request: HttpRequest, project: Project, action: AuditAction, subject: object) -> None:
    audit.record(admin_of(request, project), action, subject)


class SuperuserAdmin(admin.ModelAdmin[M]):
    def has_module_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return request.user.is_superuser

    has_view_permission = has_add_permission = has_module_permission
    has_change_permission = has_delete_permission = has_module_permission


class TrailAdmin(SuperuserAdmin[M]):
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


class MembershipInline(admin.TabularInline[Membership, Any]):
    model = Membership
    extra = 0


class WithMemberships(SuperuserAdmin[M]):
    inlines = [MembershipInline]

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Log lines and deleted stacks go with their user or project, although no one may delete those."""
        deleted, counts, _, protected = super().get_deleted_objects(objs, request)
        return deleted, counts, set(), protected

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for member in formset.save():
            _record(request, member.project, AuditAction.GAVE_ROLE, f"{member.role} to {member.user}")
        for member in formset.deleted_objects:
            _record(request, member.project, AuditAction.REMOVED_MEMBER, member.user)


@admin.register(User)
class UserAdmin(WithMemberships[User], django_auth.UserAdmin[User]):
    list_display = ["username", "projects", "is_active", "is_staff", "last_login"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("memberships__project")

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """The console makes a user first, and only then a superuser of them."""
        super().save_related(request, form, formsets, change)
        if "is_superuser" in form.changed_data and form.instance.is_superuser:
            members.welcome(form.instance)

    def projects(self, user: User) -> str:
        return ", ".join(f"{member.project} ({member.role})" for member in user.memberships.all())


@admin.register(Identity)
class IdentityAdmin(SuperuserAdmin[Identity]):
    """Giving an identity to another user is how an existing account comes to sign in at the provider."""

    autocomplete_fields = ["user"]
    list_display = ["subject", "issuer", "user"]
    list_select_related = ["user"]
    search_fields = ["subject", "user__username", "user__email"]

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"issuer": settings.OPENID_PROVIDER.issuer} if settings.OPENID_PROVIDER else {}


@admin.register(Group)
class GroupAdmin(SuperuserAdmin[Group], django_auth.GroupAdmin):
    pass


@admin.register(Project)
class ProjectAdmin(WithMemberships[Project]):
    list_display = ["name", "id", "created_at"]
    readonly_fields = ["id", "created_at"]
    search_fields = ["name", "id"]


@admin.register(Token)
class TokenAdmin(SuperuserAdmin[Token]):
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
            shown_once(request, "That token was made already. If you did not copy it, delete it.")
            _record(request, obj.membership.project, AuditAction.MADE_TOKEN, obj.label)
        obj.save()

    def delete_model(self, request: HttpRequest, obj: Token) -> None:
        _record(request, obj.membership.project, AuditAction.REVOKED_TOKEN, obj.label)
        obj.delete()

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        for token in queryset:
            self.delete_model(request, token)


@admin.register(AuditEntry)
class AuditEntryAdmin(TrailAdmin[AuditEntry]):
    exclude = ["claim"]
    list_display = ["time", "username", "deed", "subject", "project", "address"]
    list_filter = ["deed", "time", "project"]
    list_select_related = ["project"]
    search_fields = ["username", "subject", "address"]


@admin.register(LogEntry)
class LogEntryAdmin(TrailAdmin[LogEntry]):
    """Django's own record of every edit in this console."""

    list_display = ["action_time", "user", "action_flag", "content_type", "object_repr", "what"]
    list_select_related = ["user", "content_type"]
    search_fields = ["user__username", "object_repr"]

    def what(self, entry: LogEntry) -> str:
        return entry.get_change_message()
