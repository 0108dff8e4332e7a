"""The files and settings that a stack was deployed with, as far as Heat shows them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading, entries, text
from orchweb.heat.inspection.sources import file_names
from orchweb.hot.bundle import OPERATOR, Bundle
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.limits import Limits
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import MASK, Value
from orchweb.hot.versions import WALLABY

ROOT = "template.yaml"
"""Heat is not told what the root template is called."""
ENVIRONMENT = "environment.yaml"
SETTINGS = ("parameters", "parameter_defaults")
_SECTIONS = {
    *SETTINGS,
    "resource_registry",
    "parameter_merge_strategies",
    "event_sinks",
    "encrypted_param_names",
}


def free_name(name: str, taken: Mapping[str, object]) -> str:
    return free_name(f"_{name}", taken) if name in taken else name


class Deployed:
    def __init__(self, reading: Reading, limits: Limits) -> None:
        self.template: Value = reading.template or {"heat_template_version": WALLABY}
        self.environment = {name: entries(reading.environment.get(name)) for name in SETTINGS}
        registry = entries(reading.environment.get("resource_registry")).items()
        # Heat itself adds an entry from each template that is used as a type to that same template.
        self.environment["resource_registry"] = {name: target for name, target in registry if name != target}
        self.files = {text(key): _as_text(content) for key, content in reading.files.items()}
        self._bundle = Bundle(self.files, limits, relative=False)
        used = set(file_names.references([self.template, self.environment]))
        used.update(name for key in self.files for name in file_names.references(self.template_at(key)))
        sent = {key: self._parsed(key) for key in self.files.keys() - used}
        self.environment_files = {
            key: data for key, data in sent.items() if data and data.keys() <= _SECTIONS
        }
        """Heat has merged these. They show the hidden values that it masks there, so they are not kept."""
        self.files = {
            key: content for key, content in self.files.items() if key not in self.environment_files
        }

    def _parsed(self, key: str) -> dict[str, Value]:
        with suppress(ProblemError):
            return entries(self._bundle.document(key)[0].data)
        return {}

    def template_at(self, key: str) -> dict[str, Value]:
        """Empty for a script, or any other file that is not a template."""
        data = (
            self._parsed(key) if is_template_name(key) or "heat_template_version" in self.files[key] else {}
        )
        return data if "heat_template_version" in data else {}

    @property
    def masked(self) -> dict[str, list[str]]:
        """The names whose values Heat hides, in each section of settings."""
        return {
            section: [name for name, value in self.environment[section].items() if value == MASK]
            for section in SETTINGS
        }

    def text_of(self, key: str, rename: file_names.Rename) -> str:
        """A file that a client sent as it was written stays so, unless a name in it has to change."""
        data = self.template_at(key)
        return (
            self.files[key] if (changed := file_names.renamed(data, rename)) == data else json.dumps(changed)
        )

    def blueprint(self, names: Mapping[str, str]) -> Blueprint:
        def rename(key: str) -> str:
            return names.get(key, key)

        files = {rename(key): self.text_of(key, rename) for key in self.files}
        files[root := free_name(ROOT, files)] = json.dumps(file_names.renamed(self.template, rename))
        files[environment := free_name(ENVIRONMENT, files)] = json.dumps(
            file_names.renamed(self.environment, rename)
        )
        return Blueprint(files, root, [environment], relative=False)


def with_operator_templates(blueprint: Blueprint, reading: Reading) -> Blueprint:
    """Heat does not tell what its operator calls these templates, so each is named after its type."""
    if not reading.provided:
        return blueprint
    names = {text(kind): re.sub(r"[^\w-]+", "-", text(kind)) + ".yaml" for kind in reading.provided}
    files = {OPERATOR + names[text(kind)]: json.dumps(one) for kind, one in reading.provided.items()}
    files[environment := free_name(OPERATOR + ENVIRONMENT, files)] = json.dumps({"resource_registry": names})
    return replace(blueprint, files={**blueprint.files, **files}, operator_environments=[environment])


def _as_text(content: Any) -> str:
    return text(content) if isinstance(content, str) else json.dumps(content)
