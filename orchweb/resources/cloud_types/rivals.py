"""How a step deals with the other resources that claim the same thing on the cloud."""

from collections.abc import Sequence

from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.resource import Claim, Resource


def take(step: StepContext, *claims: Claim) -> list[Resource]:
    """Those that have these claims and are on their way out. If one is wanted again, it takes them back."""
    holders, resource = step.context.holders, step.resource
    rivals = list(dict.fromkeys(rival for claim in claims for rival in holders.rivals(resource, claim)))
    resource.displaces += rivals
    return rivals


def heirs(step: StepContext, claim: Claim) -> Sequence[Resource]:
    """Those that have the claim and stay."""
    return step.context.holders.heirs(step.resource, claim)
