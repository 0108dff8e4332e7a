"""Compares a checkout's environments with the merged one that Heat keeps."""

from collections.abc import Iterable, Mapping

from orchweb.heat.inspection.reading import Json, entries
from orchweb.heat.inspection.sources.deployed import SETTINGS
from orchweb.heat.inspection.sources.differences import (
    ABSENT,
    CheckoutDifference,
    as_problems,
    find_differences,
)
from orchweb.hot import codes
from orchweb.hot.bundle import join
from orchweb.hot.diagnostics.source import Document, SourceRef
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.environment.reader import RULES, read_environments
from orchweb.hot.environment.registry import RegistryEntry, is_template_name
from orchweb.hot.problems import Problem
from orchweb.hot.values import MASK, Value


class Environments:
    """`declared` has the type of each parameter of the checkout's templates."""

    def __init__(self, documents: Iterable[Document], declared: Mapping[str, str | None]) -> None:
        self._declared = declared
        merged, _ = read_environments(documents, (), declared.get)
        layer = merged.registry.user
        registry = {name: (_target(entry), entry.source) for name, entry in layer.entries.items()}
        self._sections: dict[str, dict[str, tuple[Value, SourceRef | None]]] = {
            section: {name: (setting.value, setting.source) for name, setting in settings.items()}
            for section, settings in zip(SETTINGS, (merged.parameters, merged.defaults), strict=True)
        }
        self._sections["resource_registry"] = {**registry, "resources": (_plain(layer.resources), None)}

    def compare(self, deployed: Json) -> tuple[list[Problem], bool]:
        """The differences, and whether ours can stand in for Heat's all the same.

        Heat keeps the values of `--parameter` with the environment's, so those alone may differ.
        """
        registry = deployed["resource_registry"]
        scoped = _plain(entries(registry.get("resources")))
        theirs = deployed | {"resource_registry": registry | {"resources": scoped}}
        by_file: dict[str, list[tuple[SourceRef, CheckoutDifference]]] = {}
        lacking, can_stand_in = [], True
        for section, settings in self._sections.items():
            for name in settings | theirs[section]:
                (ours, source), value = settings.get(name, (ABSENT, None)), theirs[section].get(name, ABSENT)
                if self._is_no_difference(section, name, ours, value):
                    continue
                can_stand_in &= section == "parameters" and value is not ABSENT
                if source:
                    by_file.setdefault(source.file, []).append(
                        (source, CheckoutDifference(source.path, ours, value))
                    )
                else:
                    lacking.append(f"{section}.{name}")
        problems = [problem for found in by_file.values() for problem in as_problems(found)]
        if lacking:
            message = "The stack was deployed with settings that the checkout's environments lack: {name}."
            hint = "Name each environment that it was deployed with. A type may also be the operator's."
            problems.append(codes.CHECKOUT_DIFFERS(message, name=listed(lacking), hint=hint))
        return problems, can_stand_in

    def overriding(self, deployed: Mapping[str, Value]) -> dict[str, Value]:
        """The deployed parameters that must have been given by `--parameter`."""
        known = {name: (MASK, value) for name, (value, _) in self._sections["parameters"].items()}
        return {name: value for name, value in deployed.items() if value not in known.get(name, (MASK,))}

    def _is_no_difference(self, section: str, name: str, ours: Value, deployed: Value) -> bool:
        if section in SETTINGS:
            is_dropped = deployed is ABSENT and (ours is None or name not in self._declared)
            if is_dropped or (section == "parameters" and ours is ABSENT):
                return True
            if ours is not ABSENT and deployed == MASK:
                return True
        return name == "base_url" or not any(find_differences(ours, deployed))


def _target(entry: RegistryEntry) -> str:
    return join(entry.source.file, entry.target) if is_template_name(entry.target) else entry.target


def _plain(scoped: Value) -> Value:
    """The `resources` section of a registry, in one spelling."""
    if isinstance(scoped, RegistryEntry):
        return _target(scoped)
    if not isinstance(scoped, dict):
        return list(scoped) if isinstance(scoped, tuple) else scoped
    rules = {key: [rule] for key, rule in scoped.items() if key in RULES and isinstance(rule, str)}
    return {key: _plain(item) for key, item in scoped.items()} | rules
