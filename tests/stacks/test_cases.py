"""Each folder under tests/cases is a stack, with the report that it must give in expect.json."""

import json
import sys

import pytest

from orchweb.engine.plan.validate import validate
from orchweb.hot.diagnostics.report import Report
from orchweb.stacks.operations import InvalidError
from tests.support import CASES, blueprint_in


def meets(found, wanted):
    first, last = wanted.get("lines", (1, sys.maxsize))
    frames = iter(frame.file for frame in found.trace)
    return (
        all(getattr(found, key) == wanted[key] for key in ("severity", "file", "count") if key in wanted)
        and first <= found.line <= last
        and all(word in f"{found.message} {found.hint}" for word in wanted.get("says", ()))
        and all(file in frames for file in wanted.get("trace", ()))
        and wanted.get("stderr", "") in (found.deploy_stderr or "")
    )


@pytest.mark.parametrize("case", sorted(CASES.glob("*/*")), ids=lambda case: case.name)
def test_case_gives_its_expected_report(case, stacks):
    expected = json.loads((case / "expect.json").read_text())
    words = expected.get("args", [])
    parameters = dict(word.split("=") for word in words if "=" in word)
    plan = blueprint_in(case, strict="--strict" in words, parameters=parameters)
    try:
        validating = expected.get("command") == "validate"
        report = validate(plan).report if validating else stacks.report(stacks.create(plan))
    except InvalidError as refusal:
        report = Report.of_validation(refusal.diagnostics)

    assert report.status in (
        expected["status"] if isinstance(expected["status"], list) else [expected["status"]]
    )
    assert {name: report.outputs[name] for name in expected.get("outputs", ())} == expected.get("outputs", {})
    for severity in ("error", "warning"):
        count = sum(one.severity == severity for one in report.diagnostics)
        assert count == expected.get(f"{severity}s", count), report.diagnostics
    for wanted in expected.get("diagnostics", ()):
        assert any(meets(found, wanted) for found in report.diagnostics), report.diagnostics
    for text in expected.get("never", ()):
        assert text not in json.dumps(report.to_json())
