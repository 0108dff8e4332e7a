"""What a stack's report holds, wherever the stack is kept."""

from collections.abc import Callable, Iterable, Mapping

from orchweb.engine.state import OutputState
from orchweb.engine.status_reasons import output_error
from orchweb.hot import codes
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.values import Value

OF_THE_MOMENT = [
    code.name
    for code in (
        codes.CLOUD_ERROR,
        codes.LEFT_BEHIND,
        codes.BAD_MOVE,
        codes.IMPORT_DIFFERS,
        codes.NOT_SAVED,
        codes.NOT_ROLLED_BACK,
        codes.USER_DATA_FAILED,
    )
]
"""Warnings about the cloud, and not about the templates, last only until the next operation."""
_OF_THE_PLAN = (codes.HANDOVER.name, codes.CLOUD_ERROR.name, codes.DRIFT.name)
"""These warnings foretell the run, which then speaks for itself."""


def lasting(warnings: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Those of a validation that its operation keeps."""
    return [warning for warning in warnings if warning.code not in _OF_THE_PLAN]


def report_of(
    status: str,
    occurrences: Iterable[Diagnostic],
    outputs: Mapping[str, OutputState],
    show: Callable[[Value], Value],
) -> Report:
    """`show` reveals or masks an output's value."""
    return Report(
        status,
        summarise(occurrences),
        {name: show(output.value) for name, output in outputs.items()},
        {
            name: why
            for name, output in outputs.items()
            if (why := output_error(output.errors) or output.note)
        },
    )
