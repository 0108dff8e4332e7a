"""How a step deals with the other resources that claim the same thing on the cloud."""

from collections.abc import Sequence

from orchweb.resources.cloud_types.work import StepContext
from orchweb.resources.resource import Claim, Resource


def take(work: StepContext, *claims: Claim) -> list[Resource]:
    """Those that have these claims and are on their way out. If one is wanted again, it takes them back."""
    holders, resource = work.context.holders, work.resource
    rivals = list(dict.fromkeys(rival for claim in claims for rival in holders.rivals(resource, claim)))
    resource.displaces += rivals
    return rivals


def heirs(work: StepContext, claim: Claim) -> Sequence[Resource]:
    """Those that have the claim and stay."""
    return work.context.holders.heirs(work.resource, claim)
