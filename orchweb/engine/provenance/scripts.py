"""Carries a line that a script's error message names back to the line that its author wrote."""

import re

from orchweb.engine.provenance.steps import Lead
from orchweb.engine.provenance.texts import pieces, written_line
from orchweb.hot.diagnostics.related import Related, Relation, line_of
from orchweb.hot.values import reveal

MAX_LINES = 3
_TAIL = 32_000


def lines_named(output: str, path: str) -> list[int]:
    """The lines that bash, dash or Python names, the last first. `path` matches the script's file."""
    bash = rf"^{path}: line (\d{{1,7}}): "
    # In `eval` and in a sourced file, dash gives the script's name with the line number of the other text.
    dash = rf"^{path}: (\d{{1,7}}): (?:{path}: |(?!eval: |[^\s:]*/[^\s:]*: [^:\n]*: ))"
    python = rf'^ *File "{path}", line (\d{{1,7}})\b'
    found = re.findall(f"{bash}|{dash}|{python}", output[-_TAIL:], re.MULTILINE)
    return [number for number in dict.fromkeys(int("".join(match)) for match in reversed(found)) if number]


def script_lines(script: Lead, numbers: list[int]) -> list[Related]:
    parts = list(pieces(script)) if numbers else []
    if isinstance(text := reveal(script.value), str) and text != "".join(part.text or "" for part in parts):
        return []  # The templates no longer give what the server ran.
    found = []
    for number in numbers[:MAX_LINES]:
        if place := written_line(parts, number):
            file, lines, line = place
            snippet = line_of(lines, line) or ""
            column = len(snippet) - len(snippet.lstrip()) + 1
            message = f"Line {number} of the script is written here."
            found.append(Related(file, line, column, message, Relation.SCRIPT, snippet))
    return found
