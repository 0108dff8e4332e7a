"""Where a value came from, as a tree on a terminal."""

from collections.abc import Iterator
from typing import Any

from click import style

from orchweb.cli.formats import print_json
from orchweb.cli.terminal import plain, show
from orchweb.engine.provenance.steps import Step
from orchweb.hot.values import describe

VALUE_WIDTH = 100
_NAMED_KINDS = ("output", "parameter", "property", "attribute", "condition")


def print_provenance(data: dict[str, Any], form: str) -> None:
    if form == "json":
        print_json(data)
    else:
        show(_tree(Step.from_json(data), "", ""))


def _tree(step: Step, first: str, margin: str) -> Iterator[str]:
    """A step with one source is followed by it directly, so that a long chain does not drift right."""
    yield first + _line(step)
    remarks = [style("a null first appears here", fg="red", bold=True)] if step.first_null else []
    remarks += [plain(step.note)] if step.note else []
    remarks += [style(f"overrides {_line(loser)}", dim=True) for loser in step.overridden]
    remarks += [style(f"goes on at --value {plain(step.path)}", dim=True)] if step.cut else []
    yield from (f"{margin}    {remark}" for remark in remarks)
    if len(step.sources) == 1:
        yield from _tree(step.sources[0], margin, margin)
        return
    for source in step.sources:
        branch, trunk = ("`- ", "   ") if source is step.sources[-1] else ("|- ", "|  ")
        yield from _tree(source, margin + branch, margin + trunk)


def _line(step: Step) -> str:
    label = f"{step.kind} {step.label}" if step.kind in _NAMED_KINDS else step.label
    value = f"{step.value[: VALUE_WIDTH - 1]}…" if step.abridged else describe(step.value, VALUE_WIDTH)
    era = ", as it was" if step.operation else ""
    where = style(f"   {plain(step.file)}:{step.line}{era}", fg="blue") if step.file else ""
    return f"{style(plain(label), bold=True)} = {plain(value)}{where}"
