"""The resource registry: which built-in type or template a type's name stands for."""

from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any, Self

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value

TEMPLATE_ENDINGS = (".yaml", ".template")
STOCK_ALIASES = {
    "OS::Quantum": "OS::Neutron",
    "OS::Metering::Alarm": "OS::Aodh::Alarm",
    "OS::Ceilometer::": "OS::Aodh::",
}
"""Old prefixes that Heat's stock global environment still understands."""
MAX_CHAIN = 100


def is_template_name(name: str) -> bool:
    return name.endswith(TEMPLATE_ENDINGS)


def with_base(target: str, base: Value) -> str:
    """Apply a registry's `base_url` to a relative reference."""
    if not isinstance(base, str) or "::" in target or "://" in target or target.startswith("/"):
        return target
    return f"{base.rstrip('/')}/{target}"


class RegistryEntry(Struct, frozen=True):
    name: str
    target: str
    source: SourceRef

    def apply(self, type_name: str) -> str:
        if self.name.endswith("*") and self.target.endswith("*"):
            return self.target[:-1] + type_name[len(self.name) - 1 :]
        return self.target

    def covers(self, type_name: str) -> bool:
        """Whether this wildcard matches. One that points at a template never does."""
        matches = type_name.startswith(self.name[:-1]) and type_name != self.target
        return self.name.endswith("*") and matches and not is_template_name(self.target)


class Resolution(Struct, frozen=True):
    name: str
    """A built-in type, a reference to a template, or else the name at which the search ran out."""
    found: bool
    via: tuple[RegistryEntry, ...] = ()


class Layer(Struct, frozen=True):
    """The entries of the user's environments, or those of the operator's."""

    entries: Mapping[str, RegistryEntry] = field(default_factory=dict)
    resources: Mapping[str, Any] = field(default_factory=dict)
    """The `resources:` section: for each name, its entries, hooks, and the same again for its children."""
    wildcards: tuple[RegistryEntry, ...] = ()

    @classmethod
    def of(cls, entries: Mapping[str, RegistryEntry], resources: Mapping[str, Any]) -> Self:
        return cls(entries, resources, tuple(entry for name, entry in entries.items() if name.endswith("*")))

    def candidates(self, type_name: str, resource: str) -> Iterator[RegistryEntry]:
        own = self.resources.get(resource)
        if isinstance(own, dict) and isinstance(entry := own.get(type_name), RegistryEntry):
            yield entry
        matching = [entry for entry in self.wildcards if entry.covers(type_name)]
        if type_name in self.entries and not type_name.endswith("*"):
            matching.append(self.entries[type_name])
        # Heat takes the first in sort order, so a wildcard usually beats an exact entry.
        yield from sorted(matching, key=lambda entry: entry.name)

    def rules(self, resource: str, rule_key: str) -> set[str]:
        """The `hooks` or `restricted_actions` whose pattern matches a resource's name."""
        return {
            rule
            for pattern, section in self.resources.items()
            if isinstance(section, dict) and fnmatchcase(resource, pattern)
            for rule in section.get(rule_key, ())
        }

    def below(self, resource: str, used: RegistryEntry | None) -> "Layer":
        entries = self.entries
        if used and entries.get(used.name) is used:
            entries = dict(entries)
            del entries[used.name]
        resources: dict[str, Any] = {}
        for pattern in (*self.resources, resource):
            section = self.resources.get(pattern)
            if isinstance(section, dict) and (pattern == resource or fnmatchcase(resource, pattern)):
                resources |= section
        return replace(self, entries=entries, resources=resources)


class Registry(Struct, frozen=True):
    user: Layer = field(default_factory=Layer)
    operator: Layer = field(default_factory=Layer)

    @property
    def names(self) -> list[str]:
        return [*self.user.entries, *self.operator.entries]

    def singles_out(self, resource: str) -> bool:
        """Whether `resolve` may answer otherwise for a resource of this name than for others."""
        return resource in self.user.resources or resource in self.operator.resources

    def resolve(self, type_name: str, resource: str, is_built_in: Callable[[str], bool]) -> Resolution:
        """Follow entries to a template or a built-in type. One that leads nowhere yields to the next."""
        dead_ends: dict[str, Resolution] = {}

        def follow(name: str, via: tuple[RegistryEntry, ...], seen: tuple[str, ...]) -> Resolution:
            if is_template_name(name):
                return Resolution(name, True, via)
            if name in seen or len(seen) > MAX_CHAIN:
                chain = " → ".join((*seen, name)[:8])
                message = "Registry entries go round in a circle: {chain}."
                raise ProblemError(codes.CYCLE(message, chain=chain, at=via[-1].source))
            if name in dead_ends:
                return dead_ends[name]
            first_dead_end = None
            for layer in (self.user, self.operator):
                for entry in layer.candidates(name, resource):
                    resolution = follow(entry.apply(name), (*via, entry), (*seen, name))
                    if resolution.found:
                        return resolution
                    first_dead_end = first_dead_end or resolution
            for spelling in (name, _modern(name)):
                if is_built_in(spelling):
                    return Resolution(spelling, True, via)
            return dead_ends.setdefault(name, first_dead_end or Resolution(name, False, via))

        if is_template_name(type_name):
            for entry in sorted(self.user.wildcards, key=lambda entry: entry.name):
                if entry.covers(type_name) and (chosen := follow(entry.apply(type_name), (entry,), ())).found:
                    return chosen
        return follow(type_name, (), ())

    def below(self, resource: str, used: RegistryEntry | None) -> "Registry":
        """The registry of a resource's child stack, less the entry that chose the child's template."""
        return Registry(self.user.below(resource, used), self.operator.below(resource, used))


def _modern(name: str) -> str:
    for old, new in STOCK_ALIASES.items():
        if name.startswith(old):
            return new + name.removeprefix(old)
    return name
