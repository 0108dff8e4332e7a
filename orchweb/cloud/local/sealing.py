"""Encrypts the names and addresses by which the ledger looks objects up. Like texts stay alike."""

import base64
from functools import lru_cache

from cryptography.fernet import MultiFernet
from cryptography.hazmat.primitives.ciphers.aead import AESSIV


class Seal:
    """With no key, texts are left as they are."""

    def __init__(self, key: bytes | None = None) -> None:
        self._cipher = AESSIV(key) if key else None

    def close(self, text: str) -> str:
        if not (self._cipher and text):
            return text
        return base64.b64encode(self._cipher.encrypt(text.encode(), None)).decode()

    def open(self, sealed: str) -> str:
        if not (self._cipher and sealed):
            return sealed
        return self._cipher.decrypt(base64.b64decode(sealed), None).decode()


def new_key(cipher: MultiFernet) -> bytes:
    """A seal's key, encrypted to be stored."""
    return cipher.encrypt(AESSIV.generate_key(512))


@lru_cache(maxsize=8)
def seal_of(stored_key: bytes | None, cipher: MultiFernet | None) -> Seal:
    return Seal(cipher.decrypt(stored_key) if cipher and stored_key else None)
