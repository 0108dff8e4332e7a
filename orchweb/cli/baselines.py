"""What `orchweb plan` can compare files with."""

from typing import Protocol

from msgspec import Struct

from orchweb.cli.sources import LocalTree, Sources
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.model import CheckedPlan


class Baseline(Protocol):
    def plan(self, sources: Sources, tree: LocalTree, wanted: Blueprint) -> CheckedPlan:
        """What it takes to get from here to the tree's blueprint. Raises `CannotRunError`."""

    def __str__(self) -> str:
        """What it is, as a phrase."""


class InHeat(Struct, frozen=True):
    stack: str
    cloud: str | None
    timeout: float

    def plan(self, sources: Sources, tree: LocalTree, wanted: Blueprint) -> CheckedPlan:
        # Only this baseline needs the OpenStack libraries, which are slow to load.
        from orchweb.cli import heat
        from orchweb.heat.plan.update import plan_in_heat

        with heat.calling():
            reading = heat.read(heat.connect(self.cloud, self.timeout), self.stack)
            return plan_in_heat(reading, heat.checkout(sources, tree, wanted, reading), sources.limits)

    def __str__(self) -> str:
        return f"the stack {self.stack} in Heat"
