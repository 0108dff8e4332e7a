"""Changes to software configs and deployments that do not come from a stack's own resources."""

from django.db import transaction
from django.utils import timezone

from orchweb.accounts.models import Membership
from orchweb.hot.values import Value
from orchweb.stacks import transitions
from orchweb.stacks.models import SoftwareConfig, SoftwareDeployment
from orchweb.stacks.operations.errors import ForbiddenError, UnsupportedError
from orchweb.stacks.operations.guard import require_writer
from orchweb.stacks.operations.signals import nudge


def _require_owner(actor: Membership, record: SoftwareConfig | SoftwareDeployment) -> None:
    require_writer(actor)
    if record.project_id != actor.project_id:
        raise ForbiddenError("It belongs to another project.")


def create_config(actor: Membership, **fields: Value) -> SoftwareConfig:
    require_writer(actor)
    return SoftwareConfig.objects.create(project_id=actor.project_id, **fields)


@transaction.atomic
def delete_config(actor: Membership, config: SoftwareConfig) -> None:
    _require_owner(actor, config)
    if config.deployments.exists():
        raise UnsupportedError(f"Software config with id {config.pk} can not be deleted as it is referenced.")
    config.delete()


def create_deployment(actor: Membership, **fields: Value) -> SoftwareDeployment:
    require_writer(actor)
    defaults = {"action": "INIT", "status": "COMPLETE", "input_values": {}}
    return SoftwareDeployment.objects.create(project_id=actor.project_id, **defaults | fields)


@transaction.atomic
def update_deployment(actor: Membership, deployment: SoftwareDeployment, **fields: Value) -> None:
    _require_owner(actor, deployment)
    if deployment.root and "status_reason" in fields:  # It becomes the reason of a resource and a stack.
        fields["status_reason"] = transitions.lock(deployment.root).secrets.mask(fields["status_reason"])
    fields["updated_at"] = timezone.now()
    nudge(deployment)
    SoftwareDeployment.objects.filter(pk=deployment.pk).update(**fields)
    for name, value in fields.items():
        setattr(deployment, name, value)


@transaction.atomic
def delete_deployment(actor: Membership, deployment: SoftwareDeployment) -> None:
    _require_owner(actor, deployment)
    nudge(deployment)
    deployment.delete()
    if deployment.resource_id:  # Its config was derived for it alone, and nothing else would remove it.
        SoftwareConfig.objects.filter(pk=deployment.config_id, deployments=None).delete()
