"""The classes behave as those of the standard decorator do."""

import dataclasses
import math
from itertools import product

import pytest

from orchweb.data_classes import dataclass

OPTIONS = [{}, {"frozen": True}, {"frozen": True, "slots": True}, {"eq": False}, {"unsafe_hash": True}]


def behaviour(decorator, options):
    @decorator(**options)
    class Point:
        x: float
        unhashed: int = dataclasses.field(default=0, hash=False)
        secret: int = dataclasses.field(default=0, compare=False, repr=False)

    @decorator(**options)
    class Heir(Point):
        def __repr__(self):
            return "its own"

    points = [Point(1), Point(1), Point(2), Point(1, 1), Point(1, 0, 1), Heir(1), *map(Point, [math.nan] * 2)]
    pairs = list(product(points, repeat=2))
    return {
        "shown": list(map(repr, points)),
        "equal": [first == second for first, second in [*pairs, (points[0], (1, 0))]],
        "hashed alike": Point.__hash__ and [hash(first) == hash(second) for first, second in pairs],
    }


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_instances_are_shown_compared_and_hashed_in_the_standard_way(options):
    assert behaviour(dataclass, options) == behaviour(dataclasses.dataclass, options)


def test_a_frozen_instance_cannot_be_changed():
    @dataclass(frozen=True)
    class Point:
        x: int

    with pytest.raises(dataclasses.FrozenInstanceError):
        Point(1).x = 2


def test_an_instance_that_holds_itself_can_be_shown():
    @dataclass
    class Loop:
        next: object = None

    loop = Loop()
    loop.next = loop
    assert repr(loop).endswith("Loop(next=...)")


def test_only_what_builds_and_guards_an_instance_is_compiled():
    @dataclass(frozen=True)
    class Point:
        x: int

    methods = (Point.__eq__, Point.__hash__, Point.__repr__)
    assert "<string>" not in {method.__code__.co_filename for method in methods}
