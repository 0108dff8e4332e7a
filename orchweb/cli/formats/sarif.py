"""SARIF 2.1.0, for code scanning services and editors."""

from typing import Any
from urllib.parse import quote

from orchweb.hot.codes import CATALOGUE
from orchweb.hot.diagnostics.report import Diagnostic, Report


def log(report: Report) -> dict[str, Any]:
    from importlib.metadata import version  # slow to import

    codes = sorted({diagnostic.code for diagnostic in report.diagnostics} & CATALOGUE.keys())
    rules = [{"id": code, "shortDescription": {"text": CATALOGUE[code].summary}} for code in codes]
    run = {
        "tool": {"driver": {"name": "orchweb", "version": version("orchweb"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_result(diagnostic) for diagnostic in report.diagnostics],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(diagnostic: Diagnostic) -> dict[str, Any]:
    region = {"startLine": diagnostic.line or 1}
    if diagnostic.column:
        region |= {"startColumn": diagnostic.column, "endColumn": diagnostic.column + diagnostic.width}
    related = [
        (place.message, place.file, {"startLine": place.line, "startColumn": place.column})
        for place in diagnostic.related
    ]
    parents = reversed(diagnostic.trace)
    related += ((f"Included by {frame.resource}", frame.file, {"startLine": frame.line}) for frame in parents)
    return {
        "ruleId": diagnostic.code,
        "level": diagnostic.severity,
        "message": _message(" ".join(filter(None, [diagnostic.message, diagnostic.hint]))),
        "locations": [_location(diagnostic.file or "", region)],
        "relatedLocations": [
            {"id": number, "message": _message(text)} | _location(file, place)
            for number, (text, file, place) in enumerate(related, 1)
        ],
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF `[text](target)` is a link."""
    return {"text": text.replace("](", "\\](")}


def _location(file: str, region: dict[str, int]) -> dict[str, Any]:
    uri = file if "://" in file else quote(file, errors="surrogateescape")  # A name on disk may not be UTF-8.
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
