"""Workflow commands, which GitHub Actions shows as annotations on the lines of a change."""

from orchweb.cli.formats.text import parents
from orchweb.cli.terminal import plain
from orchweb.hot.diagnostics.report import Diagnostic, Severity

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def annotation(diagnostic: Diagnostic) -> str:
    properties = {
        "file": diagnostic.file,
        "line": diagnostic.line,
        "col": diagnostic.column,
        "endColumn": diagnostic.column and diagnostic.column + diagnostic.width - 1,
        "title": diagnostic.code,
    }
    where = ",".join(
        f"{key}={plain(value).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    related = (f"{place.file}:{place.line}   {place.message}" for place in diagnostic.related)
    lines = filter(None, [diagnostic.message, diagnostic.hint, *parents(diagnostic), *related])
    message = "%0A".join(plain(line).translate(_IN_MESSAGE) for line in lines)
    return f"::{_COMMANDS[diagnostic.severity]} {where}::{message}"
