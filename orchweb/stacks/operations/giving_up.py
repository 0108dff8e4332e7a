"""Letting go of resources that cannot be deleted."""

from collections.abc import Iterable, Sequence

from orchweb.engine.plan.model import Plan
from orchweb.engine.state import ResourceState
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.stacks.operations.errors import UnsupportedError


def give_up_on(doomed: Iterable[ResourceState], addresses: Sequence[str]) -> None:
    """Mark those of the resources that are to be deleted as ones to forget instead."""
    by_address: dict[str, list[ResourceState]] = {}
    for resource in doomed if addresses else ():
        by_address.setdefault(str(resource.address), []).append(resource)
    for address in addresses:
        if address not in by_address:
            hint = suggest(address, by_address, "resources") or ""
            raise UnsupportedError(f"No resource {address[:300]!r} is waiting to be deleted. {hint}".strip())
        for resource in by_address[address]:
            resource.deletion_policy = "Retain"


def left_behind(plan: Plan, addresses: Sequence[str]) -> list[Diagnostic]:
    """What stays on the cloud, for the operation's report."""
    return [
        Diagnostic(
            Severity.WARNING,
            codes.LEFT_BEHIND.name,
            f"{change.address} was given up. The {change.resource_type} {loss.physical_id} stays as it is.",
            resource=str(change.address),
            arguments={"name": str(change.address), "id": loss.physical_id},
        )
        for change, loss in plan.losses
        if loss.retained and loss.physical_id and not change.nests and change.address.is_within(addresses)
    ]
