"""Lets an update send back the mask that it was shown for a hidden parameter, to keep that value."""

from collections.abc import Mapping
from contextlib import suppress

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.environment.reader import read_environments
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.echoes import is_mask
from orchweb.hot.values import MASK, Secret, Value


def with_kept_secrets(blueprint: Blueprint, current: Mapping[str, Value], limits: Limits) -> Blueprint:
    """`current` are the root's parameters. A mask that stands for none of them is left for validation."""
    secret = {name: value.value for name, value in current.items() if isinstance(value, Secret)}
    given = {name: value for name, value in blueprint.parameters.items() if value is not None}
    sent = _written(blueprint, limits) | given if secret else {}
    kept = {name: value for name, value in secret.items() if is_mask(sent.get(name))}
    return replace(blueprint, parameters={**blueprint.parameters, **kept}) if kept else blueprint


def _written(blueprint: Blueprint, limits: Limits) -> dict[str, Value]:
    """What the environments give to the root, if any of them has a mask in it."""
    texts = [(name, blueprint.files[name]) for name in blueprint.environments if name in blueprint.files]
    if any(MASK in text for _, text in texts):
        with suppress(ProblemError):
            documents = [load(name, text, limits)[0] for name, text in texts]
            merged, _ = read_environments(documents, (), lambda name: None)
            settings = (*merged.defaults.items(), *merged.parameters.items())
            return {name: setting.value for name, setting in settings if setting.value is not None}
    return {}
