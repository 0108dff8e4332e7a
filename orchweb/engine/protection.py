"""The addresses that may be neither deleted nor replaced."""

from collections.abc import Collection, Iterable

from orchweb.hot import codes
from orchweb.hot.problems import Problem

WHOLE_STACK = ""
"""The address of the root."""


def covers(protected: Collection[str], lineage: Iterable[str]) -> bool:
    """`lineage` is the address of a resource, with those of the stacks and groups that hold it."""
    return any(address in protected for address in (WHOLE_STACK, *lineage))


def described(protected: Iterable[str]) -> str:
    return ", ".join(address or "the whole stack" for address in protected) or "nothing"


def refusal(address: str, verb: str) -> Problem:
    hint = "Undo the change, or lift the protection with `orchweb unprotect`."
    return codes.PROTECTED(
        "{name} is protected, and this would {deed} it.", name=address, deed=verb, hint=hint
    )
