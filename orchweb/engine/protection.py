"""The addresses that may be neither deleted nor replaced."""

from collections.abc import Iterable

from orchweb.engine.refactoring.moves import Move
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.problems import Problem

WHOLE_STACK = ""
"""The address of the root."""


def described(protected: Iterable[str]) -> str:
    return ", ".join(address or "the whole stack" for address in protected) or "nothing"


def refusal(address: Address, verb: str, suggested: Iterable[Move] = ()) -> Problem:
    hint = "Undo the change, or lift the protection with `orchweb unprotect`."
    if move := next((move for move in suggested if address.is_within([str(move.old)])), None):
        hint = f"If {move.old} has become {move.new}, deploy with --move {move}. {hint}"
    return codes.PROTECTED(
        "{name} is protected, and this would {deed} it.", name=str(address), deed=verb, hint=hint
    )
