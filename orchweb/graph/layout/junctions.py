"""Where each of many nodes needs each of many others, leads all their edges through one point."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import product

from msgspec import Struct

from orchweb.graph.layout.reduction import Pair

MANY = 8
"""A junction has at least this many nodes on each side."""
SIZE = (36, 10)


class Junction(Struct, frozen=True):
    """Each of the `heads` needs each of the `tails`, by an edge of its own."""

    tails: list[int]
    heads: list[int]


def junctions_in(pairs: Collection[Pair], drawn: Collection[Pair]) -> list[Junction]:
    """Those that take fewer lines than the `drawn` pairs which they stand for."""
    needs = Counter([head for _, head in pairs])
    busy_heads, alike = defaultdict(list), defaultdict(list)
    for tail, head in pairs:
        if needs[head] >= MANY and tail != head:
            busy_heads[tail].append(head)
    for tail, heads in busy_heads.items():
        alike[frozenset(heads)].append(tail)
    lines = set(drawn)
    return [
        Junction(sorted(tails), sorted(shared))
        for shared, tails in alike.items()
        if min(len(tails), len(shared)) >= MANY
        and len(lines.intersection(product(tails, shared))) > len(tails) + len(shared)
    ]


def by_way_of(junctions: dict[int, Junction], drawn: Collection[Pair]) -> list[Pair]:
    """The pairs, once the junctions, which are given by their positions, have taken over theirs."""
    pairs = set(drawn)
    for number, junction in junctions.items():
        pairs.difference_update(product(junction.tails, junction.heads))
        pairs.update(product(junction.tails, [number]), product([number], junction.heads))
    return sorted(pairs)
