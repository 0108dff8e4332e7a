"""The report as one page that needs nothing else, for a ticket or a CI job's artifacts.

It has the dashboard's markup and style sheets. A reader may not be in the project, so the page of a real
stack has no output's value: any of them may be a secret.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

from msgspec import Struct
from msgspec.structs import replace

from orchweb.cli.errors import CannotRunError
from orchweb.cli.formats import text
from orchweb.cli.terminal import counted, plain, plain_lines, tell
from orchweb.graph import planned, svg
from orchweb.graph.engines import NoGraphvizError
from orchweb.graph.folding import fold
from orchweb.graph.styles import NodeStyle
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.colouring import coloured
from orchweb.hot.diagnostics.related import Related
from orchweb.hot.diagnostics.report import Diagnostic, Report, Severity
from orchweb.hot.diagnostics.spelling import listed
from orchweb.resources.resource import now

if TYPE_CHECKING:
    from orchweb.authoring.rehearsal.stack import Attempt
    from orchweb.cli.client.api import StackClient

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
EXCERPT_LINES = 12
LONGEST_LINE = 2_000
Draw = Callable[[], str | bytes]
ReadLines = Callable[[str, int, int], Sequence[str]]
"""Gives a file's masked lines, from the first to the last that are named, if it has that file."""


def write(
    path: Path,
    name: str,
    report: Report,
    draw: Draw,
    facts: Mapping[str, str],
    read_lines: ReadLines = lambda file, first, last: (),
    *,
    is_masked: bool = False,
) -> None:
    """`draw` gives the graph as SVG. Without Graphviz the page says so, and has the rest.

    The outputs are left out, unless the report `is_masked`.
    """
    try:
        picture = fromstring(draw())
    except (NoGraphvizError, CannotRunError, ParseError) as error:
        picture = Element("p")
        picture.text = plain(f"There is no picture. {error}")
    left_out = "Secrets are masked." if is_masked else "Secrets and outputs' values are left out."
    facts = {**facts, "Written": f"{now():%Y-%m-%d %H:%M} UTC, by orchweb. {left_out}"}
    page = _ReportPage(report if is_masked else replace(report, outputs={}), read_lines)
    try:
        path.write_text(page.render(name, picture, facts), "utf-8")
    except OSError as error:
        raise CannotRunError(f"Cannot write {path}: {error.strerror}.") from error
    tell(plain(f"Wrote {path}."))


def write_stored(path: Path, stack: "StackClient", report: Report) -> None:
    def draw() -> bytes:
        return stack.client.send("GET", f"{stack.path}/graph?as=svg")

    write(path, stack.name, report, draw, {"Server": stack.client.endpoint})


def write_rehearsed(path: Path, attempt: "Attempt", bundle: Bundle) -> None:
    root, validation, secrets = attempt.after, attempt.validation, attempt.secrets

    def draw() -> str:
        if not root.resources:  # The files were refused, or the create has been rolled back.
            blamed = replace(validation, occurrences=list(attempt.occurrences))
            return svg.still(fold(planned.of_validation(blamed, root.name)))
        return svg.still(fold(planned.of_state(root, attempt.report.diagnostics, secrets.mask)))

    def read_lines(file: str, first: int, last: int) -> Sequence[str]:
        document = bundle.parsed(file) if file in bundle.templates else None
        return secrets.mask_lines(file, document.lines[first - 1 : last], first) if document else ()

    facts = {"Cloud": "None. This is a rehearsal, on a simulation."}
    facts |= {"Template": validation.root.file} if validation.root.file else {}
    write(path, root.name, attempt.report, draw, facts, read_lines, is_masked=True)


def _add(parent: Element, tag: str, content: object = None, classes: str = "") -> Element:
    element = SubElement(parent, tag, {"class": classes} if classes else {})
    element.text = None if content is None else plain(content)
    return element


