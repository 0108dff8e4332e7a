"""The report as a compiler would print it."""

import json
from collections import Counter
from collections.abc import Iterator

from click import style

from orchweb.cli.terminal import counted, plain, plain_lines
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic, Frame, Report, Severity
from orchweb.hot.diagnostics.spelling import listed

SNIPPET_CHARACTERS = 110
OUTPUT_LINES = 20
REFUSED = "REFUSED"
_RECONSTRUCTED = "   (reconstructed: the client sent this file as JSON)"
_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}


def report(report: Report, where: str = "") -> Iterator[str]:
    """The causes come last, where they stay on the screen."""
    if report.outputs:
        yield style("outputs:", bold=True)
        for name, value in report.outputs.items():
            yield from _output(name, value, report.null_outputs.get(name))
        yield ""
    for found in report.diagnostics:
        yield from diagnostic(found)
        yield ""
    yield summary(report, where)


def summary(report: Report, where: str = "") -> str:
    found = tally(report.diagnostics)
    return status(report.status) + (f": {found}" if found else "") + (f" ({where})" if where else "")


def tally(diagnostics: list[Diagnostic]) -> str:
    counts = Counter(diagnostic.severity for diagnostic in diagnostics)
    return ", ".join(counted(counts[severity], severity) for severity in Severity if counts[severity])


def status(name: str) -> str:
    colour = "red" if is_failure(name) else "yellow" if name.endswith("IN_PROGRESS") else "green"
    return style(plain(name), fg=colour, bold=True)


def is_failure(status: str) -> bool:
    return status in ("INVALID", REFUSED) or status.endswith("FAILED") or status.startswith("ROLLBACK")


def diagnostic(diagnostic: Diagnostic) -> Iterator[str]:
    colour, margin = _COLOURS[diagnostic.severity], " " * len(str(diagnostic.line or ""))
    label = style(f"{diagnostic.severity}[{plain(diagnostic.code)}]", fg=colour, bold=True)
    yield label + style(f": {plain(diagnostic.message)}", bold=True) + members(diagnostic)
    if diagnostic.file:
        where = ":".join(
            plain(part) for part in (diagnostic.file, diagnostic.line, diagnostic.column) if part
        )
        rebuilt = _RECONSTRUCTED if diagnostic.reconstructed else ""
        yield f"{margin}{_gutter('-->')} {where}{rebuilt}"
    if diagnostic.snippet is not None:
        line, start, width = _marked(diagnostic.snippet, diagnostic.column or 1, diagnostic.width)
        yield _gutter(f"{margin} |")
        yield f"{_gutter(f'{diagnostic.line} |')} {line}"
        yield f"{_gutter(f'{margin} |')} {' ' * start}{style('^' * width, fg=colour, bold=True)}"
    yield from (f"{margin} {note}" for note in _notes(diagnostic))


def _gutter(text: str) -> str:
    return style(text, fg="blue", bold=True)


def members(diagnostic: Diagnostic) -> str:
    if not diagnostic.members:
        return ""
    count, group_size = diagnostic.count, diagnostic.group_size
    total = f"{count} of {counted(group_size, 'member')}" if group_size else counted(count, "member")
    return f"   ({total}: {plain(listed(diagnostic.members))})"


def _marked(snippet: str, column: int, width: int) -> tuple[str, int, int]:
    """The line as it is shown, and the first cell and the number of cells to underline."""
    from rich.cells import cell_len

    start = min(column - 1, len(snippet))
    first = max(0, min(start - SNIPPET_CHARACTERS // 3, len(snippet) - SNIPPET_CHARACTERS))
    last = first + SNIPPET_CHARACTERS
    end = min(start + width, last)
    before, marked, after = (
        plain(part.replace("\t", "    "))
        for part in (snippet[first:start], snippet[start:end], snippet[end:last])
    )
    before = f"...{before}" if first else before
    after = f"{after}..." if last < len(snippet) else after
    return before + marked + after, cell_len(before), max(cell_len(marked), 1)


def parents(diagnostic: Diagnostic) -> list[str]:
    """The way back to the root, innermost first."""
    references = [f"{plain(frame.file)}:{frame.line}" for frame in diagnostic.trace]
    width = max(map(len, references), default=0)
    return [
        f"from {where:{width}}   {plain(frame.resource)}{registry_note(frame)}"
        for where, frame in reversed(list(zip(references, diagnostic.trace, strict=True)))
    ]


def registry_note(frame: Frame) -> str:
    if not (entry := frame.registry):
        return ""
    return plain(f"   ({entry['name']} is mapped to {entry['target']} at {entry['file']}:{entry['line']})")


def _notes(diagnostic: Diagnostic) -> Iterator[str]:
    if diagnostic.hint:
        yield f"{style('hint:', bold=True)} {plain(diagnostic.hint)}"
    yield from parents(diagnostic)
    if (stderr := diagnostic.deploy_stderr or "").strip():
        differing = diagnostic.stderr_differs
        others = "1 other member's differs" if differing == 1 else f"{differing} other members' differ"
        yield from _stream("stderr", stderr, f"   ({others})" if differing else "")
    elif (stdout := diagnostic.deploy_stdout or "").strip():
        yield from _stream("stdout", stdout, "   (stderr is empty)")
    if (console_log := diagnostic.console_log or "").strip():
        yield from _stream("console log", console_log, "")
    for place in diagnostic.related:
        yield from _related(place, diagnostic)
    if diagnostic.blocked:
        yield f"{style('not started because of this:', bold=True)} {plain(listed(diagnostic.blocked))}"


def _related(place: Related, diagnostic: Diagnostic) -> Iterator[str]:
    yield f"{_gutter('-->')} {plain(place.file)}:{place.line}:{place.column}   {plain(place.message)}"
    if place.snippet is not None and (place.file, place.line) != (diagnostic.file, diagnostic.line):
        yield f"  {_gutter(f'{place.line} |')} {_marked(place.snippet, place.column, 1)[0]}"


def _stream(name: str, content: str, remark: str) -> Iterator[str]:
    label, lines = style(f"{name}:", bold=True), plain_lines(content)
    if len(lines) == 1:
        yield f"{label} {lines[0]}{remark}"
        return
    if len(lines) > OUTPUT_LINES:
        remark += f"   (the last {OUTPUT_LINES} lines; --format json has more)"
    yield label + remark
    yield from (f"  {_gutter('|')} {line}" for line in lines[-OUTPUT_LINES:])


def _output(name: str, value: object, why_null: str | None) -> Iterator[str]:
    lines = plain_lines(value) if isinstance(value, str) and value.strip() else [literal(value)]
    if len(lines) == 1:
        remark = style(f"   ({plain(why_null)})", dim=True) if why_null else ""
        yield f"  {plain(name)}: {lines[0]}{remark}"
    else:
        yield f"  {plain(name)}:"
        yield from (f"    {_gutter('|')} {line}" for line in lines)


def literal(value: object) -> str:
    return plain(json.dumps(value, ensure_ascii=False))
