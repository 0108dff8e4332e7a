"""Software configs and deployments, as the API and guests use them apart from a stack's own resources."""

from django.db import transaction
from django.utils import timezone

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.hot.values import Value
from orchweb.stacks import agent_metadata
from orchweb.stacks.models import SoftwareConfig, SoftwareDeployment
from orchweb.stacks.operations.errors import ForbiddenError, UnsupportedError
from orchweb.stacks.operations.guard import require_writer
from orchweb.stacks.operations.signals import nudge
from orchweb.stacks.storage import transitions


def _announce(deployment: SoftwareDeployment) -> None:
    """For a server that polls a temporary URL. A failure is logged, and the next change mends it."""
    project_id, server_id = deployment.project_id, deployment.server_id
    transaction.on_commit(lambda: agent_metadata.publish(project_id, server_id), robust=True)


def _authorise(actor: Membership, verb: str, record: SoftwareConfig | SoftwareDeployment) -> None:
    """Refuse a change, or else record it in the caller's transaction."""
    require_writer(actor)
    if record.project_id != actor.project_id:
        raise ForbiddenError("It belongs to another project.")
    audit.record(actor, audit.AuditAction.CHANGED_SOFTWARE, f"{verb} {record._meta.verbose_name} {record.pk}")


@transaction.atomic
def create_config(actor: Membership, **fields: Value) -> SoftwareConfig:
    config = SoftwareConfig(project_id=actor.project_id, **fields)
    _authorise(actor, "create", config)
    config.save()
    return config


@transaction.atomic
def delete_config(actor: Membership, config: SoftwareConfig) -> None:
    _authorise(actor, "delete", config)
    if config.deployments.exists():
        raise UnsupportedError(f"Software config with id {config.pk} can not be deleted as it is referenced.")
    config.delete()


@transaction.atomic
def create_deployment(actor: Membership, **fields: Value) -> SoftwareDeployment:
    defaults = {"action": "INIT", "status": "COMPLETE", "input_values": {}}
    deployment = SoftwareDeployment(project_id=actor.project_id, **defaults | fields)
    _authorise(actor, "create", deployment)
    deployment.save()
    _announce(deployment)
    return deployment


@transaction.atomic
def update_deployment(actor: Membership, deployment: SoftwareDeployment, **fields: Value) -> None:
    _authorise(actor, "update", deployment)
    if deployment.root and "status_reason" in fields:  # Resources and stacks will repeat it.
        fields["status_reason"] = transitions.lock(deployment.root).secrets.mask(fields["status_reason"])
    fields["updated_at"] = timezone.now()
    nudge(deployment)
    SoftwareDeployment.objects.filter(pk=deployment.pk).update(**fields)
    for name, value in fields.items():
        setattr(deployment, name, value)
    _announce(deployment)


@transaction.atomic
def delete_deployment(actor: Membership, deployment: SoftwareDeployment) -> None:
    _authorise(actor, "delete", deployment)
    nudge(deployment)
    deployment.delete()
    _announce(deployment)
    if deployment.resource_id:  # The config was derived for this alone, and nothing else would remove it.
        SoftwareConfig.objects.filter(pk=deployment.config_id, deployments=None).delete()
