"""Moves as values: what was asked for, what is in force, and what undoes that."""

from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from orchweb.hot.address import Address


class Move(Struct, frozen=True):
    old: Address
    new: Address

    def __str__(self) -> str:
        """As `--move` takes it."""
        return f"{self.old.link}={self.new.link}"


Shift = frozenset[Move]
"""Moves that are made at once, so that two resources can swap. Each `old` is an address before any."""


def _inverse(shift: Shift) -> Shift:
    return frozenset(Move(move.new, move.old) for move in shift)


def in_force(shifts: Iterable[Shift]) -> list[Shift]:
    """The same shifts, oldest first, less each that the next has undone."""
    kept: list[Shift] = []
    for shift in shifts:
        if kept and kept[-1] == _inverse(shift):
            kept.pop()
        else:
            kept.append(shift)
    return kept


def undoing(shifts: Iterable[Shift]) -> list[Shift]:
    return list(map(_inverse, reversed(in_force(shifts))))


def carried(protected: Collection[str], journeys: Sequence[Move]) -> set[str]:
    """The protected addresses afterwards. `journeys` has every resource, each before those inside it.

    A resource that leaves a protected stack or group gets a protection of its own.
    """
    before = set(protected)
    after = before - {str(journey.old) for journey in journeys}
    after.update(str(journey.new) for journey in journeys if str(journey.old) in before)
    for journey in journeys if before else ():
        if journey.old.is_within(before) and not journey.new.is_within(after):
            after.add(str(journey.new))
    return after
