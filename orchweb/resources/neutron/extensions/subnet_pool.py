from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.constraints import Length
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources import neutron
from orchweb.resources.cloud_types.step import StepContext, values_of
from orchweb.resources.drift import Drift
from orchweb.resources.families import Family
from orchweb.resources.fields import NAME, OWNER, flag, integer, name_of, text, texts
from orchweb.resources.neutron.base import TAGS, NeutronType
from orchweb.resources.resource import CHECKPOINT, PlanContext, Resource

_LENGTHS = ("min_prefixlen", "default_prefixlen", "max_prefixlen")


def _covers(prefixes: Iterable[str], others: Iterable[str]) -> bool:
    import netaddr  # slow to import, and a validation without an update never needs it

    return bool(netaddr.IPSet(filter(None, prefixes)) >= netaddr.IPSet(filter(None, others)))


class SubnetPool(NeutronType):
    """Ranges of addresses, from which subnets take theirs."""

    name = "OS::Neutron::SubnetPool"
    family = Family.SUBNET
    headlines = ("{prefixes.0}",)
    object_kind = neutron.SUBNET_POOL
    properties = {
        "name": NAME,
        "prefixes": texts(
            "Its ranges. They can only grow.",
            items=text("", "net_cidr"),
            constraints=[Length(1, None)],
            required=True,
            updatable=True,
        ),
        "address_scope": name_of(neutron.ADDRESS_SCOPE, updatable=True, sent_as="address_scope_id"),
        "default_quota": integer(
            "How many addresses, or /64s, a project may take.", 0, updatable=True, reset=0
        ),
        "default_prefixlen": integer("The prefix length of a subnet that names none.", 0, updatable=True),
        "min_prefixlen": integer("The shortest prefix that a subnet may have.", 0, updatable=True),
        "max_prefixlen": integer("The longest prefix that a subnet may have.", 0, updatable=True),
        "is_default": flag("Whether it is the cloud's default pool.", default=False, updatable=True),
        "shared": flag("Whether every project may use it.", default=False),
        "tags": TAGS,
        "tenant_id": OWNER,
    }
    clues = {
        "default subnetpool": "is_default",
        "IPv4 and IPv6": "prefixes",
        "address scope": "address_scope",
    }

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        lengths = [name for name in _LENGTHS if isinstance(values[name], int) and values[name]]
        for lower, upper in [pair for pair in combinations(lengths, 2) if values[pair[0]] > values[pair[1]]][
            :1
        ]:
            message = "{lower} cannot be greater than {name}."
            yield codes.CONSTRAINT(message, lower=lower, name=upper, at=("properties", upper))

    def privileged(self, values: Mapping[str, Any]) -> Path | None:
        return next((("properties", name) for name in ("shared", "is_default") if values[name]), None)

    def plan(self, resource: Resource, context: PlanContext) -> Iterator[Problem]:
        yield from super().plan(resource, context)
        if resource.previous is None:
            return
        new, old = values_of(resource)["prefixes"], values_of(resource, resource.previous)["prefixes"]
        has = reveal(resource.data.get("prefixes", []))
        if is_known(new) and new != old and not _covers(new, has):
            problem = codes.CONSTRAINT("A subnet pool cannot lose addresses.", at=("properties", "prefixes"))
            # The files from before a failed update have to deploy again.
            is_as_before = context.undoing or new == reveal(resource.data.get(CHECKPOINT, {}).get("prefixes"))
            yield problem.as_warning() if is_as_before else problem

    def checkpoint(self, resource: Resource) -> dict[str, Value]:
        return {"prefixes": resource.properties["prefixes"]}

    def request(self, step: StepContext) -> dict[str, Any]:
        """Neutron refuses a member who so much as names these two."""
        request = super().request(step)
        return {key: value for key, value in request.items() if value or key not in ("shared", "is_default")}

    def changes(self, step: StepContext) -> dict[str, Any]:
        changes = super().changes(step) | {key: step[key] for key in step.pending if key == "is_default"}
        if "prefixes" in changes and not _covers(changes["prefixes"], has := self.read(step)["prefixes"]):
            changes["prefixes"] = list(dict.fromkeys([*has, *changes["prefixes"]]))
        return changes

    def compare(self, step: StepContext, found: CloudObject) -> Iterator[Drift]:
        """Neutron merges prefixes that adjoin, and takes none away."""
        drifts = list(super().compare(step, found))
        yield from (others := [drift for drift in drifts if drift.name != "prefixes"])
        wanted, has = step["prefixes"] or [], found.get("prefixes") or []
        if others != drifts and not ((can_grow := _covers(wanted, has)) and _covers(has, wanted)):
            yield Drift(("prefixes",), wanted, has, in_place=can_grow)

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        step.data |= step.marked({"prefixes": found.get("prefixes", [])})
        return {}
