"""Follows a status reason through attached files, with whichever of their environments it fits."""

from django.conf import settings
from msgspec import Struct

from orchweb.heat.locate import is_located, locate
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.diagnostics.spelling import listed
from orchweb.web.display.diagnostics import Explanation
from orchweb.web.forms.inspections import LocateForm

MAX_TRIED = 6
"""Each try validates the whole stack."""


class ReasonTrace(Struct, frozen=True):
    environments: list[str]
    report: Report
    diagnostics: list[Diagnostic]

    @property
    def is_located(self) -> bool:
        return is_located(self.report)

    @property
    def doubts(self) -> int:
        return sum(diagnostic.code == codes.PARTIAL_TRACE.name for diagnostic in self.diagnostics)

    @property
    def places(self) -> list[str]:
        return [f"{found.file}:{found.line}" for found in self.diagnostics if found.is_error and found.file]

    @property
    def causes(self) -> list[Explanation]:
        return list(map(Explanation.standalone, self.diagnostics))


def trace_reason(form: LocateForm) -> ReasonTrace | None:
    """None, with an error on the form, if the line depends on an environment that the user must choose."""
    chosen, offered = form.cleaned_data["environments"], form.attachments.environments

    def trace(environments: list[str]) -> ReasonTrace:
        report = locate(form.blueprint(environments), form.cleaned_data["reason"], settings.LIMITS)
        root = form.cleaned_data["root"]
        return ReasonTrace(
            environments, report, [form.attachments.with_reason(found, root) for found in report.diagnostics]
        )

    def reach(tried: ReasonTrace) -> tuple[bool, int]:
        return tried.is_located, -tried.doubts

    if chosen or len(offered) <= 1:
        return trace(chosen or offered)
    if len(offered) > MAX_TRIED:
        return trace([])
    singles = [trace([path]) for path in offered]
    best, tries = max(singles, key=reach), singles
    if reach(best) != (True, 0) and reach(together := trace(offered)) > reach(best):
        # The last one wins, and nothing tells their order.
        best, tries = together, [together, trace(offered[::-1])]
    rivals = [tried for tried in tries if reach(tried) == reach(best)]
    if all(rival.places == best.places for rival in rivals):
        return best
    leads = "; ".join(
        f"{', then '.join(rival.environments)} leads to {listed(rival.places, 3)}" for rival in rivals
    )
    form.add_error("environments", f"Choose the environment that the stack was deployed with: {leads}.")
    return None
