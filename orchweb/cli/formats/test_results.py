"""The ways to print what `orchweb test` found."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import click
from msgspec.structs import asdict

from orchweb.authoring.testing.runner import RunResult, Verdict
from orchweb.cli.errors import CannotRunError
from orchweb.cli.formats import github, print_json, text
from orchweb.cli.terminal import counted, plain, show

_COLOURS = {Verdict.PASSED: "green", Verdict.FAILED: "red", Verdict.ERROR: "red", Verdict.SKIPPED: "yellow"}
_ELEMENTS = {Verdict.FAILED: "failure", Verdict.ERROR: "error"}
_NOT_XML = str.maketrans({"\ufffe": "\\ufffe", "\uffff": "\\uffff"})
_SKIPPED = "An earlier run did not leave the stack as the test expects."


def have_passed(results: Sequence[RunResult]) -> bool:
    return all(result.verdict is Verdict.PASSED for result in results)


def print_progress(result: RunResult, form: str) -> None:
    """A line for each run as it ends. Beside JSON or XML, that goes to standard error."""
    verdict = click.style(f"{result.verdict:7}", fg=_COLOURS[result.verdict], bold=True)
    subject = f"{result.file}:{result.line}  {result.name}" if result.line else result.file
    show([f"{verdict}  {plain(subject)}"], err=form in ("json", "junit"))


def print_results(results: Sequence[RunResult], form: str) -> None:
    found = [diagnostic for result in results for diagnostic in result.diagnostics]
    status = "PASSED" if have_passed(results) else "FAILED"
    if form == "json":
        runs = [
            asdict(result) | {"diagnostics": [diagnostic.to_json() for diagnostic in result.diagnostics]}
            for result in results
        ]
        print_json({"status": status, "runs": runs, "diagnostics": [each.to_json() for each in found]})
    elif form == "junit":
        click.echo(_junit(results))
    else:
        for result in results:
            show(["", *_details(result)] if result.diagnostics else [])
        if form == "github" and found:
            click.echo("\n".join(["", *map(github.annotation, found)]))
        counts = Counter(result.verdict for result in results)
        tally = (
            counted(counts[verdict], verdict) if verdict is Verdict.ERROR else f"{counts[verdict]} {verdict}"
            for verdict in Verdict
            if counts[verdict]
        )
        show(["", f"{text.status(status)}: {', '.join(tally)}"])


def write_junit(path: Path, results: Sequence[RunResult]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_junit(results))
    except OSError as error:
        raise CannotRunError(f"Cannot write {path}: {error.strerror}.") from error


def _details(result: RunResult) -> list[str]:
    heading = [click.style(plain(f"In {result.file}, {result.name}:"), bold=True)] if result.line else []
    blocks = (["", *text.diagnostic(diagnostic)] for diagnostic in result.diagnostics)
    return [*heading, *[line for block in blocks for line in block][1:]]


def _junit(results: Sequence[RunResult]) -> bytes:
    top = Element("testsuites", _totals(results), name="orchweb")
    for file, group in groupby(results, lambda result: plain(result.file)):
        runs = list(group)
        suite = SubElement(top, "testsuite", _totals(runs), name=file)
        for run in runs:
            case = SubElement(suite, "testcase", name=plain(run.name), classname=file, file=file)
            case.attrib |= {"line": str(run.line or 1), "time": f"{run.seconds:.3f}"}
            if run.verdict is Verdict.SKIPPED:
                SubElement(case, "skipped", message=_SKIPPED)
            elif run.diagnostics:
                first = run.diagnostics[0]
                outcome = SubElement(
                    case, _ELEMENTS[run.verdict], message=plain(first.message), type=first.code
                )
                outcome.text = click.unstyle("\n".join(_details(run)))
    indent(top)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(top, "unicode")}'.translate(_NOT_XML).encode()


def _totals(results: Sequence[RunResult]) -> dict[str, str]:
    counts = Counter(result.verdict for result in results)
    return {
        "tests": str(len(results)),
        "failures": str(counts[Verdict.FAILED]),
        "errors": str(counts[Verdict.ERROR]),
        "skipped": str(counts[Verdict.SKIPPED]),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
