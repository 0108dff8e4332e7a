"""Finds the cycles in a graph of dependencies, in one pass however many there are."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

Node = TypeVar("Node")


def find_cycles(dependencies: Mapping[Node, list[Node]]) -> Iterator[tuple[Node, Node, list[Node] | None]]:
    """Each edge that closes a cycle, and the cycle from there round to there. Without them there is none.

    The cycle is None if it starts or ends in an earlier one: such a tangle is one mistake.
    """
    done: set[Node] = set()
    tangled: set[Node] = set()
    for start in dependencies:
        path = {start: iter(dependencies[start])} if start not in done else {}
        while path:
            node = next(reversed(path))
            if (needed := next(path[node], None)) is None:
                done.add(path.popitem()[0])
            elif needed in path and (node in tangled or needed in tangled):
                yield node, needed, None
            elif needed in path:
                cycle = list(path)[list(path).index(needed) :]
                tangled.update(cycle)
                yield node, needed, [node, *cycle]
            elif needed not in done:
                path[needed] = iter(dependencies[needed])
