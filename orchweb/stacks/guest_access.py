"""Where the server can be reached, and the credentials with which guests poll and signal."""

from ipaddress import ip_address
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core import signing
from django.utils.crypto import salted_hmac

from orchweb.hot.values import Secret, Value
from orchweb.stacks.models import Keyring

SIGNAL_PATH = "signal"
POLL_PATH = "cfn/v1/"
_SALT = "orchweb.signal"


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
    """In os-collect-config's terms. The keys are derived, so a crash cannot lose them after the boot."""
    return {
        "metadata_url": f"{public_url()}/{POLL_PATH}",
        "access_key_id": resource_id.hex,
        "secret_access_key": Secret(_poll_secret(resource_id, settings.SECRET_KEY)),
    }


def poll_secrets(resource_id: UUID) -> list[str]:
    """The current one, then those that servers got before the secret key was rotated."""
    return [_poll_secret(resource_id, key) for key in Keyring.for_guests()]


def _poll_secret(resource_id: UUID, key: str) -> str:
    return salted_hmac("orchweb.poll", resource_id.hex, key, algorithm="sha256").hexdigest()
