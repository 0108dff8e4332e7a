"""Lays a user's files over a stack's settings, as `openstack stack update --existing` does."""

import json
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.inspection.sources import file_names
from orchweb.heat.inspection.sources.checkout import Checkout
from orchweb.heat.inspection.sources.deployed import ENVIRONMENT, Deployed, free_name, with_operator_templates
from orchweb.heat.inspection.tree import RebuiltTree, masked_defaults
from orchweb.hot.bundle import Bundle
from orchweb.hot.environment.reader import Environment, read_environments
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import MASK, Value


def own_settings(blueprint: Blueprint, bundle: Bundle) -> Environment:
    """A blueprint's environments, merged. Validation reports one that cannot be read."""
    documents = filter(None, map(bundle.parsed, blueprint.environments))
    return read_environments(documents, (), bundle.declared_types.get)[0]


def over_existing(checkout: Checkout, reading: Reading, deployed: Deployed, before: RebuiltTree) -> Blueprint:
    """Whatever the checkout does not set stays as it is deployed, and is unknown if Heat masks it."""
    wanted, defaults = checkout.plan, {}
    with suppress(ProblemError):
        declared = checkout.bundle.template(wanted.template).parameters
        defaults = {name: parameter.default for name, parameter in declared.items()}
    own, heats = own_settings(wanted, checkout.bundle), deployed.environment
    unset = defaults.keys() - own.parameters.keys() - wanted.parameters.keys()

    def stays(name: str) -> bool:
        if name in heats["parameters"] or name in own.defaults:
            return name in heats["parameters"]
        earlier = before.node.template.parameters.get(name)
        return name in heats["parameter_defaults"] or bool(earlier and earlier.default == defaults[name])

    inherited = {
        "parameters": _told(heats["parameters"], unset),
        "parameter_defaults": _told(
            heats["parameter_defaults"], heats["parameter_defaults"].keys() - own.defaults.keys()
        ),
        "resource_registry": heats["resource_registry"],
    }
    untold = {
        name: value
        for name, value in before.tree.blueprint.parameters.items()
        if name in unset and stays(name)
    }
    files = _mapped_files(checkout, deployed) | dict(wanted.files)
    environment = free_name(f"deployed-{ENVIRONMENT}", files)
    files[environment] = json.dumps(file_names.renamed(inherited, partial(checkout.written_in, environment)))
    blueprint = replace(
        wanted,
        files=files,
        environments=[environment, *wanted.environments],
        parameters={**untold, **wanted.parameters},
        untold_defaults=masked_defaults(reading),
    )
    return with_operator_templates(blueprint, reading)


def _told(settings: dict[str, Value], names: Collection[str]) -> dict[str, Value]:
    return {name: value for name, value in settings.items() if name in names and value != MASK}


def _mapped_files(checkout: Checkout, deployed: Deployed) -> dict[str, str]:
    """The deployed files to which the deployed registry leads."""
    files, keys = {}, file_names.references({"resource_registry": deployed.environment["resource_registry"]})
    while keys:
        if (key := keys.pop()) in deployed.files and (name := checkout.names.get(key, key)) not in files:
            files[name] = deployed.text_of(key, partial(checkout.written_in, name))
            keys += file_names.references(deployed.template_at(key))
    return files
