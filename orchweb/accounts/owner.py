"""The account that commands on the server's own machine act as."""

from django.contrib.auth.models import User
from django.db import transaction

from orchweb.accounts.models import Membership, Project, Role


@transaction.atomic
def local_owner() -> Membership:
    """The first superuser, in the default project. If there is none, one is made, with no password."""
    user = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    if user is None:
        name = "admin"
        while User.objects.filter(username=name).exists():
            name += "_"
        user = User.objects.create_superuser(name, password=None)
    return Project.objects.default().memberships.get_or_create(user=user, defaults={"role": Role.ADMIN})[0]
