"""What Octavia's objects have in common: a load balancer takes one change at a time."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError, ObjectKind
from orchweb.hot import codes
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value
from orchweb.resources import fields, octavia
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.families import Family
from orchweb.resources.resource import Context, Resource

DESCRIPTION = fields.text("What it is for.", default="", updatable=True, reset="")
OWNER = replace(fields.OWNER, sent_as="project_id")
PROTOCOL = fields.choice(
    "What it speaks.", "TCP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROXY", "UDP", required=True
)
_IMMUTABLE = re.compile(r"(Load Balancer|Pool|L7Policy) (\S+) is immutable")
_IN_ERROR = (
    "Octavia changes nothing that belongs to it until it is mended. The cloud's operator can do that with "
    "`openstack loadbalancer failover`. Or `openstack loadbalancer delete --cascade` removes the load "
    "balancer with all its parts, and the stack can then be deleted."
)
_OWNERS = {
    "loadbalancer": octavia.LOAD_BALANCER,
    "listener": octavia.LISTENER,
    "pool": octavia.POOL,
    "l7policy": octavia.L7_POLICY,
}
"""The properties by which a part leads to its load balancer."""


def _balancer_of(step: StepContext) -> CloudObject | None:
    name = next((name for name in _OWNERS if step.values.get(name)), None)
    found = step.cloud.get(_OWNERS[name], step[name]) if name else None
    if found and name == "l7policy":
        found = step.cloud.get(octavia.LISTENER, found["listener_id"])
    if found and name != "loadbalancer":
        found = step.cloud.get(octavia.LOAD_BALANCER, found["loadbalancers"][0]["id"])
    return found


def _require_mendable(step: StepContext, refusal: ConflictError) -> None:
    """Octavia calls an object immutable both while it is busy, which passes, and once it is in error."""
    if not (match := _IMMUTABLE.search(str(refusal))):
        return
    place = octavia.SERVICE, match[1].replace(" ", "").lower()
    for kind in ObjectKind.declared.values():
        found = (kind.route.service, kind.route.wrapper) == place and step.cloud.get(kind, match[2])
        if found and found["provisioning_status"] == "ERROR":
            message = "The {kind} {id} is in error, so the cloud refuses this change."
            raise ProblemError(codes.CLOUD_ERROR(message, kind=str(kind), id=match[2], hint=_IN_ERROR))


class OctaviaType(ObjectType):
    family = Family.BALANCER

    def is_busy(self, found: CloudObject) -> bool:
        return str(found["provisioning_status"]).startswith("PENDING_")

    def fault(self, found: CloudObject) -> str | None:
        return "Its provisioning status is ERROR." if found["provisioning_status"] == "ERROR" else None

    def is_going(self, found: CloudObject) -> bool:
        return bool(found["provisioning_status"] == "PENDING_DELETE")

    def is_busy_with(self, error: CloudError) -> bool:
        """Octavia also says 409 of a duplicate, which no wait would mend."""
        return isinstance(error, ConflictError) and ("immutable" in str(error) or "PENDING_" in str(error))

    def attempt(
        self,
        handler: Callable[[StepContext], Step],
        resource: Resource,
        context: Context,
        in_use: Sequence[float] = (),
    ) -> Step:
        def unless_in_error(step: StepContext) -> Step:
            try:
                return handler(step)
            except ConflictError as refusal:
                _require_mendable(step, refusal)
                raise

        return super().attempt(unless_in_error, resource, context, in_use)

    def handle_create(self, step: StepContext) -> Step:
        return super().handle_create(step) or self._wait_for_balancer(step)

    def handle_update(self, step: StepContext) -> Step:
        return super().handle_update(step) or self._wait_for_balancer(step)

    def handle_delete(self, step: StepContext) -> Step:
        return super().handle_delete(step) or (
            self._wait_for_balancer(step) if step.recall("deleted") else None
        )

    def _wait_for_balancer(self, step: StepContext) -> Step:
        """A part is ready a moment before its load balancer is, which refuses any change until then."""
        found = _balancer_of(step)
        return step.wait("its load balancer to be ready") if found and self.is_busy(found) else None

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """Octavia shows an object's owner as a list of one."""
        lists = {"loadbalancer_id": found.get("loadbalancers"), "pool_id": found.get("pools")}
        owners = {key: listed[0]["id"] for key, listed in lists.items() if listed}
        return super().shown(step, owners | found)

    def before_removal(self, step: StepContext, found: CloudObject) -> Step:
        return self.wait_until_ready(step) if self.is_busy(found) else None
