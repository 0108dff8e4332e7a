"""How a command proves that the operator runs it: by signing its request with the server's secret key."""

from hashlib import sha256

from django.core import signing

_SALT = "orchweb.operator"
_LIFETIME_SECONDS = 300


def _digest(request: str) -> str:
    return sha256(request.encode(errors="surrogatepass")).hexdigest()


def proof_of(request: str, key: str) -> str:
    """This needs no settings of Django's."""
    return signing.TimestampSigner(key=key, salt=_SALT, fallback_keys=[]).sign(_digest(request))


def is_proven(request: str, proof: str) -> bool:
    try:
        return signing.TimestampSigner(salt=_SALT).unsign(proof, _LIFETIME_SECONDS) == _digest(request)
    except (signing.BadSignature, UnicodeError):
        return False
