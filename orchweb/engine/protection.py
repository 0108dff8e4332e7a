"""The addresses that may be neither deleted nor replaced."""

from collections.abc import Iterable

from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.problems import Problem

WHOLE_STACK = ""
"""The address of the root."""


def described(protected: Iterable[str]) -> str:
    return ", ".join(address or "the whole stack" for address in protected) or "nothing"


def refusal(address: Address, verb: str) -> Problem:
    hint = "Undo the change, or lift the protection with `orchweb unprotect`."
    return codes.PROTECTED(
        "{name} is protected, and this would {deed} it.", name=str(address), deed=verb, hint=hint
    )
