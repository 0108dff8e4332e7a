"""Finds the name that a word is one typo away from.

A hint for a name that is surely wrong can guess freely. A warning has only the likeness to go on.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

LONGEST = 100


class Typos:
    """A typo is one letter added, dropped, changed or moved. Case and punctuation do not count."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {variant: name for name in names for variant in _variants(name)}
        self.meant = lru_cache(maxsize=1024)(self._meant)

    def _meant(self, word: str) -> str | None:
        return next((self._names[variant] for variant in _variants(word) if variant in self._names), None)


def _variants(word: str) -> list[str]:
    """Two words are a typo apart if dropping at most one letter from each makes them the same."""
    letters = re.sub(r"[-_. ]", "", word.casefold())
    if not 3 < len(letters) <= LONGEST:
        return [letters]
    return [letters, *(letters[:index] + letters[index + 1 :] for index in range(len(letters)))]
