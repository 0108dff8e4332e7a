"""The files and settings that a stack was deployed with, as far as Heat shows them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading, entries, text
from orchweb.heat.inspection.sources import file_names
from orchweb.hot.bundle import OPERATOR, Bundle
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.limits import Limits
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
        self.files = {key: self.files[key] for key in self.files if key not in self.environment_files}

    def _parsed(self, key: str) -> dict[str, Value]:
        document = self._bundle.parsed(key)
        return entries(document and document.data)

    def template_at(self, key: str) -> dict[str, Value]:
        """Empty for a script, or any other file that is not a template."""
        may_be_template = is_template_name(key) or "heat_template_version" in self.files[key]
        data = self._parsed(key) if may_be_template else {}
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
        changed = file_names.renamed(data := self.template_at(key), rename)
        return self.files[key] if changed == data else json.dumps(changed)

    def blueprint(self, names: Mapping[str, str]) -> Blueprint:
        def rename(key: str) -> str:
            return names.get(key, key)

        files = {rename(key): self.text_of(key, rename) for key in self.files}
        root, environment = free_name(ROOT, files), free_name(ENVIRONMENT, files)
        files[root] = json.dumps(file_names.renamed(self.template, rename))
        files[environment] = json.dumps(file_names.renamed(self.environment, rename))
        return Blueprint(files, root, [environment], relative=False)


def with_operator_templates(blueprint: Blueprint, reading: Reading) -> Blueprint:
    """Heat does not tell what its operator calls these templates, so each is named after its type."""
    if not reading.provided:
        return blueprint
    provided = {text(type_name): template for type_name, template in reading.provided.items()}
    names = {type_name: re.sub(r"[^\w-]+", "-", type_name) + ".yaml" for type_name in provided}
    files = {OPERATOR + names[type_name]: json.dumps(template) for type_name, template in provided.items()}
    files[environment := free_name(OPERATOR + ENVIRONMENT, files)] = json.dumps({"resource_registry": names})
    return replace(blueprint, files={**blueprint.files, **files}, operator_environments=[environment])


def _as_text(content: Any) -> str:
    return text(content) if isinstance(content, str) else json.dumps(content)
