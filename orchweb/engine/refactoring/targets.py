"""The addresses that an update's templates have, for a move or an import to aim at."""

from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from orchweb.engine.plan.validate import Validation
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.spelling import suggest

T = TypeVar("T")


class Targets:
    def __init__(self, validation: Validation) -> None:
        nodes = validation.node.walk() if validation.node else ()
        self.nodes = {node.state.address: node for node in nodes}
        self._unopened = {node.state.address for node in validation.unopened}

    def absence(self, address: Address) -> tuple[str, str | None]:
        """Why an address is not among the `nodes`, and a hint."""
        for holder in address.holders:
            if holder in self._unopened:
                hint = "Deploy what that depends on in an update before this one."
                return f"what {holder} holds is known only after apply", hint
        known = [str(other) for other in self.nodes]
        return "the templates have no such resource", suggest(str(address), known, "resources")


def as_spelt(
    attempt: Callable[[Mapping[str, Address]], tuple[Validation, T]], written: Collection[str]
) -> tuple[Validation, T]:
    """Plan with each dot in these addresses between two names, and again if the templates have it in one."""
    first = attempt({})
    nodes = Targets(first[0]).nodes if written else {}
    missing = {text for text in written if Address.read(text, {}) not in nodes}
    spellings = {str(address): address for address in nodes if str(address) in missing}
    return attempt(spellings) if spellings else first
