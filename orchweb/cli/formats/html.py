"""The report as one page that needs nothing else, for a ticket or a CI job's artifacts.

A reader may not be in the project, so the page has no output's value: any of them may be a secret.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, ParseError, SubElement, fromstring, tostring

import click

from orchweb.cli.errors import CannotRunError
from orchweb.cli.formats import text
from orchweb.cli.terminal import plain, plain_lines, tell
from orchweb.graph import svg
from orchweb.graph.engines import NoGraphvizError
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.diagnostics.spelling import listed
from orchweb.resources.resource import now

if TYPE_CHECKING:
    from orchweb.cli.client.api import StackClient

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
Draw = Callable[[], str | bytes]


def write(path: Path, name: str, report: Report, draw: Draw, facts: Mapping[str, str]) -> None:
    """`draw` gives the graph as SVG. Without Graphviz the page says so, and has the rest."""
    try:
        picture = fromstring(draw())
    except (NoGraphvizError, CannotRunError, ParseError) as error:
        picture = Element("p")
        picture.text = plain(f"There is no picture. {error}")
    try:
        path.write_text(_page(name, report, picture, facts), "utf-8")
    except OSError as error:
        raise CannotRunError(f"Cannot write {path}: {error.strerror}.") from error
    tell(plain(f"Wrote {path}."))


def write_stored(path: Path, stack: "StackClient", report: Report) -> None:
    def draw() -> bytes:
        return stack.client.send("GET", f"{stack.path}/graph?as=svg").content

    write(path, stack.name, report, draw, {"Server": stack.client.endpoint})


def _add(parent: Element, tag: str, content: object = None, classes: str = "") -> Element:
    element = SubElement(parent, tag, {"class": classes} if classes else {})
    element.text = None if content is None else plain(content)
    return element


def _page(name: str, report: Report, picture: Element, facts: Mapping[str, str]) -> str:
    page = Element("html", lang="en")
    head, body = SubElement(page, "head"), SubElement(SubElement(page, "body"), "main")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy"}, content=POLICY)
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", f"{name} · {report.status}")
    SubElement(head, "style").text = svg.stylesheet() + (svg.STATIC / "css" / "report.css").read_text("utf-8")
    _add(body, "h1", name)
    classes = "verdict failed" if text.is_failure(report.status) else "verdict"
    _add(body, "p", click.unstyle(text.summary(report)), classes)
    written = f"{now():%Y-%m-%d %H:%M} UTC, by orchweb. Secrets and outputs' values are left out."
    _terms(body, {**facts, "Written": written})
    if report.diagnostics:
        _add(body, "h2", "Causes")
    for diagnostic in report.diagnostics:
        _diagnostic(_add(body, "article", None, diagnostic.severity), diagnostic)
    _add(body, "h2", "Graph")
    frame = SubElement(body, "div", {"class": "frame", "aria-label": "Graph"}, tabindex="0", role="region")
    frame.append(_inert(picture))
    if report.null_outputs:
        _add(body, "h2", "Outputs with no value")
        _terms(body, report.null_outputs)
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _inert(picture: Element) -> Element:
    """HTML knows SVG with no namespace, and the page has the style sheet already."""
    for element in list(picture.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if child.tag.rpartition("}")[2] not in ("style", "script")]
    return picture


def _terms(parent: Element, terms: Mapping[str, str]) -> None:
    table = _add(parent, "dl")
    for term, meaning in terms.items():
        _add(table, "dt", term)
        _add(table, "dd", meaning)


def _diagnostic(card: Element, diagnostic: Diagnostic) -> None:
    _add(card, "h3", diagnostic.message)
    where = f" in {diagnostic.resource}" if diagnostic.resource else ""
    _add(card, "p", f"{diagnostic.severity}[{diagnostic.code}]{where}{text.members(diagnostic)}", "quiet")
    if diagnostic.hint:
        _add(card, "p", diagnostic.hint)
    if diagnostic.file:
        rebuilt = " (reconstructed: Heat holds this file as JSON)" if diagnostic.reconstructed else ""
        source = "" if diagnostic.snippet is None else f"{diagnostic.line} | {diagnostic.snippet}"
        line = f":{diagnostic.line}" if diagnostic.line else ""
        _block(card, f"{diagnostic.file}{line}{rebuilt}", source, "source")
    if diagnostic.trace:
        trace = _add(card, "ol")
        for frame in reversed(diagnostic.trace):
            _add(trace, "li", f"from {frame.file}:{frame.line}   {frame.resource}{text.registry_note(frame)}")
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
            _block(card, caption, content, "stream")
    for place in diagnostic.related:
        source = "" if place.snippet is None else f"{place.line} | {place.snippet}"
        _block(card, f"{place.file}:{place.line}   {place.message}", source, "source")
    if diagnostic.blocked:
        _add(card, "p", f"Not started because of this: {listed(diagnostic.blocked, 50)}")


def _block(parent: Element, caption: str, content: str, classes: str) -> None:
    figure = _add(parent, "figure", None, classes)
    _add(figure, "figcaption", caption)
    if content:
        SubElement(figure, "pre").text = "\n".join(plain_lines(content))
