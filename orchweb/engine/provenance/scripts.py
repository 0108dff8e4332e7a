"""Carries a line that a script's error message names back to the line that its author wrote."""

import re
from collections.abc import Mapping
from itertools import islice

from orchweb.engine.provenance.steps import Lead
from orchweb.engine.provenance.texts import pieces, written_line
from orchweb.hot.diagnostics.related import Related, Relation, line_of
from orchweb.hot.values import reveal

MAX_LINES = 3
_TAIL = 32_000
_COUNTS_ANEW = re.compile(r"^[^#\n]*(?:\btrap\b|`|\$\([^)\n]*$)", re.MULTILINE)
_EVAL = re.compile(r"^[^#\n]*\beval\b", re.MULTILINE)


def lines_named(output: str, path: str) -> dict[int, str]:
    """The lines that bash, dash or Python names, the last first, each with the word that a shell blames.

    `path` matches the script's file.
    """
    bash = rf"^{path}: line (\d{{1,7}}): "
    # In `eval` and in a sourced file, dash gives the script's name with the line number of the other text.
    dash = rf"^{path}: (\d{{1,7}}): (?:{path}: |(?!eval: |[^\s:]*/[^\s:]*: [^:\n]*: ))"
    python = rf'^ *File "{path}", line (\d{{1,7}})\b'
    found = re.findall(rf"(?:{bash}|{dash})(?:(\S+): )?|{python}", output[-_TAIL:], re.MULTILINE)
    named: dict[int, str] = {}
    for by_bash, by_dash, word, by_python in reversed(found):
        if number := int(by_bash or by_dash or by_python):
            named.setdefault(number, word)
    return named


def _is_miscounted(script: str, number: int, word: str) -> bool:
    """Whether a shell may have counted the lines of something else than the script.

    A trap's code is counted from 1, and so is that between backticks in dash. bash counts the lines of an
    `eval`, or of a `$(` that spans lines, on from where that ends.
    """
    lines = [*script.split("\n", number), ""]
    line = lines[min(number, len(lines)) - 1]
    if line.lstrip().startswith("#"):
        return True
    if word in line:
        return False
    return bool(
        _EVAL.search("\n".join(lines[: number - 1])) or (word in script and _COUNTS_ANEW.search(script))
    )


def script_lines(script: Lead, named: Mapping[int, str]) -> list[Related]:
    parts = list(pieces(script)) if named else []
    known = "".join(part.text or "" for part in parts)
    if isinstance(text := reveal(script.value), str) and text != known:
        return []  # The templates no longer give what the server ran.
    found = []
    for number, word in islice(named.items(), MAX_LINES):
        if _is_miscounted(known, number, word):
            continue
        if place := written_line(parts, number):
            file, lines, line = place
            snippet = line_of(lines, line) or ""
            column = len(snippet) - len(snippet.lstrip()) + 1
            message = f"Line {number} of the script is written here."
            found.append(Related(file, line, column, message, Relation.SCRIPT, snippet))
    return found
