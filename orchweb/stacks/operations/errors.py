from collections.abc import Sequence

from orchweb.engine.plan.model import Plan, PlannedChange
from orchweb.hot.diagnostics.report import Diagnostic


class RefusedError(Exception):
    """An operation was not started. The text is for the person who asked."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class InvalidError(RefusedError):
    """The templates or parameters have errors, which are in `diagnostics`."""


class NameTakenError(RefusedError):
    pass


class BusyError(RefusedError):
    """Another operation has to end first."""


class UnsupportedError(RefusedError):
    """The stack or resource is in no state for this."""


class ProtectedError(RefusedError):
    """The operation would delete or replace what is protected, which `diagnostics` name."""

    def __init__(
        self, message: str, diagnostics: Sequence[Diagnostic], changes: Sequence[PlannedChange] = ()
    ) -> None:
        super().__init__(message, diagnostics)
        self.changes = changes


class UnconfirmedError(RefusedError):
    """The operation would destroy something, and the caller has confirmed no such plan."""

    def __init__(self, message: str, plan: Plan) -> None:
        super().__init__(message)
        self.plan = plan


class ForbiddenError(RefusedError):
    pass
