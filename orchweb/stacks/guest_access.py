"""Where the server can be reached, and the credentials with which guests poll and signal."""

import re
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core import signing
from django.utils.crypto import salted_hmac

from orchweb.engine.guest_routes import GUEST_PREFIX, SIGNAL_PATH, access_for
from orchweb.hot.values import Value
from orchweb.stacks.models import Keyring

_SALT = "orchweb.signal"
_POLL_SALT = "orchweb.poll"
_PASSWORD_SALT = "orchweb.guest-password"


def public_url() -> str:
    """The address that guests use: the operator's setting, else the one that this process serves on."""
    return str(settings.PUBLIC_URL or "http://127.0.0.1:8000")


def unreachable_url() -> str | None:
    """That address, if a real cloud's guests would find themselves at it."""
    host = (urlsplit(public_url()).hostname or "").rstrip(".")
    try:
        is_own = ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        is_own = host.rpartition(".")[2] == "localhost"
    return public_url() if is_own and not settings.LOOPBACK_GUESTS else None


def signal_url(resource_id: UUID) -> str:
    return f"{public_url()}/{SIGNAL_PATH}/{signing.Signer(salt=_SALT, sep='.').sign(resource_id.hex)}"


def signalled_resource(credential: str) -> UUID | None:
    """The resource that the last part of a signal URL is good for."""
    try:
        return UUID(
            signing.Signer(salt=_SALT, sep=".", fallback_keys=[*Keyring.for_guests()]).unsign(credential)
        )
    except signing.BadSignature:
        return None


def poll_access(resource_id: UUID) -> dict[str, Value]:
    """The secrets are derived, so a crash cannot lose them after the boot."""
    secrets = (_derived(salt, resource_id, settings.SECRET_KEY) for salt in (_POLL_SALT, _PASSWORD_SALT))
    return access_for(resource_id, public_url(), *secrets)


def poll_secrets(resource_id: UUID) -> list[str]:
    """The current one, then those that servers got before the secret key was rotated."""
    return [_derived(_POLL_SALT, resource_id, key) for key in Keyring.for_guests()]


def guest_token(user_id: str, password: str) -> str:
    """The token holds the password, so whatever masks the one masks the other."""
    return f"{user_id}.{password}"


def token_resource(token: str) -> UUID | None:
    """The resource that a guest's token is good for."""
    if not (match := re.fullmatch(rf"{GUEST_PREFIX}([0-9a-f]{{32}})\.([0-9a-f]+)", token)):
        return None
    resource_id = UUID(match[1])
    passwords = (_derived(_PASSWORD_SALT, resource_id, key) for key in Keyring.for_guests())
    return resource_id if any(compare_digest(password, match[2]) for password in passwords) else None


def _derived(salt: str, resource_id: UUID, key: str) -> str:
    return salted_hmac(salt, resource_id.hex, key, algorithm="sha256").hexdigest()
