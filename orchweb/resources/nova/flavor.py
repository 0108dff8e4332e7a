from collections.abc import Mapping
from typing import Any

from orchweb.cloud.protocol import CloudAction, CloudObject
from orchweb.hot.values import Value
from orchweb.resources import nova
from orchweb.resources.cloud_types.offerings import PROJECTS, SPECS, Audience, OfferingType, Specs
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.cloud_types.versions import Feature
from orchweb.resources.families import Family
from orchweb.resources.fields import flag, integer, number, text
from orchweb.resources.resource import Claim, Resource

_PUBLIC, _EPHEMERAL = "os-flavor-access:is_public", "OS-FLV-EXT-DATA:ephemeral"
_SIZES = {"vcpus": "vcpus", "ram": "ram", "disk": "disk", "swap": "swap", "ephemeral": _EPHEMERAL}
"""What a server's copy of its flavor calls each size, and what the flavor does."""


def use_of(flavor_id: Value) -> Claim:
    """What each server with a flavor claims. A flavor that is made anew under that id displaces them."""
    return "use of flavor", str(flavor_id)


def is_copy_of(copy: Mapping[str, Any], flavor: CloudObject) -> bool:
    """A flavor that was replaced can have the name and the id of the old one."""
    sizes = ((copy[key], flavor.get(theirs)) for key, theirs in _SIZES.items() if key in copy)
    return copy["original_name"] == flavor["name"] and all((had or 0) == (has or 0) for had, has in sizes)


class Flavor(OfferingType):
    """A size of server. A new size replaces it, which resizes the servers that refer to it."""

    name = "OS::Nova::Flavor"
    family = Family.POLICY
    headlines = ("{vcpus} vCPU · {ram} MiB",)
    object_kind = nova.FLAVOR
    unique = ("name",)
    specs = Specs("extra_specs", CloudAction.SET_FLAVOR_SPECS, CloudAction.UNSET_FLAVOR_SPEC)
    audience = Audience(
        "tenants", nova.FLAVOR_ACCESS, CloudAction.GRANT_FLAVOR, CloudAction.REVOKE_FLAVOR, "tenant"
    )
    properties = {
        "name": text("Its name. By default, one is made from the stack's and the resource's."),
        "flavorid": text("Its id. By default, Nova picks one.", sent_as="id"),
        "ram": integer("Memory, in MB.", required=True),
        "vcpus": integer("How many cores.", required=True),
        "disk": integer("The root disk, in GB. With 0, it is as large as the image.", default=0),
        "swap": integer("Swap space, in MB.", default=0),
        "ephemeral": integer("A second disk, in GB.", default=0, sent_as=_EPHEMERAL),
        "rxtx_factor": number("Its share of the network's bandwidth.", default=1.0),
        "is_public": flag(
            "Whether all may use it. If not, and with no tenants, only the stack's project may.",
            default=True,
            sent_as=_PUBLIC,
        ),
        "extra_specs": SPECS,
        "tenants": PROJECTS,
    }
    attributes = {"is_public": "Whether every project may use it.", "extra_specs": "Its extra specs."}
    clues = {
        "with name": "name",
        "with id": "flavorid",
        "attribute id": "flavorid",
        "extra spec": "extra_specs",
        **{f"attribute {key}": name for name, key in _SIZES.items()},
    }

    def features(self, resource: Resource) -> list[Feature]:
        """Only since then does a flavor show its extra specs, and a little earlier it got a description."""
        return [Feature("Making a flavor", nova.SERVICE, "2.61", ("type",))]

    def claims_for(self, values: Mapping[str, Any]) -> list[Claim]:
        return [(self.object_kind, key, str(values[key])) for key in ("name", "flavorid") if values[key]]

    def projects(self, step: StepContext) -> set[str]:
        return super().projects(step) or {step.cloud.project_id}

    def request(self, step: StepContext) -> dict[str, Any]:
        request = super().request(step)
        if request.get("id") == "auto":
            del request["id"]
        return request

    def expected(self, step: StepContext) -> dict[str, Value]:
        expected = super().expected(step)
        return {name: value for name, value in expected.items() if (name, value) != ("flavorid", "auto")}

    def is_own(self, step: StepContext, found: CloudObject) -> bool:
        """With a `flavorid`, its successor has the same id."""
        wanted = self.request(step) | {"name": step["name"] or found["name"]}
        fixed = ("name", _PUBLIC, "rxtx_factor", *_SIZES.values())
        return all((found[key] or 0) == wanted[key] for key in fixed if key in found and key in wanted)

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        if step["flavorid"] and (step.recall("remade") or not step.resource.served):
            holders, use = step.context.holders, use_of(step.id)
            users = [*holders.heirs(step.resource, use), *holders.rivals(step.resource, use)]
            step.resource.displaces += [] if step.recall("inherited") else users
        return super().complete(step, found)

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        return {"is_public": found.get(_PUBLIC, True), "extra_specs": found.get("extra_specs") or {}}
