"""What stands between a plan and the destruction of a resource: protection, and confirmation."""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.diagnose import unlocated
from orchweb.engine.plan.model import Plan
from orchweb.engine.protection import WHOLE_STACK, described, refusal
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.stacks.models import HeatOwner, Run, Stack
from orchweb.stacks.operations.errors import ProtectedError, UnconfirmedError, UnsupportedError
from orchweb.stacks.operations.guard import changing, require_rest

MAX_NAMED = 50
_RELEASE = "Have Heat let go first, with `orchweb take-over --release`."


def protect(actor: Membership, stack: Stack, addresses: Sequence[str] = ()) -> None:
    """Forbid deleting or replacing these resources and all inside them. With none, the whole stack.

    An operation that is running has had its plan accepted, so it has to end or be cancelled first.
    """
    with changing(actor, stack) as run:
        require_rest(run)
        known = set(run.stack.all_resources.values_list("address", flat=True)) if addresses else set()
        for address in (given for given in addresses if given not in known):
            hint = suggest(address, known, "resources") or ""
            raise UnsupportedError(f"{stack} has no resource {address[:300]!r}. {hint}".strip())
        if not addresses:
            HeatOwner.objects.filter(pk=stack.pk).update(stays_protected=True)
        _save(run, {*run.stack.protected, *(addresses or [WHOLE_STACK])})
        audit.record(actor, audit.AuditAction.PROTECTED, _subject(stack, addresses))


def unprotect(actor: Membership, stack: Stack, addresses: Sequence[str] = ()) -> None:
    """With no addresses, lift every protection of the stack."""
    with changing(actor, stack) as run:
        protected = set(run.stack.protected)
        if not addresses or WHOLE_STACK in addresses:
            _require_sole_owner(run.stack)
        for address in (given for given in addresses if given not in protected):
            listed = described(sorted(protected))
            raise UnsupportedError(f"{address[:300]!r} has no protection of its own. Protected: {listed}.")
        _save(run, protected.difference(addresses) if addresses else set())
        audit.record(actor, audit.AuditAction.UNPROTECTED, _subject(stack, addresses))


def end_sharing(run: Run) -> None:
    """Forget the Heat that owned the stack too, and lift the protection that came with it."""
    if owner := HeatOwner.of(run.stack):
        _save(run, set(run.stack.protected) - (set() if owner.stays_protected else {WHOLE_STACK}))
        owner.delete()


def _require_sole_owner(root: Stack) -> None:
    if owner := HeatOwner.of(root):
        message = f"{root} is protected, because {owner} still owns its resources too."
        raise ProtectedError(
            f"{message} {_RELEASE}", [Diagnostic(Severity.ERROR, codes.PROTECTED.name, message, _RELEASE)]
        )


def _save(run: Run, protected: set[str]) -> None:
    run.stack.protected = sorted(protected)
    run.stack.save(update_fields=["protected"])
    run.version += 1


def _subject(stack: Stack, addresses: Sequence[str]) -> str:
    return f"{stack} ({stack.pk}): {described(addresses or [WHOLE_STACK])}"


def require_unprotected(root: Stack, plan: Plan) -> None:
    forbidden = islice(plan.forbidden_by(root.protected), MAX_NAMED)
    moves = [change.suggested_move for change in plan.changes if change.suggested_move]
    diagnostics = [
        unlocated(refusal(change.address, change.verb, moves), resource=str(change.address))
        for change in forbidden
    ]
    if diagnostics and (owner := HeatOwner.of(root)):
        hint = f"It is owned by {owner} too. {_RELEASE}"
        diagnostics = [replace(diagnostic, hint=hint) for diagnostic in diagnostics]
    if diagnostics:
        raise ProtectedError(f"{diagnostics[0].message} {diagnostics[0].hint}", diagnostics, plan.changes)


def require_no_protection(root: Stack) -> None:
    """A stack cannot go while anything in it is protected, since the protection would go with it."""
    _require_sole_owner(root)
    if root.protected:
        listed = described(root.protected[:MAX_NAMED])
        message, hint = f"{root} is protected: {listed}.", "Lift that first, with `orchweb unprotect`."
        raise ProtectedError(
            f"{message} {hint}", [Diagnostic(Severity.ERROR, codes.PROTECTED.name, message, hint)]
        )


def require_confirmed(plan: Plan, confirmed: str | None) -> None:
    """`confirmed` is the digest of the plan that the caller has seen. None asks for no confirmation."""
    if confirmed not in (None, plan.digest) and plan.needs_consent:
        doomed = [str(change.address) for change, loss in plan.losses if loss.needs_consent]
        named = ", ".join(doomed[:10]) + (f" and {len(doomed) - 10} more" if len(doomed) > 10 else "")
        raise UnconfirmedError(
            f"This destroys {named}, and that plan was not confirmed. Nothing was done.", plan
        )
