"""Where the server can be reached, and the secret URLs at which resources take signals."""

from uuid import UUID

from django.conf import settings
from django.core import signing

SIGNAL_PATH = "signal"
_SALT = "orchweb.signal"


def public_url() -> str:
    """The address that guests use: the operator's setting, else the one that this process serves on."""
    return str(settings.PUBLIC_URL or "http://127.0.0.1:8000")


def signal_url(resource_id: UUID) -> str:
    return f"{public_url()}/{SIGNAL_PATH}/{signing.Signer(salt=_SALT, sep='.').sign(resource_id.hex)}"


def signalled_resource(credential: str) -> UUID | None:
    """The resource that the last part of a signal URL is good for."""
    try:
        return UUID(signing.Signer(salt=_SALT, sep=".").unsign(credential))
    except signing.BadSignature:
        return None
