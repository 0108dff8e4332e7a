"""Which user someone is, once an OpenID Connect provider has vouched for them."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import count
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from orchweb.accounts.models import Identity

_LONGEST_NAME = 140
"""It leaves room for a number."""
_RACES = 3


def known_user(issuer: str, subject: str) -> User | None:
    return User.objects.filter(identities__issuer=issuer, identities__subject=subject).first()


def new_user(issuer: str, subject: str, claims: Mapping[str, Any]) -> User:
    """A user with no password and no project. The claims only suggest a name, and never select an account."""
    for _ in range(_RACES):
        try:
            with transaction.atomic():
                user = User.objects.create_user(_free_name(claims), _verified_email(claims))
                Identity.objects.create(user=user, issuer=issuer, subject=subject)
                return user
        except IntegrityError:  # Another request has just taken the name, or signed the same person in.
            if same := known_user(issuer, subject):
                return same
    raise IntegrityError("No free user name was found.")


def _verified_email(claims: Mapping[str, Any]) -> str:
    email = claims.get("email")
    is_usable = isinstance(email, str) and email.isprintable() and len(email) <= 254
    return str(email) if is_usable and claims.get("email_verified") is True else ""


def _free_name(claims: Mapping[str, Any]) -> str:
    """ASCII, and unlike any other in any case, since admins add people to projects by name."""
    suggested = (claims.get("preferred_username"), _verified_email(claims), claims.get("name"))
    stem = next(filter(None, map(_as_username, suggested)), "user")
    alike = User.objects.filter(username__istartswith=stem).values_list("username", flat=True)
    taken = set(map(str.lower, alike))
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name.lower() not in taken)


def _as_username(claim: object) -> str:
    if not isinstance(claim, str):
        return ""
    unaccented = unicodedata.normalize("NFKD", claim).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.@+-]+", "-", unaccented).strip("-")[:_LONGEST_NAME]
