"""Names the stack's own resource that has what another asks for, in a plan and after the cloud's refusal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from orchweb.cloud.protocol import Cloud, CloudError
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.prepare import Prepared
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import ResourceState
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.resources.holdings import Asset, HolderType, Holding, Need


class Obstacle(Struct, frozen=True):
    resource: ResourceState
    need: Need
    holder: ResourceState
    subject: str
    """What is needed, as a person would name it."""

    @property
    def can_pass(self) -> bool:
        giver = self.holder.resource_type
        is_alike = giver is self.resource.resource_type
        return is_alike and isinstance(giver, HolderType) and self.need.asset in giver.hands_over

    @property
    def is_replaced(self) -> bool:
        return self.holder.address == self.resource.address

    @property
    def holder_name(self) -> str:
        return f"the old {self.holder.address}" if self.is_replaced else str(self.holder.address)

    def handover(self) -> Problem:
        return codes.HANDOVER(
            "This update takes {subject} away from {holder}, before {name} is ready.",
            subject=self.subject,
            holder=self.holder_name,
            name=f"the new {self.resource.address}" if self.is_replaced else str(self.resource.address),
            at=self.need.at,
            hint="The address does not answer in between. A rollback gives it back.",
        )

    def problem(self, *, is_leaving: bool) -> Problem:
        message = "{name} cannot have {subject}, because {holder} has it"
        message += " until the end of the update." if is_leaving else "."
        name, holder = str(self.resource.address), self.holder_name
        hint = self._way_out() if is_leaving else f"Use another {self.need.asset}, or take it from {holder}."
        return codes.CLOUD_ERROR(
            message, name=name, subject=self.subject, holder=holder, at=self.need.at, hint=hint
        )

    def _way_out(self) -> str:
        holder, asset = self.holder, self.need.asset
        if any(link.is_retained for link in holder.lineage):
            steps = f"The policy Retain keeps {self.holder_name}, so free the {asset} on the cloud yourself."
        elif self.is_replaced:
            steps = f"Take {holder.address} out in one update, and put it back in the next."
        else:
            steps = f"Take {holder.address} out in one update, and add {self.resource.address} in the next."
        if self.is_replaced:
            return f"{steps} Or undo the change that replaces it."
        if holder.resource_type is self.resource.resource_type:
            return f"{steps} If it has only been renamed or moved, leave it as {holder.address}."
        return f"{steps} Or use another {asset}."


class Holdings:
    """What the resources of a root stack have, at one moment."""

    def __init__(self, resources: Iterable[ResourceState]) -> None:
        self._holders: dict[tuple[Asset, str], list[tuple[ResourceState, Holding]]] = {}
        self._by_id: dict[str, ResourceState] = {}
        for state in resources:
            if state.physical_id and isinstance(state.resource_type, HolderType):
                if not state.resource_type.is_link:
                    self._by_id[state.physical_id] = state
                for holding in state.resource_type.holdings(state):
                    self._holders.setdefault((holding.asset, holding.value), []).append((state, holding))

    def __bool__(self) -> bool:
        return bool(self._holders)

    def obstacles(self, resource: ResourceState, needs: Iterable[Need], cloud: Cloud) -> Iterator[Obstacle]:
        """The cloud is asked only about values that match. What it cannot confirm is left out."""
        for need in needs:
            with suppress(CloudError):
                matching = self._holders.get((need.asset, need.value), ())
                holders = [holder for holder, holding in matching if need.collides(cloud, holding)]
                if holders and resource not in holders:
                    named = self._by_id.get(need.value)
                    subject = f"the {need.asset} {named.address if named else need.value}"
                    yield Obstacle(resource, need, holders[0], subject)


def needs_of(state: ResourceState) -> list[Need]:
    resource_type = state.resource_type
    return (
        list(resource_type.needs(state))
        if isinstance(resource_type, HolderType) and not state.external
        else []
    )


def foresee(validation: Validation, before: Holdings, cloud: Callable[[], Cloud]) -> None:
    """Add to a valid update's validation. `before` is read off the state that the validation used up."""
    if not (before and validation.node):
        return
    plans = {node.state: prepared for node, prepared in validation.prepared.items()}
    existing = set(validation.root.walk())
    for node in filter(validation.is_certain, validation.changing()):
        needs = needs_of(node.state)
        for obstacle in before.obstacles(node.state, needs, cloud()) if needs else ():
            if obstacle.holder in existing and (problem := _outcome(obstacle, plans, validation)):
                validation.foretell(problem, node.state)


def _outcome(
    obstacle: Obstacle, plans: dict[ResourceState, Prepared], validation: Validation
) -> Problem | None:
    """None where it depends on the order of the work, or on values that only the run will learn."""
    holder, need = obstacle.holder, obstacle.need
    if not holder.is_retired:
        plan = plans.get(holder)
        if plan is None or not plan.node.is_reached:
            return None
        asks_again = any((other.asset, other.value) == (need.asset, need.value) for other in needs_of(holder))
        is_kept = plan.change.action is ChangeAction.KEEP or asks_again
        return obstacle.problem(is_leaving=False) if is_kept else None
    successors = (link.successor for link in holder.lineage if link in link.stack.retired)
    if not all(validation.is_certain(plans[heir].node) for heir in successors if heir in plans):
        return None
    if obstacle.can_pass:
        return obstacle.handover() if need.asset is Asset.ADDRESS else None
    may_go_early = any(node.state in holder.lineage for node in validation.rolling)
    return None if may_go_early and not obstacle.is_replaced else obstacle.problem(is_leaving=True)


def is_spoken_of(need: Need, refusal: Problem) -> bool:
    """Whether a refusal is about this need. Octavia does not say which address is taken."""
    words = refusal.message
    return need.value in words or need.is_refused_in(words)


def explained(refusal: Problem, obstacle: Obstacle, *, is_leaving: bool) -> Problem:
    """The cause comes first, and then the cloud's own words."""
    cause = obstacle.problem(is_leaving=is_leaving)
    template, arguments = f"{cause.template} {refusal.template}", {**refusal.arguments, **cause.arguments}
    return replace(cause, template=template, arguments=arguments)
