"""The files around the one that is being edited, and what their registries make of a type."""

import posixpath
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from orchweb.authoring.assist.syntax import Syntax
from orchweb.authoring.project_file import PROJECT_FILE, TEST_SUFFIXES
from orchweb.engine.implementation import is_built_in
from orchweb.hot.bundle import join
from orchweb.hot.collect import looks_like_environment, looks_like_template
from orchweb.hot.diagnostics.source import Document, SourceMap, SourceRef
from orchweb.hot.environment.reader import read_environments
from orchweb.hot.environment.registry import Registry, RegistryEntry, Resolution, is_template_name
from orchweb.hot.problems import ProblemError
from orchweb.resources.base import ResourceType
from orchweb.resources.catalogue import find_type


class FileKind(Enum):
    TEMPLATE = auto()
    ENVIRONMENT = auto()
    TEST = auto()
    PROJECT = auto()
    OTHER = auto()


@dataclass(frozen=True, eq=False)
class RootFiles:
    template: str
    environments: tuple[str, ...] = ()
    files: Collection[str] = frozenset()
    """All that these lead to, with themselves, but for the files of `get_file` that are no templates."""
    is_guessed: bool = False
    """Nobody has said that these environments go with the template."""


@dataclass(frozen=True)
class Provider:
    """What a type stands for. With neither a template nor a built-in type, that is unknown."""

    file: str | None = None
    built_in: ResourceType | None = None
    via: tuple[RegistryEntry, ...] = field(default=(), compare=False)


