"""A rehearsal in memory gives the report that a server's gives."""

import json
import re

import pytest

from orchweb.authoring.rehearsal.stack import Rehearsal
from orchweb.hot.diagnostics.report import Report
from orchweb.hot.limits import Limits
from orchweb.stacks.operations import InvalidError, Options
from orchweb.stacks.reports import report as servers_report
from tests.stacks.operations.test_rehearsal import GROUP, PRODUCTION
from tests.support import CASES, blueprint, blueprint_in, hot

DRAWN = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=-)[a-z2-7]{12}\b")
"""Ids, and the ends of physical names."""


def for_a_reader(stack):
    return servers_report(stack, revealed=False)


def comparable(report):
    """A server works on several resources at once, so the order of what it finds varies."""
    data = json.loads(DRAWN.sub("drawn", json.dumps(report.to_json())))
    return data | {
        "diagnostics": sorted(data["diagnostics"], key=lambda found: json.dumps(found, sort_keys=True))
    }


@pytest.mark.slow
@pytest.mark.parametrize("case", sorted(CASES.glob("*/*")), ids=lambda case: case.name)
def test_each_case_has_the_servers_report(case, stacks):
    words = json.loads((case / "expect.json").read_text()).get("args", [])
    parameters = dict(word.split("=") for word in words if "=" in word)
    files = blueprint_in(case, strict="--strict" in words, parameters=parameters)
    try:
        stack = stacks.create(files, options=Options(rehearse=True))
        name, served = stack.name, for_a_reader(stack)
    except InvalidError as refusal:
        name, served = "stack", Report.of_validation(refusal.diagnostics)

    with Rehearsal(name, Limits()) as rehearsal:
        assert comparable(rehearsal.deploy(files).report) == comparable(served)


@pytest.mark.parametrize("main", [GROUP, hot(PRODUCTION)], ids=["group", "production"])
def test_updates_failures_and_rollbacks_have_the_servers_reports(main, stacks):
    doomed = ["nodes.1" if main is GROUP else "job"]
    steps = [(doomed, False), ((), False), (doomed, True), (doomed, False), ((), False)]
    stack, statuses = None, []
    with Rehearsal("stack", Limits()) as rehearsal:
        for number, (fail, rollback) in enumerate(steps):
            files = blueprint("#\n" * number + main)  # Notes of an earlier revision would be at other lines.
            options = Options(rehearse=True, fail=fail, disable_rollback=not rollback)
            stack = (
                stacks.update(stack, files, options=options)
                if stack
                else stacks.create(files, options=options)
            )

            report = rehearsal.deploy(files, fail=fail, rollback=rollback).report

            assert comparable(report) == comparable(for_a_reader(stack))
            statuses.append(report.status)
    assert statuses == [
        "CREATE_FAILED",
        "UPDATE_COMPLETE",
        "ROLLBACK_COMPLETE",
        "UPDATE_FAILED",
        "UPDATE_COMPLETE",
    ]
