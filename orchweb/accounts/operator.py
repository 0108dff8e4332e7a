"""How a command proves that the operator runs it: by signing its request with the server's secret key.

A proof covers the token and every field, so it gives nothing to anyone else who comes by it.
"""

import json
from collections.abc import Mapping
from hashlib import sha256

from django.core import signing

_SALT = "orchweb.operator"
_LIFETIME_SECONDS = 300


def _digest(token: str, fields: Mapping[str, object]) -> str:
    return sha256(json.dumps([token, fields], sort_keys=True).encode()).hexdigest()


def proof_of(token: str, fields: Mapping[str, object], key: str) -> str:
    """This needs no settings of Django's."""
    return signing.TimestampSigner(key=key, salt=_SALT, fallback_keys=[]).sign(_digest(token, fields))


def is_proven(token: str, fields: Mapping[str, object], proof: str) -> bool:
    try:
        return signing.TimestampSigner(salt=_SALT).unsign(proof, _LIFETIME_SECONDS) == _digest(token, fields)
    except (signing.BadSignature, UnicodeError):
        return False
