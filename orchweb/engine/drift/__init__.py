"""What a type's differences mean for a stack: which are drift, which can be repaired, and how each reads."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from msgspec import Struct

from orchweb.cloud.protocol import CloudError
from orchweb.engine.diagnose import diagnose, is_silenced, without_secrets
from orchweb.engine.state import Action, ResourceState, Status
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets import Secrets
from orchweb.hot.values import Value, describe
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.drift import STATUS, Drift, DriftKind
from orchweb.resources.drift.secrecy import discreet
from orchweb.resources.resource import Context

logger = logging.getLogger(__name__)

Owned = Callable[[Collection[str]], Collection[str]]
"""Gives those among some ids of cloud objects that a resource of any stack stands for."""

MAX_STORED = 100
"""How many differences of one resource are kept to be shown. A repair covers them all."""
LONGEST_VALUE = 300
_REPAIR = "`orchweb check --repair` puts it right. If the change is meant, make the template say the same."
_MAKE_AGAIN = "`orchweb check --repair` makes it again."
_NO_REPAIR = (
    "No update in place can put this right. Undo it on the cloud, make the template say the same, "
    "or mark the resource as unhealthy to have it replaced."
)


class DriftFinding(Struct, frozen=True):
    drift: Drift
    diagnostic: Diagnostic
    """Located and masked. Its `arguments` have the `property`, the `kind`, and `expected` and `found`."""


def is_comparable(state: ResourceState, *, repairing: bool = False) -> bool:
    """Whether the resource's object should be as its properties say.

    A repair also takes up a failed one, and must not take back a retired one that is gone.
    """
    if not (state.resource_type.calls_cloud and state.served and state.physical_id):
        return False
    if state.external or state.displaced or state.unhealthy or (state.is_retired and not repairing):
        return False
    if state.status is Status.FAILED:
        return state.intact or state.failed_check or (repairing and state.action is Action.UPDATE)
    return state.status is Status.COMPLETE and state.action is not Action.DELETE


def ask(draft: ResourceState, context: Context) -> list[Drift]:
    """Safe in a thread. Raises only `ProblemError`, so that an odd answer breaks no plan and no update."""
    try:
        return list(draft.resource_type.drift(draft, context))
    except CloudError as error:
        raise ProblemError(problem_of(error)) from error
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        logger.exception("The resource %s could not be compared with its object.", draft.address)
        message = "The cloud's answer could not be compared, because of {kind}. The log has the details."
        raise ProblemError(codes.INTERNAL_ERROR(message, kind=type(error).__name__)) from error


def sift(found: Mapping[ResourceState, Iterable[Drift]], owned: Owned) -> dict[ResourceState, list[Drift]]:
    """Of what each type's `drift` gave: what no resource is the reason for, with secrets marked.

    Each difference then says whether it can be put right `in_place`.
    """
    listed = {state: list(differences) for state, differences in found.items()}
    makers = {maker for differences in listed.values() for drift in differences for maker in drift.makers}
    rightful = set(owned(makers)) if makers else set()
    return {
        state: [
            _judged(state, drift)
            for drift in differences
            if rightful.isdisjoint(drift.makers) and drift.name not in state.data.get("pending", ())
            if drift.kind is DriftKind.GONE or not state.is_retired
        ]
        for state, differences in listed.items()
    }


def _judged(state: ResourceState, drift: Drift) -> Drift:
    resource_type = state.resource_type
    if drift.kind is DriftKind.GONE:
        return replace(drift, in_place=resource_type.is_link)
    if drift.in_place is None:
        drift = replace(
            drift, in_place=not resource_type.forces_replacement(drift.name, state.properties, state)
        )
    return discreet(drift, resource_type.properties or {}, state.properties)


def findings(
    state: ResourceState,
    drifts: Iterable[Drift],
    source: SourceRef | None,
    secrets: Secrets,
    ignored: Collection[str],
) -> list[DriftFinding]:
    """Drift that is `ignored`, or turned off on its line, is neither shown nor repaired."""
    found = []
    for drift in drifts:
        problem = _problem(state, drift, secrets)
        diagnostic = diagnose(problem.under(source) if source else problem, state.stack, state)
        if not is_silenced(diagnostic, ignored):
            found.append(DriftFinding(drift, without_secrets(diagnostic, secrets)))
    return found


def stored(found: list[DriftFinding]) -> list[Value]:
    """For `ResourceState.drift`."""
    return [finding.diagnostic.to_json() for finding in found[:MAX_STORED]]


def _problem(state: ResourceState, drift: Drift, secrets: Secrets) -> Problem:
    expected, found = secrets.mask_value([drift.expected, drift.found])
    is_entry = drift.kind is DriftKind.MISSING and isinstance(drift.path[-1], int)
    steps = drift.path[:-1] if is_entry else drift.path
    dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
    is_written = drift.expected is not None or len(drift.path) < 2
    place = () if drift.name in ("", STATUS) else ("properties", *drift.path[: None if is_written else -1])
    told = _in_words(drift).format(
        property=dotted, expected=_spelt(expected, drift), found=_spelt(found, drift)
    )
    return codes.DRIFT(
        "{resource} has drifted: {difference}.",
        resource=str(state.address),
        difference=told,
        property=dotted or None,
        kind=str(drift.kind),
        expected=expected,
        found=found,
        at=place,
        hint=_MAKE_AGAIN if drift.kind is DriftKind.GONE else _REPAIR if drift.in_place else _NO_REPAIR,
    )


def _spelt(masked: Value, drift: Drift) -> str:
    """An id is followed by its object's name. One that is masked has none."""
    names = (f" ({name})" for object_id, name in drift.names if object_id == masked)
    return describe(masked, LONGEST_VALUE) + next(names, "")


def _in_words(drift: Drift) -> str:
    match drift.kind:
        case DriftKind.GONE:
            return "it no longer exists"
        case DriftKind.MISSING:
            return "{property} lacks {expected}"
        case DriftKind.ADDED:
            return "{property} has {found}, which the template does not"
    if drift.expected in (None, ""):
        return "{property} should not be set, but is {found}"
    return "{property} should be {expected}, but is " + ("not set" if drift.found is None else "{found}")