@dataclass
class Library:
    """Serves one question, and so reads each file once."""

    read: Callable[[str], str | None]
    roots: Sequence[RootFiles]
    names: Collection[str] = ()
    """Every file that may bear on a template."""
    templates: Collection[str] = ()
    environments: Collection[str] = ()
    """Those that no root has are loose, and any root may be deployed with one."""
    name_of: Callable[[str, str], str] = lambda reference, origin: join(origin, reference)
    files_near: Callable[[str], Iterable[str]] = lambda file: ()
    """Files of any kind that one may want from this one, such as scripts."""
    known: dict[str, Syntax] = field(default_factory=dict)
    """What earlier questions have parsed."""
    is_thorough: bool = False
    """A name means all that it could in any deployment, and not only what it does in the known ones."""

    def __post_init__(self) -> None:
        self._texts: dict[str, str | None] = {}
        self._syntaxes: dict[str, Syntax] = {}
        self._registries: dict[tuple[str, ...], Registry] = {}
        self._kinds: dict[str, FileKind] = {}
        self._served: dict[str, list[RootFiles]] = {}
        self._around: dict[str, list[str]] = {}
        self._entries: dict[str, list[RegistryEntry]] = {}
        self._providers: dict[tuple[str, str, str], list[Provider]] = {}

    def text(self, file: str) -> str | None:
        if file not in self._texts:
            self._texts[file] = self.read(file)
        return self._texts[file]

    def syntax(self, file: str) -> Syntax:
        if file not in self._syntaxes:
            text, known = self.text(file) or "", self.known.get(file)
            self._syntaxes[file] = self.known[file] = known if known and known.text == text else Syntax(text)
        return self._syntaxes[file]

    def suppose(self, file: str, text: str) -> None:
        self._texts[file], self._syntaxes[file] = text, Syntax(text)

    def thoroughly(self) -> "Library":
        environments = [name for name in self.names if self.kind(name) is FileKind.ENVIRONMENT]
        return replace(self, environments=environments, is_thorough=True)

    def kind(self, file: str) -> FileKind:
        if file not in self._kinds:
            self._kinds[file] = self._kind(file)
        return self._kinds[file]

    def _kind(self, file: str) -> FileKind:
        text = self.text(file) or ""
        if looks_like_template(text):
            return FileKind.TEMPLATE
        if file.endswith(TEST_SUFFIXES):
            return FileKind.TEST
        if posixpath.basename(file) == PROJECT_FILE:
            return FileKind.PROJECT
        if file in self.environments or looks_like_environment(text):
            return FileKind.ENVIRONMENT
        return FileKind.TEMPLATE if file in self.templates else FileKind.OTHER

    def roots_of(self, file: str) -> list[RootFiles]:
        return [root for root in self.roots if file in root.files]

    def roots_served_by(self, environment: str) -> list[RootFiles]:
        if environment not in self._served:
            using = [root for root in self.roots if environment in root.environments]
            named = [root for root in using if not root.is_guessed]
            is_settled = named or (using and not self.is_thorough)
            self._served[environment] = (
                named or using if is_settled else self._likely_roots(environment, using)
            )
        return self._served[environment]

    def _likely_roots(self, environment: str, guessed: Sequence[RootFiles]) -> list[RootFiles]:
        """Those that lie closest to an environment."""
        closeness = {root: _closeness(environment, root.template) for root in self.roots}
        rivals = guessed if self.is_thorough else self.roots
        least = max((closeness[root] for root in rivals), default=0)
        return [root for root in self.roots if root in guessed or closeness[root] >= least]

    def is_named(self, environment: str) -> bool:
        return any(environment in root.environments and not root.is_guessed for root in self.roots)

    @cached_property
    def _loose(self) -> list[str]:
        used = {name for root in self.roots for name in root.environments}
        return [name for name in self.environments if name not in used]

    @cached_property
    def adrift(self) -> set[str]:
        """The templates that a loose environment may put into any root."""
        mapped = {self.name_of(entry.target, name) for name in self._loose for entry in self.entries(name)}
        unreached = set(self.templates).difference(*(root.files for root in self.roots))
        return unreached | mapped.intersection(self.templates)

    def environments_around(self, file: str) -> list[str]:
        """Those of its roots, and then the others that it may be used with, closest first."""
        if file not in self._around:
            roots, others = self.roots_of(file), self._loose
            if self.is_thorough:
                fitting = (name for name in self.environments if set(roots) & set(self.roots_served_by(name)))
                others = [*others, *(self.environments if file in self.adrift else fitting)]
            own = (name for root in roots for name in reversed(root.environments))
            closest_first = sorted(others, key=lambda name: -_closeness(name, file))
            self._around[file] = list(dict.fromkeys([*own, *closest_first]))
        return self._around[file]

    def entries(self, environment: str) -> list[RegistryEntry]:
        """With those that are for one resource only."""
        if environment not in self._entries:
            has_any = "resource_registry" in (self.text(environment) or "")
            layer = self._registry((environment,) if has_any else ()).user
            self._entries[environment] = [*layer.entries.values(), *_scoped(layer.resources)]
        return self._entries[environment]

    def providers(self, type_name: str | None, resource: str, origin: str) -> list[Provider]:
        """What the type of a resource in the template `origin` stands for."""
        if not type_name:
            return [Provider()]
        if (key := (type_name, resource, origin)) not in self._providers:
            found = list(self._in_roots(type_name, resource, origin))
            if self.is_thorough or not found:
                possible = list(self._possible(type_name, origin))
                found += possible if self.is_thorough else possible[:1]
            self._providers[key] = list(dict.fromkeys(found)) or [Provider()]
        return self._providers[key]

    def _registry(self, environments: tuple[str, ...]) -> Registry:
        if environments not in self._registries:
            documents = [
                Document(name, self.syntax(name).data, lambda: SourceMap("")) for name in environments
            ]
            self._registries[environments] = read_environments(documents, (), lambda _: None)[0].registry
        return self._registries[environments]

    def _in_roots(self, type_name: str, resource: str, origin: str) -> Iterator[Provider]:
        for environments in dict.fromkeys(root.environments for root in self.roots_of(origin)) or [()]:
            registry = self._registry(environments)
            for entry in _scoped(registry.user.resources):
                if entry.source.path[3:-1] and entry.source.path[-2:] == (resource, type_name):
                    yield from self._provider(Resolution(entry.target, True, (entry,)), origin)
            with suppress(ProblemError):
                resolution = registry.resolve(type_name, resource, is_built_in)
                if resolution.via and Provider(origin) in self._provider(resolution, origin):
                    # A template that stands in for a type gets that type itself.
                    resolution = registry.below("", resolution.via[-1]).resolve(type_name, "", is_built_in)
                yield from self._provider(resolution, origin)

    def _possible(self, type_name: str, origin: str) -> Iterator[Provider]:
        """Whichever environments are used, and in whichever order."""
        entries = [entry for name in self.environments_around(origin) for entry in self.entries(name)]
        pending, used = [Resolution(type_name, True)], set[SourceRef]()
        for resolution in pending:
            yield from self._provider(resolution, origin)
            for entry in () if is_template_name(name := resolution.name) else entries:
                if (entry.name == name or entry.covers(name)) and entry.source not in used:
                    used.add(entry.source)
                    pending.append(Resolution(entry.apply(name), True, (*resolution.via, entry)))

    def _provider(self, resolution: Resolution, origin: str) -> list[Provider]:
        if not is_template_name(resolution.name):
            built_in = find_type(resolution.name)
            return [Provider(None, built_in, resolution.via)] if built_in else []
        file = self.name_of(resolution.name, resolution.via[-1].source.file if resolution.via else origin)
        return [] if self.text(file) is None else [Provider(file, None, resolution.via)]


def _scoped(section: Mapping[str, Any]) -> Iterable[RegistryEntry]:
    for value in section.values():
        if isinstance(value, RegistryEntry):
            yield value
        elif isinstance(value, dict):
            yield from _scoped(value)


def _closeness(file: str, other: str) -> int:
    """How many folders two files share."""
    return len(posixpath.commonprefix([name.split("/")[:-1] for name in (file, other)]))
