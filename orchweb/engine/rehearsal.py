"""The failures that a rehearsal is asked to stage."""

from collections.abc import Collection, Iterable

from orchweb.engine.diagnose import diagnose, unlocated
from orchweb.engine.state import StackState
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem
from orchweb.resources.base import NestingType


def staged_failure(address: Address) -> Problem:
    return codes.STAGED_FAILURE("The rehearsal was asked to make {name} fail.", name=str(address))


def staged_failures(planned: StackState, addresses: Collection[str]) -> list[Diagnostic]:
    doomed = (state for state in planned.walk() if str(state.address) in addresses and not state.is_retired)
    return [diagnose(staged_failure(resource.address), resource.stack, resource) for resource in doomed]


def misaddressed(planned: StackState, addresses: Iterable[str]) -> list[Diagnostic]:
    """An address passes if it lies in a group whose members only the run will tell."""
    resources = [resource for resource in planned.walk() if resource not in resource.stack.retired]
    known = [str(resource.address) for resource in resources]
    unopened = tuple(
        f"{resource.address}."
        for resource in resources
        if isinstance(resource.resource_type, NestingType) and not resource.nested
    )
    unknown = (address for address in addresses if address not in known and not address.startswith(unopened))
    message = "There is no resource {name} to fail."
    return [
        unlocated(
            codes.UNKNOWN_RESOURCE(message, name=name, hint=suggest(name, known, "resources")), path="fail"
        )
        for name in unknown
    ]
