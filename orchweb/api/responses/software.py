"""Software configs and deployments. `show` is given each stored value that may hold a secret."""

from collections.abc import Callable
from datetime import datetime
from typing import NotRequired, TypedDict
from uuid import UUID

from orchweb.api.masking import Masker
from orchweb.hot.values import Secret, Value
from orchweb.stacks.models import SoftwareConfig, SoftwareDeployment


class ConfigSummary(TypedDict):
    id: UUID
    name: str
    group: str
    creation_time: datetime


class ConfigDetail(ConfigSummary):
    config: Value
    inputs: Value
    outputs: Value
    options: Value


class DeploymentDetail(TypedDict):
    id: UUID
    server_id: str
    config_id: UUID
    action: str
    status: str
    status_reason: str
    input_values: Value
    output_values: Value
    creation_time: datetime
    updated_time: NotRequired[datetime]


def config_summary(config: SoftwareConfig, show: Callable[[Value], Value]) -> ConfigSummary:
    name, group = (show(text) if isinstance(text, Secret) else text for text in (config.name, config.group))
    return {"id": config.pk, "name": name, "group": group, "creation_time": config.created_at}


def config_detail(config: SoftwareConfig, show: Callable[[Value], Value]) -> ConfigDetail:
    return {
        **config_summary(config, show),
        "config": show(config.config),
        "inputs": show(config.inputs),
        "outputs": show(config.outputs),
        "options": show(config.options),
    }


def deployment_detail(deployment: SoftwareDeployment, masker: Masker) -> DeploymentDetail:
    detail: DeploymentDetail = {
        "id": deployment.pk,
        "server_id": masker.value(deployment.server_id),
        "config_id": deployment.config_id,
        "action": deployment.action,
        "status": deployment.status,
        "status_reason": deployment.status_reason,
        "input_values": masker.software(deployment.input_values),
        "output_values": masker.software(deployment.output_values),
        "creation_time": deployment.created_at,
    }
    if deployment.updated_at:
        detail["updated_time"] = deployment.updated_at
    return detail
