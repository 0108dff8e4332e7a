"""Deployments that no server will fetch, or that nothing on the server will run."""

from collections.abc import Iterator

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.diagnostics.spelling import Typos
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value
from orchweb.resources.holdings import numbered
from orchweb.resources.lints.networks import SERVER
from orchweb.resources.resource import Resource
from orchweb.resources.software import UNGROUPED
from orchweb.resources.survey import Findings, Survey

_DEPLOYMENTS = ("OS::Heat::SoftwareDeployment", "OS::Heat::StructuredDeployment")
_HOOKS = ("script", "ansible", "puppet", "salt", "chef", "cfn-init", "docker-compose", "docker-cmd", "hiera")
_TYPOS = Typos(_HOOKS)
_SHELLS = ("sh", "bash", "shell")


def review(survey: Survey) -> Findings:
    servers: dict[Resource, Resource] = {}
    configs: dict[Resource, Resource] = {}
    for deployment in survey.every(*_DEPLOYMENTS):
        server = survey.find(deployment.properties["server"])
        if server and server.stack_path != deployment.stack_path:  # In one stack, the type itself refuses it.
            servers.setdefault(server, deployment)
        if config := survey.find(deployment.properties["config"]):
            configs.setdefault(config, deployment)
    for server, deployment in servers.items():
        if survey.stands_with(server, "user_data_format", deployment):
            yield from ((server, problem) for problem in _never_polls(server, deployment))
    for config, deployment in configs.items():
        if not config.external and survey.stands_with(config, "group", deployment):
            yield from ((config, problem) for problem in _unhooked(config, deployment))


def _never_polls(server: Resource, deployment: Resource) -> Iterator[Problem]:
    if server.resource_type.name == SERVER and server["user_data_format"] in ("RAW", "HEAT_CFNTOOLS"):
        yield codes.NEVER_POLLS(
            "With the user_data_format {value}, the server never asks for its deployment {deployment}.",
            value=server.properties["user_data_format"],
            deployment=str(deployment.address),
            at=("properties", "user_data_format"),
            hint="Set user_data_format to SOFTWARE_CONFIG.",
        )


def _unhooked(config: Resource, deployment: Resource) -> Iterator[Problem]:
    """A StructuredConfig needs no hook, since os-apply-config reads its data."""
    kind, values = config.resource_type.name, config.properties
    about: dict[str, Value] = {"name": config.name, "deployment": deployment.name}
    if kind == "OS::Heat::SoftwareConfig" and config["group"] in (UNGROUPED, "") and config["config"]:
        message = "{name} has no group, so no hook runs it when {deployment} hands it to the server."
        hint = "Set group to script, or to the name of another hook that the image has."
        yield codes.NO_HOOK(message, at=("properties",), hint=hint, **about)
    elif kind in ("OS::Heat::CloudConfig", "OS::Heat::MultipartMime") and values.get("group") in (
        None,
        UNGROUPED,
    ):
        message = "{name} is for cloud-init, so no hook runs it when {deployment} hands it to the server."
        yield codes.NO_HOOK(message, hint="Give it to the server as its user_data.", **about)
    else:
        yield from _misnamed(values.get("group"), ("group",))
        for index, part in numbered(values.get("configs")):
            yield from _misnamed(part.get("tool"), ("configs", index, "tool"))


def _misnamed(hook: Value, path: Path) -> Iterator[Problem]:
    """An image may have hooks of its own, so only a name that is close to a usual one counts."""
    if (
        isinstance(hook, str)
        and hook not in _HOOKS
        and (meant := "script" if hook in _SHELLS else _TYPOS.meant(hook))
    ):
        message = "The {name} {value} is not one of Heat's hooks."
        yield codes.NO_HOOK(
            message, name=path[-1], value=hook, at=("properties", *path), hint=f"Did you mean {meant}?"
        )
