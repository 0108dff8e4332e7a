"""Environments: reads each file, and merges them in order."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document, SourceRef
from orchweb.hot.diagnostics.spelling import nearest, suggest
from orchweb.hot.environment.binding import Setting
from orchweb.hot.environment.merge_strategies import Strategies
from orchweb.hot.environment.registry import Layer, Registry, RegistryEntry, with_base
from orchweb.hot.problems import Problem
from orchweb.hot.template.shapes import Reader, always
from orchweb.hot.values import Value

HOOKS = ("pre-create", "pre-update", "pre-delete", "post-create", "post-update", "post-delete")
RULES = {"hooks": HOOKS, "restricted_actions": ("update", "replace")}
_STRATEGIES = "parameter_merge_strategies"
_MAPS = ("parameters", "parameter_defaults", "resource_registry", _STRATEGIES)
_LISTS = ("encrypted_param_names", "event_sinks")
SECTIONS = (*_MAPS, *_LISTS)


class Environment(Struct, frozen=True):
    parameters: Mapping[str, Setting] = field(default_factory=dict)
    """Parameters reach the root template only."""
    defaults: Mapping[str, Setting] = field(default_factory=dict)
    registry: Registry = field(default_factory=Registry)
    lost: bool = False
    """Part of some file could not be read, so whatever seems to be missing may be there."""

    def below(self, resource: str, used: RegistryEntry | None) -> "Environment":
        return Environment({}, self.defaults, self.registry.below(resource, used))


def read_environments(
    user: Iterable[Document], operator: Iterable[Document], type_of: Callable[[str], str | None]
) -> tuple[Environment, list[Problem]]:
    """Later files win. `type_of` gives the type that some template declares for a parameter."""
    reader = Reader()
    theirs, ours = _Merger(reader, type_of), _Merger(reader, type_of)
    for merger, documents in ((theirs, operator), (ours, user)):
        for document in documents:
            merger.add(document)
    defaults = theirs.settings["parameter_defaults"] | ours.settings["parameter_defaults"]
    registry, lost = Registry(ours.layer, theirs.layer), ours.lost or theirs.lost
    return Environment(ours.settings["parameters"], defaults, registry, lost), reader.problems


class _Merger:
    def __init__(self, reader: Reader, type_of: Callable[[str], str | None]) -> None:
        self._reader, self._type_of = reader, type_of
        self.lost = False
        self._strategies = Strategies(reader, type_of)
        self.settings: dict[str, dict[str, Setting]] = {"parameters": {}, "parameter_defaults": {}}
        self._entries: dict[str, RegistryEntry] = {}
        self._resources: dict[str, Any] = {}

    @property
    def layer(self) -> Layer:
        return Layer.of(self._entries, self._resources)

    def add(self, document: Document) -> None:
        reader, top = self._reader, document.top
        data = {} if document.data is None else document.data
        if isinstance(data, dict) and "heat_template_version" in data:
            self.lost = True
            return reader.refuse("This is a template, not an environment.", at=top)
        given = reader.definition(data, top, always(*SECTIONS))
        self.lost |= given != data
        sections: dict[str, Value] = {name: {} for name in _MAPS}
        for name, section in given.items():
            shape, phrase = (dict, "a map") if name in _MAPS else (list, "a list")
            if isinstance(section, shape):
                sections[name] = section
            elif section or section is None:
                reader.wrong(top / name, phrase, section)
                self.lost |= section is not None
        if sections.get("event_sinks"):
            message = "orchweb ignores event_sinks, and sends no events to them."
            hint = "To hear how each operation ends, have an admin of the project add a webhook."
            reader.report(codes.IGNORED_SINKS(message, at=top / "event_sinks", hint=hint))
        self._strategies.start_file(sections[_STRATEGIES], top / _STRATEGIES)
        for name in self.settings:
            self._add_settings(name, sections[name], top / name)
        return self._add_registry(sections["resource_registry"], top / "resource_registry")

    def _add_settings(self, section: str, values: dict[str, Value], source: SourceRef) -> None:
        settings = self.settings[section]
        later, are_defaults = bool(settings), section == "parameter_defaults"
        for name, value in values.items():
            earlier = settings.get(name)
            if value is not None:
                dropped = later and not are_defaults and not earlier and self._type_of(name) is None
                setting = Setting(value, source / name, earlier, optional=dropped)
                settings[name] = replace(setting, value=self._strategies.merge(name, setting))
            elif not later and not are_defaults:
                settings[name] = Setting(None, source / name)  # A null sets nothing, but its name must exist.

    def _add_registry(self, registry: dict[str, Value], source: SourceRef) -> None:
        base = registry.get("base_url")
        for name, target in registry.items():
            if target is None or name == "base_url":
                continue
            if name == "resources":
                self._resources = self._scoped(self._reader.map(target, source / name), source / name, base)
            elif entry := self._entry(name, target, source / name, base):
                self._entries[name] = entry

    def _entry(self, name: str, target: Value, source: SourceRef, base: Value) -> RegistryEntry | None:
        if isinstance(target, str):
            return RegistryEntry(name, with_base(target, base), source)
        self._reader.wrong(source, "the name of a type or a template", target)
        if isinstance(target, dict):  # Heat takes it, and nothing comes of it.
            self._reader.problems[-1] = self._reader.problems[-1].as_warning()
        return None

    def _scoped(self, section: dict[str, Value], source: SourceRef, base: Value) -> dict[str, Any]:
        scoped: dict[str, Any] = {}
        for name, value in section.items():
            if name in RULES:
                scoped[name] = self._rules(name, value, source / name)
            elif isinstance(value, dict):
                scoped[name] = self._scoped(value, source / name, value.get("base_url", base))
            elif rule := _misspelt_rule(name, value):
                message, hint = "The key {name} has no effect.", f"Did you mean {rule}?"
                problem = codes.UNKNOWN_KEY(message, name=name, at=source / name, hint=hint)
                self._reader.report(problem.as_warning() if isinstance(value, str) else problem)
            elif value is not None and name != "base_url":
                scoped[name] = self._entry(name, value, source / name, base)
        return scoped

    def _rules(self, rule_key: str, value: Value, source: SourceRef) -> tuple[str, ...]:
        names = value if isinstance(value, list) else [] if value is None else [value]
        for name in names:
            if name not in RULES[rule_key]:
                hint = suggest(name, RULES[rule_key], "choices")
                self._reader.refuse(
                    "{kind} cannot be {value}.", kind=rule_key, value=name, at=source, hint=hint
                )
        return tuple(name for name in names if name in RULES[rule_key])


def _misspelt_rule(key: str, value: Value) -> str | None:
    rule, names = nearest(key, RULES), value if isinstance(value, list) else [value]
    return rule if rule and any(name in RULES[rule] for name in names) else None
