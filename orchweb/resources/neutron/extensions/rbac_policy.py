from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudObject, Fields
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.resources import neutron
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.cloud_types.unlabelled import UnlabelledType
from orchweb.resources.families import Family
from orchweb.resources.fields import OWNER, choice, given, text
from orchweb.resources.neutron.base import ACCESS_FLAGS

_KINDS = {
    "network": neutron.NETWORK,
    "qos_policy": neutron.QOS_POLICY,
    "security_group": neutron.SECURITY_GROUP,
    "address_scope": neutron.ADDRESS_SCOPE,
    "subnetpool": neutron.SUBNET_POOL,
}


class RBACPolicy(UnlabelledType):
    """Lets another project use one of this project's objects."""

    name = "OS::Neutron::RBACPolicy"
    family = Family.POLICY
    object_kind = neutron.RBAC_POLICY
    create_shows_all = True
    unique = ("object_id", "action", "target_tenant")
    properties = {
        "object_type": choice("The kind of the object.", *_KINDS, required=True),
        "object_id": text("The name or id of the object.", required=True, names_by=("object_type", _KINDS)),
        "action": choice("How the project may use it.", *ACCESS_FLAGS, required=True),
        "target_tenant": text(
            "The id of the project. An administrator may give * for all.", required=True, updatable=True
        ),
        "tenant_id": OWNER,
    }
    clues = {"valid project ID": "target_tenant"}

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        is_other = given(values["object_type"]) and values["object_type"] != "network"
        if values["action"] == "access_as_external" and is_other:
            yield codes.CONSTRAINT("access_as_external is only for a network.", at=("properties", "action"))

    def privileged(self, values: Mapping[str, Any]) -> Path | None:
        return ("properties", "target_tenant") if values["target_tenant"] == "*" else None

    def candidates(self, step: StepContext, request: Fields) -> list[CloudObject]:
        return step.cloud.objects(self.object_kind, object_id=request["object_id"])
