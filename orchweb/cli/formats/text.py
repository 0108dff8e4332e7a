"""The report as a compiler would print it."""

import json
from collections import Counter
from collections.abc import Iterator

from click import style

from orchweb.cli.terminal import counted, plain, plain_lines
from orchweb.hot.diagnostics.report import Diagnostic, Frame, Report
from orchweb.hot.problems import Severity, listed

SNIPPET_CHARACTERS = 110
OUTPUT_LINES = 20
_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}


def report(report: Report) -> Iterator[str]:
    """The causes come last, where they stay on the screen."""
    if report.outputs:
        yield style("outputs:", bold=True)
        for name, value in report.outputs.items():
            yield from _output(name, value, report.null_outputs.get(name))
        yield ""
    for one in report.diagnostics:
        yield from diagnostic(one)
        yield ""
    yield summary(report)


def summary(report: Report) -> str:
    found = Counter(one.severity for one in report.diagnostics)
    tally = ", ".join(counted(found[severity], severity) for severity in Severity if found[severity])
    return status(report.status) + (f": {tally}" if tally else "")


def status(name: str) -> str:
    colour = "red" if is_failure(name) else "yellow" if name.endswith("IN_PROGRESS") else "green"
    return style(plain(name), fg=colour, bold=True)


def is_failure(status: str) -> bool:
    return status == "INVALID" or status.endswith("FAILED") or status.startswith("ROLLBACK")


def diagnostic(one: Diagnostic) -> Iterator[str]:
    colour, margin = _COLOURS[one.severity], " " * len(str(one.line or ""))
    label = style(f"{one.severity}[{plain(one.code)}]", fg=colour, bold=True)
    yield label + style(f": {plain(one.message)}", bold=True) + members(one)
    if one.file:
        place = ":".join(plain(part) for part in (one.file, one.line, one.column) if part)
        rebuilt = "   (reconstructed: the client sent this file as JSON)" if one.reconstructed else ""
        yield f"{margin}{_gutter('-->')} {place}{rebuilt}"
    if one.snippet is not None:
        line, start, width = _marked(one.snippet, one.column or 1, one.width)
        yield _gutter(f"{margin} |")
        yield f"{_gutter(f'{one.line} |')} {line}"
        yield f"{_gutter(f'{margin} |')} {' ' * start}{style('^' * width, fg=colour, bold=True)}"
    yield from (f"{margin} {note}" for note in _notes(one))


def _gutter(text: str) -> str:
    return style(text, fg="blue", bold=True)


def members(one: Diagnostic) -> str:
    if not one.members:
        return ""
    total = f"{one.count} of {counted(one.group_size, 'member')}" if one.group_size else None
    return f"   ({total or counted(one.count, 'member')}: {plain(listed(one.members))})"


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


def parents(one: Diagnostic) -> list[str]:
    """The way back to the root, innermost first."""
    places = [f"{plain(frame.file)}:{frame.line}" for frame in one.trace]
    width = max(map(len, places), default=0)
    return [
        f"from {place:{width}}   {plain(frame.resource)}{registry_note(frame)}"
        for place, frame in reversed(list(zip(places, one.trace, strict=True)))
    ]


def registry_note(frame: Frame) -> str:
    if not (entry := frame.registry):
        return ""
    return plain(f"   ({entry['name']} is mapped to {entry['target']} at {entry['file']}:{entry['line']})")


def _notes(one: Diagnostic) -> Iterator[str]:
    if one.hint:
        yield f"{style('hint:', bold=True)} {plain(one.hint)}"
    yield from parents(one)
    if (one.deploy_stderr or "").strip():
        others = "1 other member's differs" if one.stderr_differs == 1 else "{} other members' differ"
        remark = f"   ({others.format(one.stderr_differs)})" if one.stderr_differs else ""
        yield from _stream("stderr", one.deploy_stderr or "", remark)
    elif (one.deploy_stdout or "").strip():
        yield from _stream("stdout", one.deploy_stdout or "", "   (stderr is empty)")
    if (one.console_log or "").strip():
        yield from _stream("console log", one.console_log or "", "")
    if one.blocked:
        yield f"{style('not started because of this:', bold=True)} {plain(listed(one.blocked))}"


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
        yield f"  {plain(name)}: {lines[0]}" + (
            style(f"   ({plain(why_null)})", dim=True) if why_null else ""
        )
    else:
        yield f"  {plain(name)}:"
        yield from (f"    {_gutter('|')} {line}" for line in lines)


def literal(value: object) -> str:
    return plain(json.dumps(value, ensure_ascii=False))
