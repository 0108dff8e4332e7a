"""Leaves out each edge that a longer path implies."""

from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

Pair = tuple[int, int]
"""The positions in their box of a node, and of one that needs it."""


def in_order(count: int, pairs: Collection[Pair]) -> list[int]:
    """Each node comes after those that it needs, except where a faulty template has a cycle."""
    needs: dict[int, set[int]] = {number: set() for number in range(count)}
    for tail, head in pairs:
        needs[head].add(tail)
    while True:
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            tail, head = error.args[1][-2:]
            needs[head].remove(tail)


def essential(order: list[int], pairs: Collection[Pair]) -> list[Pair]:
    """An edge that runs against the `order` closes a cycle, and is always kept."""
    place = {number: position for position, number in enumerate(order)}
    heads: dict[int, list[int]] = {number: [] for number in order}
    kept = []
    for tail, head in pairs:
        if place[tail] < place[head]:
            heads[tail].append(head)
        elif tail != head:
            kept.append((tail, head))
    reach = dict.fromkeys(order, 0)  # A bit for each node.
    for tail in reversed(order):
        for head in sorted(heads[tail], key=place.__getitem__):
            if not reach[tail] >> head & 1:
                kept.append((tail, head))
                reach[tail] |= reach[head] | 1 << head
    return sorted(kept)
