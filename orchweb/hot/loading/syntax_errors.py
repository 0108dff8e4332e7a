"""Says where a file stops being YAML, and what its author probably did."""

import re

import yaml

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document, SourceRange, SourceRef, split_lines
from orchweb.hot.limits import Limits
from orchweb.hot.loading.builder import too_deep
from orchweb.hot.problems import Problem

_CONFLICT_MARKS = ("<<<<<<<", "=======", ">>>>>>>")


def syntax_problem(error: yaml.YAMLError, document: Document, limits: Limits) -> Problem:
    if isinstance(error, yaml.reader.ReaderError):
        before = split_lines(document.source_map.text.encode()[: error.position].decode() + ".")
        at = SourceRef(document, exact=SourceRange(len(before), len(before[-1]), len(before)))
        if error.character == 0:
            message = "This byte is not text, or is in another encoding."
            return codes.SYNTAX(message, at=at, hint="Save the file as UTF-8.")
        return codes.SYNTAX("YAML does not allow the character {code}.", code=hex(error.character), at=at)
    assert isinstance(error, yaml.MarkedYAMLError)
    mark = error.problem_mark or error.context_mark
    line = min(mark.line + 1, len(document.lines)) if mark else 1
    at = SourceRef(document, exact=SourceRange(line, mark.column + 1 if mark else 1, line))
    if "nesting depth" in (error.problem or ""):
        return too_deep(limits).under(at)
    hint = None
    if re.match(r" *\t", document.lines[line - 1]):
        hint = "This line is indented with a tab. YAML allows only spaces."
    elif odd := [number for number in (line, line - 1) if number and "\xa0" in document.lines[number - 1]]:
        hint = f"Line {odd[0]} has a no-break space, which YAML does not take as a space."
    elif document.lines[line - 1].startswith("```"):
        hint = "Remove the Markdown fence around the text."
    elif marks := [n for n in (line - 1, line) if n and document.lines[n - 1].startswith(_CONFLICT_MARKS)]:
        hint = f"Line {marks[0]} is left over from a merge conflict."
    elif "another document" in (error.problem or ""):
        message = "This starts another document, and a file may hold only one."
        return codes.SYNTAX(message, at=at, hint="Remove the ---.")
    elif "cannot start any token" in (error.problem or "") and "\t" not in document.lines[line - 1]:
        hint = "Put quotes around text that starts with %, @ or a backtick."
    elif "mapping values are not allowed" in (error.problem or ""):
        hint = "Put quotes around text that holds a colon and a space, or check the indentation."
    elif error.context and error.context_mark and error.context_mark.line + 1 < line:
        hint = f"This happened {error.context} that starts on line {error.context_mark.line + 1}."
    return codes.SYNTAX("This is not valid YAML: {reason}.", reason=error.problem, at=at, hint=hint)