class _ReportPage(Struct, frozen=True):
    report: Report
    read_lines: ReadLines

    def render(self, name: str, picture: Element, facts: Mapping[str, str]) -> str:
        page, report = Element("html", lang="en"), self.report
        head, body = SubElement(page, "head"), SubElement(page, "body")
        SubElement(head, "meta", charset="utf-8")
        SubElement(head, "meta", {"http-equiv": "Content-Security-Policy"}, content=POLICY)
        SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
        _add(head, "title", f"{name} · {report.status}")
        SubElement(head, "style").text = svg.stylesheet("base", "cause", "code", "terminal", "report")
        _add(_add(body, "header", None, "masthead"), "span", "orchweb", "brand")
        main = _add(body, "main")
        heading = _add(main, "div", None, "heading")
        _add(heading, "h1", name)
        _badge(heading, report.status)
        _add(heading, "span", text.tally(report.diagnostics), "muted")
        _terms(main, facts)
        self._section(main, "Causes", Severity.ERROR)
        frame = SubElement(main, "section", {"class": "card frame", "aria-label": "Graph"}, tabindex="0")
        frame.append(_inert(picture))
        self._section(main, "Warnings", Severity.WARNING)
        if report.outputs or report.null_outputs:
            self._outputs(_card(main, "Outputs" if report.outputs else "Outputs with no value"))
        if notes := [note for note in report.diagnostics if note.severity is Severity.NOTE]:
            remarks = _add(_card(main, counted(len(notes), "note")), "div", None, "remarks")
            for note in notes:
                details = _add(remarks, "details", None, "member")
                summary = _add(details, "summary", f"{note.message} ")
                _add(summary, "span", note.family or note.resource or "", "muted")
                self._diagnostic(details, note)
        return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"

    def _section(self, main: Element, title: str, severity: Severity) -> None:
        if found := [diagnostic for diagnostic in self.report.diagnostics if diagnostic.severity is severity]:
            card = _card(main, title)
            for diagnostic in found:
                self._diagnostic(card, diagnostic)

    def _outputs(self, card: Element) -> None:
        table, outputs, reasons = (
            _add(card, "dl", None, "facts"),
            self.report.outputs,
            self.report.null_outputs,
        )
        for name in {**outputs, **reasons}:
            _add(table, "dt", name)
            cell = _add(table, "dd")
            if name in outputs:
                value = outputs[name]
                is_text = isinstance(value, str) and value.strip()
                shown = value if is_text else json.dumps(value, ensure_ascii=False, indent=2)
                SubElement(cell, "pre").text = "\n".join(plain_lines(shown))
            if name in reasons:
                _add(cell, "p", reasons[name], "muted")

    def _diagnostic(self, parent: Element, diagnostic: Diagnostic) -> None:
        card = _add(parent, "article", None, f"cause {diagnostic.severity}")
        header = _add(card, "header")
        _add(header, "h3", diagnostic.message)
        code = _add(
            _add(header, "p", None, "muted"), "span", f"{diagnostic.severity}: {diagnostic.code}", "code"
        )
        code.tail = plain(f" in {diagnostic.resource}" if diagnostic.resource else "") + text.members(
            diagnostic
        )
        if diagnostic.hint:
            _add(card, "p", diagnostic.hint, "hint")
        _streams(card, diagnostic)
        if diagnostic.file:
            rebuilt = " (reconstructed: Heat holds this file as JSON)" if diagnostic.reconstructed else ""
            self._excerpt(card, diagnostic, diagnostic.end_line, rebuilt)
        for place in diagnostic.related:
            _add(card, "p", place.message, "muted")
            if (place.file, place.line) != (diagnostic.file, diagnostic.line):
                self._excerpt(card, place, place.line)
        if diagnostic.trace:
            trace = _add(card, "ol", None, "trace")
            for frame in reversed(diagnostic.trace):
                line = _add(_add(trace, "li"), "p")
                _add(line, "span", "from ", "muted")
                _add(line, "span", f"{frame.file}:{frame.line} ", "source-ref")
                _add(line, "b", frame.resource).tail = text.registry_note(frame)
        if diagnostic.blocked:
            label = _add(_add(card, "p", None, "blocked"), "span", "Not started because of this: ", "muted")
            label.tail = plain(listed(diagnostic.blocked, 50))

    def _excerpt(
        self, card: Element, place: Diagnostic | Related, last: int | None, remark: str = ""
    ) -> None:
        file, line, figure = place.file or "", place.line, _add(card, "figure", None, "excerpt")
        _add(figure, "figcaption", f"{file}:{line}{remark}" if line else file + remark)
        if not line or place.snippet is None:
            return
        lines = self.read_lines(file, line, min(last or line, line + EXCERPT_LINES - 1)) or [place.snippet]
        code = _add(_add(figure, "pre"), "code")
        texts = [plain(shown[:LONGEST_LINE].expandtabs()) for shown in lines]
        for number, pieces in enumerate(coloured(file, texts), line):
            row = _add(code, "span", "", "line marked" if number == line else "line")
            row.set("data-number", str(number))
            for colour, piece in [*pieces, ("", "\n")]:
                if colour:
                    _add(row, "span", piece, colour)
                elif len(row):
                    row[-1].tail = (row[-1].tail or "") + piece
                else:
                    row.text = (row.text or "") + piece


def _badge(parent: Element, status: str) -> None:
    style = NodeStyle.FAILED if text.is_failure(status) else NodeStyle.of("", status.partition("_")[2])
    badge = _add(parent, "span", None, f"badge style-{style.slug}")
    sign = SubElement(badge, "svg", {"class": "mark", "aria-hidden": "true"}, viewBox="0 0 16 16")
    SubElement(sign, "path", {"class": "sign"}, d=style.sign)
    sign.tail = plain(status)


def _card(parent: Element, title: str) -> Element:
    _add(card := _add(parent, "section", None, "card"), "h2", title)
    return card


def _inert(picture: Element) -> Element:
    """HTML knows SVG with no namespace, and the page has the style sheet already."""
    for element in list(picture.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if child.tag.rpartition("}")[2] not in ("style", "script")]
    return picture


def _terms(parent: Element, terms: Mapping[str, str]) -> None:
    table = _add(parent, "dl", None, "facts")
    for term, meaning in terms.items():
        _add(table, "dt", term)
        _add(table, "dd", meaning)


def _streams(card: Element, diagnostic: Diagnostic) -> None:
    differing = ""
    if diagnostic.stderr_differs:
        differing = f" of member {diagnostic.members[0]} (that of {diagnostic.stderr_differs} more differs)"
    streams = {
        f"stderr{differing}": diagnostic.deploy_stderr,
        "stdout": diagnostic.deploy_stdout,
        "console log": diagnostic.console_log,
    }
    for caption, content in streams.items():
        if content and content.strip():
            figure = _add(card, "figure", None, "stream")
            _add(figure, "figcaption", caption)
            SubElement(figure, "pre").text = "\n".join(plain_lines(content))
