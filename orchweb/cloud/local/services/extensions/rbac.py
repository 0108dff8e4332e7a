"""RBAC policies. They are kept and checked, but no project of the local cloud ever sees another's objects."""

import re

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, Fields

_KINDS = {
    "network": kinds.NETWORK,
    "qos_policy": kinds.QOS_POLICY,
    "security_group": kinds.SECURITY_GROUP,
    "address_scope": kinds.ADDRESS_SCOPE,
    "subnetpool": kinds.SUBNET_POOL,
}
_TARGET = re.compile(r"\*|[0-9a-fA-F]{32}")
_FLAGS = {"access_as_shared": "shared", "access_as_external": "router:external"}


class RBACPolicies(Manager):
    kind = kinds.RBAC_POLICY

    def build(self, body: CloudObject) -> None:
        body.pop("name", None)
        if not _TARGET.fullmatch(body["target_tenant"].replace("-", "")):
            raise CloudError(f"'{body['target_tenant']}' is not a valid project ID, nor '*'.")
        shared = self.records.need(_KINDS[body["object_type"]], body["object_id"])
        if not self.records.stands_in(_KINDS[body["object_type"]], shared):
            self.records.require_own(_KINDS[body["object_type"]], shared["id"])
        others = self._beside(body)
        is_implied = body["target_tenant"] == "*" and shared.get(_FLAGS[body["action"]]) and not others
        if is_implied or any(other["target_tenant"] == body["target_tenant"] for other in others):
            raise ConflictError("An RBAC policy already exists with those values.")
        self._flag(body, [*others, body])

    def update(self, body: CloudObject, fields: Fields) -> None:
        self.release(body)
        self.build(changed := body | dict(fields))
        self.records.save(self.kind, changed)

    def release(self, body: CloudObject) -> None:
        if self._raises_flag(body):
            self._flag(body, self._beside(body), lower=True)

    def _beside(self, body: CloudObject) -> list[CloudObject]:
        alike = self.records.objects(self.kind, object_id=body["object_id"], action=body["action"])
        return [other for other in alike if other["id"] != body["id"]]

    def _raises_flag(self, body: CloudObject) -> bool:
        return body["action"] == "access_as_external" or body["target_tenant"] in ("*", self.records.project)

    def _flag(self, body: CloudObject, policies: list[CloudObject], lower: bool = False) -> None:
        """An object shows as shared to the projects that it is shared with, and as external to all."""
        kind, is_raised = _KINDS[body["object_type"]], any(map(self._raises_flag, policies))
        shared = self.records.get(kind, body["object_id"])
        if shared and (is_raised or lower) and not self.records.stands_in(kind, shared):
            self.records.save(kind, shared | {_FLAGS[body["action"]]: is_raised})
