"""Spells template values for a page."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from orchweb.hot.masking import Secrets
from orchweb.hot.values import Value, reveal

LONGEST = 50_000


@dataclass(frozen=True)
class Entry:
    name: str
    text: str
    is_text: bool
    """Otherwise `text` is JSON."""
    is_secret: bool
    cut: int
    """How many characters are left out."""

    @property
    def is_block(self) -> bool:
        return "\n" in self.text or len(self.text) > 60


@dataclass(frozen=True)
class Speller:
    secrets: Secrets
    revealed: bool

    def entry(self, name: str, value: Value) -> Entry:
        # Masking the text too catches a secret that is the key of a map.
        true, masked = _spell(reveal(value)), self.secrets.mask(_spell(self.secrets.mask_value(value)))
        text = true if self.revealed else masked
        is_text = isinstance(reveal(value), str) and bool(reveal(value))
        return Entry(name, text[:LONGEST], is_text, true != masked, max(0, len(text) - LONGEST))

    def entries(self, values: Mapping[str, Value]) -> list[Entry]:
        """Those that are set."""
        return [self.entry(name, value) for name, value in values.items() if value is not None]

    def script_output(self, output: Value) -> str:
        """It is masked even when values are revealed."""
        return "" if output is None else self.secrets.mask(str(reveal(output)))


def _spell(value: Value) -> str:
    if isinstance(value, str) and value:
        text = value
    elif len(text := json.dumps(value, ensure_ascii=False)) > 48:
        text = json.dumps(value, ensure_ascii=False, indent=2)
    return text.encode(errors="replace").decode()
