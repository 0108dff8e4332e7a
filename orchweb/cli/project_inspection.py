"""Reads every stack of a project in another Heat, one after another."""

from contextlib import suppress
from http import HTTPStatus

from orchweb.cli.formats.project import StackReport
from orchweb.cli.heat import calling
from orchweb.cli.inspection import InspectionRequest
from orchweb.cli.terminal import counted, plain, tell
from orchweb.heat.client import CredentialsError, HeatError
from orchweb.heat.inspection import fetch
from orchweb.heat.inspection.listing import ListedStack, has_failed, is_deleted, list_stacks

MAX_FAILURES = 3
"""After so many stacks in a row that Heat did not answer for, it is asked no more."""


class ProjectInspection:
    def __init__(self, request: InspectionRequest) -> None:
        self._request, self._heat = request, request.heat
        self._failures = 0

    def run(self, *, only_failed: bool) -> list[StackReport]:
        """Failed stacks are read first. What is not read, after Ctrl-C too, is reported from Heat's list."""
        tell(plain(f"Reading the stacks at {self._heat.endpoint}"))
        with calling():
            listed = list_stacks(self._heat)
        wanted = [stack for stack in listed if has_failed(stack.record) or not only_failed]
        wanted.sort(key=lambda stack: (not has_failed(stack.record), stack.record.name))
        reports: dict[str, StackReport | None] = {}
        with suppress(KeyboardInterrupt):
            for number, stack in enumerate(wanted, 1):
                if self._failures >= MAX_FAILURES:
                    break
                tell(plain(f"  {number} of {len(wanted)}: {stack.record.name}"))
                reports[stack.id] = self._read(stack)
        tell(f"Read in {counted(self._heat.requests, 'request')}.", "")
        why = "Heat was not asked, since it had stopped answering." if self._failures else "Interrupted."
        reports |= {stack.id: self._unread(stack, why) for stack in wanted if stack.id not in reports}
        return list(filter(None, reports.values()))

    def _read(self, stack: ListedStack) -> StackReport | None:
        """None if the stack has gone since it was listed."""
        try:
            reading = fetch.read_identified(self._heat, stack.record.name, stack.id)
        except HeatError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                self._failures += (
                    MAX_FAILURES if isinstance(error, CredentialsError) else error.status is None
                )
                return self._unread(stack, str(error))
            reading = None
        self._failures = 0
        if reading is None or is_deleted(reading.root):
            tell(plain(f"  {stack.record.name} has been deleted meanwhile."))
            return None
        return StackReport(stack.record.name, stack.id, self._request.inspect_and_save(reading).report)

    def _unread(self, stack: ListedStack, problem: str) -> StackReport:
        inspection = self._request.inspect(stack.reading(self._heat.endpoint))
        return StackReport(stack.record.name, stack.id, inspection.report, problem)
