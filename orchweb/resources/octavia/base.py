"""What Octavia's objects have in common: a load balancer takes one change at a time."""

from dataclasses import replace

from orchweb.cloud.protocol import CloudError, CloudObject, ConflictError
from orchweb.resources import fields
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext

DESCRIPTION = fields.text("What it is for.", default="", updatable=True, reset="")
OWNER = replace(fields.OWNER, sent_as="project_id")
PROTOCOL = fields.choice(
    "What it speaks.", "TCP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROXY", "UDP", required=True
)


class OctaviaType(ObjectType):
    def is_busy(self, found: CloudObject) -> bool:
        return str(found["provisioning_status"]).startswith("PENDING_")

    def fault(self, found: CloudObject) -> str | None:
        return "Its provisioning status is ERROR." if found["provisioning_status"] == "ERROR" else None

    def is_going(self, found: CloudObject) -> bool:
        return bool(found["provisioning_status"] == "PENDING_DELETE")

    def is_busy_with(self, error: CloudError) -> bool:
        """Octavia also says 409 of a duplicate, which no wait would mend."""
        return isinstance(error, ConflictError) and ("immutable" in str(error) or "PENDING_" in str(error))

    def before_removal(self, step: StepContext, found: CloudObject) -> Step:
        return self.wait_until_ready(step) if self.is_busy(found) else None
