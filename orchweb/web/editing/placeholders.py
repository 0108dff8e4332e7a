"""Takes a file to a text area and back, which changes its line endings and must not show its secrets."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher

from cryptography.fernet import InvalidToken
from django.core.exceptions import BadRequest
from django.utils.crypto import salted_hmac

from orchweb.hot.values import Value
from orchweb.stacks.fields import cipher
from orchweb.web.editing.versions import BOM, Version

PLACEHOLDER = re.compile("‹hidden [0-9a-f]{8}›")  # noqa: RUF001
_REMNANT = re.compile("‹hid|[0-9a-f]{4}›")  # noqa: RUF001
_ENDING = re.compile(r"(\r\n|\r|\n)")
_SEALED = b"editor:"
"""Stored data has the same key, and the editor must not decrypt a piece of a backup for whoever has one."""


def fingerprint(value: Value) -> str:
    """The hash is keyed, or it would confirm a guess at a secret."""
    return salted_hmac("orchweb.editor", json.dumps(value, sort_keys=True), algorithm="sha256").hexdigest()


def hide_secrets(version: Version, name: str) -> tuple[str, dict[str, str]]:
    """A file with placeholders for its secrets, and what each stands for."""
    secrets = {}

    def stand_in(secret: str) -> str:
        placeholder = f"‹hidden {fingerprint(secret)[:8]}›"  # noqa: RUF001
        secrets[placeholder] = secret
        return placeholder

    return version.masked(name, stand_in), secrets


def restore(text: str, secrets: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: secrets.get(found[0], found[0]), text)


def damaged_lines(text: str, original: str) -> Iterator[int]:
    """The lines that still have a placeholder, or part of one, after `restore`."""
    unchanged = set(_ENDING.split(original))
    for number, line in enumerate(_ENDING.split(text)[::2], 1):
        if _REMNANT.search(line) and line not in unchanged:
            yield number


def seal(secrets: Mapping[str, Value]) -> str:
    """What a page carries, but cannot read, so that its placeholders outlast any change to the draft."""
    return cipher().encrypt(_SEALED + json.dumps(secrets).encode()).decode()


def unseal(sealed: str) -> dict[str, Value]:
    if not sealed:
        return {}
    with suppress(InvalidToken, ValueError):
        if (plain := cipher().decrypt(sealed.encode())).startswith(_SEALED):
            return dict(json.loads(plain.removeprefix(_SEALED)))
    raise BadRequest("The form's hidden fields are damaged.")


def with_endings_of(original: str, text: str) -> str:
    """Unchanged lines end as they did in the original, and others as most of its lines do."""
    old, new = _ENDING.split(original.removeprefix(BOM)), _ENDING.split(text)[::2]
    found = Counter(old[1::2])
    endings = [max(found, key=found.__getitem__, default="\n")] * (len(new) - 1) + [""]
    if len(found) > 1:
        for start, moved_to, size in SequenceMatcher(None, old[:-1:2], new[:-1]).get_matching_blocks():
            endings[moved_to : moved_to + size] = old[1::2][start : start + size]
    return BOM * original.startswith(BOM) + "".join(map(str.__add__, new, endings))
