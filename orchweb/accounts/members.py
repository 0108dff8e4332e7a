"""What a project's admin does to its memberships, and the member that local commands act as."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction

from orchweb.accounts import audit
from orchweb.accounts.models import AuditAction, Membership, Project, Role


def require_admin(actor: Membership) -> None:
    if not actor.is_admin:
        raise PermissionDenied(f"Only an admin of the project {actor.project} may do this.")


def give_role(actor: Membership, username: str, role: str, *, is_new: bool | None = None) -> None:
    """Add a user to the project, or change their role in it. `is_new` says which of the two is meant."""
    with _keeping_an_admin(actor):
        if (user := User.objects.filter(username=username, is_active=True).first()) is None:
            raise ValidationError(f"There is no user {username}. {_where_users_come_from()}")
        if is_new and (other := actor.project.memberships.filter(user=user).exclude(role=role).first()):
            raise ValidationError(f"{username} is here already, as {other.role}. Change that in the list.")
        if is_new is False and not actor.project.memberships.filter(user=user).exists():
            raise ValidationError(f"{username} has been removed meanwhile. You can add them again below.")
        actor.project.memberships.update_or_create(user=user, defaults={"role": role})
        audit.record(actor, AuditAction.GAVE_ROLE, f"{role} to {username}")


def _where_users_come_from() -> str:
    if provider := settings.OPENID_PROVIDER:
        return f"Someone who signs in with {provider.name} gets an account then, and is shown its name."
    return "Accounts are made in the admin console."


def remove(actor: Membership, member: Membership) -> None:
    """The member's tokens for the project go too."""
    with _keeping_an_admin(actor):
        actor.project.memberships.filter(pk=member.pk).delete()
        audit.record(actor, AuditAction.REMOVED_MEMBER, member.user)


@contextmanager
def _keeping_an_admin(actor: Membership) -> Iterator[None]:
    require_admin(actor)
    with transaction.atomic():
        project = Project.objects.select_for_update(no_key=True).get(pk=actor.project_id)
        yield
        if not project.memberships.filter(role=Role.ADMIN, user__is_active=True).exists():
            raise ValidationError("The project needs an admin. Make someone else one first.")


@transaction.atomic
def local_owner() -> Membership:
    """The first superuser, in the default project. If there is none, one is made, with no password."""
    user = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    if user is None:
        name = "admin"
        while User.objects.filter(username=name).exists():
            name += "_"
        user = User.objects.create_superuser(name, password=None)
    return welcome(user)


def welcome(superuser: User) -> Membership:
    default = Project.objects.default()
    return default.memberships.get_or_create(user=superuser, defaults={"role": Role.ADMIN})[0]
