"""Widgets and parsing that several forms share."""

from typing import Any

from django import forms

CODE = {"spellcheck": "false", "autocomplete": "off", "autocapitalize": "off"}
"""The attributes of a field for code or names, which a browser should leave as they are typed."""
WRITE_ONLY = "data-write-only"
"""The attribute of a field that the server neither sends back nor saves for later."""


class WriteOnlyTextarea(forms.Textarea):
    """For credentials, which are never sent back, not even with a refusal. See `js/sending.js`."""

    def __init__(self, rows: int) -> None:
        super().__init__(CODE | {"rows": rows, "wrap": "off", WRITE_ONLY: True})

    def format_value(self, value: Any) -> None:
        return None


def names_in(text: str) -> list[str]:
    """Names that are written one to a line."""
    return [name for line in text.splitlines() if (name := line.strip())]
