"""Sign-in links, tokens and passwords, for whoever can read the data directory."""

import secrets
from datetime import timedelta

from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from orchweb.accounts.members import local_owner
from orchweb.accounts.models import Membership, Project, Role, SignInLink, Token
from orchweb.cli.data_folder import ServerAddress, read_record, write_record

LEAST_LIFE = timedelta(days=7)
"""A token that is handed out should not expire in the middle of someone's work."""


def sign_in_link(address: ServerAddress) -> str:
    return f"{address.public_url}/sign-in/{SignInLink.objects.issue(local_owner().user)}"


@transaction.atomic
def owner_token() -> dict[str, str]:
    """The owner's `token` and `project` id. They are kept, so that later commands need not load Django."""
    owner, secret = local_owner(), read_record("token").get("token", "")
    token = Token.objects.valid(secret)
    if not token or token.membership != owner or token.expires_at < timezone.now() + LEAST_LIFE:
        _, secret = Token.objects.issue(owner, "The orchweb command")
    write_record("token", facts := {"token": secret, "project": owner.project_id})
    return facts


@transaction.atomic
def service_account() -> tuple[Membership, str]:
    """An account for password clients, and its password. No existing account's password is ever set."""
    known, project = read_record("password"), Project.objects.default()
    password = known.get("password", "")
    user = authenticate(username=known.get("username"), password=password)
    if user is None:
        password = secrets.token_hex(24)
        user = User.objects.create_user(f"service-{secrets.token_hex(4)}", password=password)
        write_record("password", {"username": user.username, "password": password})
    return project.memberships.get_or_create(user=user, defaults={"role": Role.ADMIN})[0], password
