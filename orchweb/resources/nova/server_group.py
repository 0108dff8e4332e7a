from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud import compute_rules
from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.constraints import AllowedValues
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources import nova
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.cloud_types.versions import Feature, offers
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, given, integer, sure_refusals, text, texts
from orchweb.resources.resource import Resource

_POLICIES = ("anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity")
_FIRST_WITH_RULES = "2.64"


class ServerGroup(ObjectType):
    """Keeps servers together or apart. A server joins through `scheduler_hints`."""

    name = "OS::Nova::ServerGroup"
    family = Family.POLICY
    headlines = ("{policies.0}",)
    object_kind = nova.SERVER_GROUP
    quota = nova.SERVER_GROUPS
    properties = {
        "name": text(
            "How its name starts. A suffix always follows, by which it is found after a crash.", shown_as=None
        ),
        "policies": texts("Its one policy.", default=[_POLICIES[0]], constraints=[AllowedValues(_POLICIES)]),
        "rules": Field("map", "Limits for anti-affinity.", keys={"max_server_per_host": integer("", 1)}),
    }

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if isinstance(values["policies"], list) and len(values["policies"]) > 1:
            message = "Nova takes one policy, so only the first counts."
            yield codes.CONSTRAINT(message, at=("properties", "policies")).as_warning()
        if given(values["name"]):
            yield from sure_refusals(compute_rules.in_name(f"{values['name'][:240]}-"), "name")
        if _has_rules(values["rules"]) and _policy(values["policies"]) in _POLICIES[1:]:
            yield codes.CONSTRAINT("Only the policy anti-affinity takes rules.", at=("properties", "rules"))

    def features(self, resource: Resource) -> Iterator[Feature]:
        if _policy(resource["policies"]) in _POLICIES[2:]:
            yield Feature("A soft policy in policies", nova.SERVICE, "2.15", ("properties", "policies"))
        if _has_rules(resource["rules"]):
            yield Feature("The property rules", nova.SERVICE, _FIRST_WITH_RULES, ("properties", "rules"))

    def request(self, step: StepContext) -> dict[str, Any]:
        request = super().request(step) | {"name": _name(step)}
        policy = _policy(request.pop("policies"))
        if offers(step.cloud, nova.SERVICE, _FIRST_WITH_RULES):
            return request | {"policy": policy}
        return {"name": request["name"], "policies": [policy]}

    def expected(self, step: StepContext) -> dict[str, Value]:
        rules = {"rules": step["rules"]} if _has_rules(step["rules"]) else {}
        return {"policies": [_policy(step["policies"])], **rules}

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        return super().shown(step, found) | ({"policies": [found["policy"]]} if found.get("policy") else {})

    def find(self, step: StepContext) -> CloudObject | None:
        return next(iter(step.cloud.objects(self.object_kind, name=_name(step))), None)


def _policy(policies: Any) -> Any:
    return (policies or _POLICIES)[0] if isinstance(policies, list | None) else policies


def _has_rules(rules: Any) -> bool:
    return isinstance(rules, dict) and any(map(given, rules.values()))


def _name(step: StepContext) -> str:
    generated = step.resource.physical_name
    return f"{step['name'][:240]}-{generated.rpartition('-')[2]}" if step["name"] else generated
