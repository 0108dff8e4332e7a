"""Works out from files' outlines what a root reaches, and which environments go with it."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache, cached_property, partial
from itertools import islice
from typing import TypeVar

from msgspec import Struct, field

from orchweb.authoring.outlines import FileOutline
from orchweb.authoring.project_file import Root, Standing
from orchweb.engine.implementation import is_built_in
from orchweb.hot.diagnostics.spelling import Typos
from orchweb.hot.environment.registry import is_template_name

MAX_ALTERNATIVES = 12
"""A root that more environments fit is checked with none of them, since each costs a whole validation."""
OutlineOf = Callable[[str], FileOutline | None]
_Holder = TypeVar("_Holder")
_Name = TypeVar("_Name")


class Reach(Struct):
    files: set[str] = field(default_factory=set)
    """Templates, environments and what `get_file` names, whether they exist or not."""
    types: set[str] = field(default_factory=set)
    unmapped: set[str] = field(default_factory=set)
    """Those of the `types` that its environments do not speak of."""
    parameters: set[str] = field(default_factory=set)
    """Of all its templates."""


def reach_of(template: str, environments: Sequence[str], outline_of: OutlineOf) -> Reach:
    reach, pending = Reach(set(environments)), [template]
    registry: dict[str, frozenset[str]] = {}
    for environment in filter(None, map(outline_of, environments)):
        registry |= environment.registry
        pending += environment.types
    wildcards = {name[:-1]: targets for name, targets in registry.items() if name.endswith("*")}
    seen = {template}
    while pending:
        name = pending.pop()
        if name == template or is_template_name(name):
            reach.files.add(name)
            outline = outline_of(name) or FileOutline(is_template=True)
            reach.files |= outline.payloads
            reach.parameters |= outline.parameters
            following = {*outline.children, *outline.types, *filter(is_template_name, outline.payloads)}
        else:
            reach.types.add(name)
            following = {*registry.get(name, ()), *_by_wildcard(name, wildcards)}
            reach.unmapped.update(() if following else [name])
        pending += following - seen
        seen |= following
    return reach


def _by_wildcard(type_name: str, wildcards: Mapping[str, Collection[str]]) -> Iterator[str]:
    for prefix, targets in wildcards.items():
        for target in targets if type_name.startswith(prefix) else ():
            if not target.endswith("*"):
                yield target
            elif not target.startswith(prefix) and len(type_name) < 255:  # Entries may go round in a circle.
                yield target[:-1] + type_name.removeprefix(prefix)


class _Alike(Struct, eq=False):
    """Environments that differ in nothing which decides their roots."""

    names: list[str]


class Matchmaker:
    """Gives environments to the roots that no project file names."""

    def __init__(
        self, templates: Collection[str], environments: Iterable[str], outline_of: OutlineOf
    ) -> None:
        self._templates, self._outline_of = templates, outline_of
        self._environments = {name: outline for name in environments if (outline := outline_of(name))}
        self._mappers = _index((name, outline.registry) for name, outline in self._environments.items())
        self._wildcards = [name for name in self._mappers if name.endswith("*")]
        self._folders = _Folders([*templates, *self._environments])
        self._namesakes = _Namesakes(templates, self._environments)
        self._choices: dict[Hashable, str | None] = {}
        self.mappers_of = cache(self._mappers_of)
        self.defaults = {name for outline in self._environments.values() for name in outline.defaults}
        """The parameters that some environment gives a default."""

    def _mappers_of(self, type_name: str) -> Set[str]:
        """The environments that say what a type stands for."""
        names = (type_name, *(name for name in self._wildcards if type_name.startswith(name[:-1])))
        return {environment for name in names for environment in self._mappers.get(name, ())}

    def roots(self) -> list[Root]:
        """Each template with the environments that it needs, and again with each other of its own."""
        bases = {template: self._needed_by(template) for template in self._templates}
        reaches = {name: reach_of(name, base, self._outline_of) for name, base in bases.items()}
        meant = _index(self._owners(reaches))
        places = {name: place for place, name in enumerate(self._environments)}
        roots: list[Root] = []
        for template, base in bases.items():
            own = (name for alike in meant.get(template, ()) for name in alike.names if name not in base)
            others = sorted(islice(own, MAX_ALTERNATIVES + 1), key=places.__getitem__)
            choices = [self._with(base, other) for other in others if len(others) <= MAX_ALTERNATIVES]
            roots += (Root(template, tuple(names), standing=Standing.FOUND) for names in (base, *choices))
        return roots

    def _needed_by(self, template: str) -> list[str]:
        """While types are missing, take the closest environment that maps some. The largest goes first."""
        chosen: list[str] = []
        while environment := self._next_for(template, chosen):
            chosen.append(environment)
            chosen.sort(key=lambda name: -len(self._environments[name].registry))
        return chosen

    def _next_for(self, template: str, chosen: Sequence[str]) -> str | None:
        """Templates of one folder that lack the same types, and take the same values, share the answer."""
        unmapped = reach_of(template, chosen, self._outline_of).unmapped
        missing = frozenset(name for name in unmapped if self.mappers_of(name) and not is_built_in(name))
        outline, stems = self._outline_of(template), self._namesakes.stems_of(template)
        key = (posixpath.dirname(template), stems, missing, outline and outline.parameters, *chosen)
        if key not in self._choices:
            offers = self._folders.closest(
                template,
                [self._namesakes.environments[stem] for stem in stems],
                [*map(self.mappers_of, missing)],
                lambda environment: environment not in chosen and self._fits(environment, template),
            )
            ranks = {name: (offers[name], -name.count("/")) for name in offers}
            self._choices[key] = max(sorted(ranks), key=ranks.__getitem__, default=None)
        return self._choices[key]

    def _with(self, base: Sequence[str], other: str) -> list[str]:
        """An environment takes the place of each whose types it maps too."""
        mapped = self._environments[other].registry.keys()
        return [*(name for name in base if not self._environments[name].registry.keys() <= mapped), other]

    def _fits(self, environment: str, template: str) -> bool:
        return not self._environments[environment].parameters or template in self._takers[environment]

    @cached_property
    def _takers(self) -> dict[str, Set[str]]:
        """For each environment, the roots that its `parameters` could be meant for."""
        outlines = {template: self._outline_of(template) for template in self._templates}
        declared = _Declarations({name: outline.parameters for name, outline in outlines.items() if outline})
        return {name: declared.best_for(outline.parameters) for name, outline in self._environments.items()}

    def _owners(self, reaches: Mapping[str, Reach]) -> Iterator[tuple[_Alike, list[str]]]:
        """Environments, and the closest roots that use their types, or the one that takes their values."""
        declared = _Declarations({template: reach.parameters for template, reach in reaches.items()})
        users_of = _sets((template, reach.types) for template, reach in reaches.items())
        mapped = _index((type_name, self.mappers_of(type_name)) for type_name in users_of)

        def traits(name: str) -> tuple[object, ...]:
            outline, stems = self._environments[name], self._namesakes.stems_of(name)
            takes = (outline.parameters, None if outline.registry else outline.defaults)
            return posixpath.dirname(name), stems, takes, *mapped.get(name, ())

        for names in _index((name, [traits(name)]) for name in self._environments).values():
            outline = self._environments[name := names[0]]
            namesakes = [self._namesakes.templates[stem] for stem in self._namesakes.stems_of(name)]
            closest = partial(self._folders.closest, name, namesakes)
            takers = closest([users_of[used] for used in mapped.get(name, ())], partial(self._fits, name))
            if not takers and outline.parameters:
                takers = closest([self._takers[name]])
            elif not outline.registry:
                takers = closest([declared.best_for(outline.defaults)])
            ranks = {template: -template.count("/") for template in takers}
            best = max(ranks.values(), default=None)
            owners = [template for template, rank in ranks.items() if rank == best]
            yield _Alike(names), owners if outline.registry or len(owners) == 1 else []


class _Folders:
    """Keeps each root from being compared with the environments of all the other folders."""

    def __init__(self, files: Iterable[str]) -> None:
        self._below = _sets((file, _folders_of(file)) for file in files)

    def closest(
        self,
        file: str,
        namesakes: Sequence[Set[str]],
        groups: Sequence[Set[str]],
        fits: Callable[[str], bool] = bool,
    ) -> Counter[str]:
        """The members that fit and share the most folders with `file`, each with its number of groups.

        If some of those are among its `namesakes`, the others are left out.
        """
        for folder in _folders_of(file):
            near = self._below[folder]
            for among in ({name for named in namesakes for name in near & named}, near):
                if found := Counter(name for group in groups for name in among & group if fits(name)):
                    return found
        return Counter()


class _Namesakes:
    """An environment is named after each template whose stem is part of its own name."""

    def __init__(self, templates: Iterable[str], environments: Iterable[str]) -> None:
        stems = {name: [posixpath.basename(name).rpartition(".")[0]] for name in templates}
        self.templates = _sets(stems.items())
        lengths = set(map(len, self.templates))
        self._stems = {
            name: frozenset(filter(self.templates.__contains__, _parts(posixpath.basename(name), lengths)))
            for name in environments
        }
        self.environments = _sets(self._stems.items())
        self._stems |= {name: frozenset(self.environments.keys() & own) for name, own in stems.items()}

    def stems_of(self, file: str) -> frozenset[str]:
        """Those by which a template or an environment has namesakes."""
        return self._stems[file]


def _parts(text: str, lengths: Iterable[int]) -> list[str]:
    return [text[start : start + length] for length in lengths for start in range(len(text) - length + 1)]


def _folders_of(file: str) -> list[str]:
    """The innermost first, and the top, which is "", last."""
    return [file[:end] for end in range(len(file), 0, -1) if file[end - 1] == "/"] + [""]


class _Declarations:
    def __init__(self, parameters: Mapping[str, Collection[str]]) -> None:
        self._parameters, self._declarers = parameters, _index(parameters.items())
        self._typos = Typos(self._declarers)
        self.best_for = cache(self._best_for)

    def _best_for(self, names: frozenset[str]) -> Set[str]:
        """The roots that declare the most of `names`, and at least half. A typo counts as its name."""
        spelt = (name if name in self._declarers else self._typos.meant(name) for name in names)
        meant = sorted(filter(None, spelt), key=lambda name: len(self._declarers[name]))
        counts: dict[str, int] = {}
        most = 0
        for seen, name in enumerate(meant):
            if most > len(meant) - seen:  # A root that declares none of the rarer names cannot catch up.
                break
            for root in self._declarers[name]:
                if root not in counts:
                    counts[root] = sum(map(self._parameters[root].__contains__, meant))
                    most = max(most, counts[root])
        return {root for root, count in counts.items() if count == most and 2 * count >= len(names)}


def _index(holders: Iterable[tuple[_Holder, Iterable[_Name]]]) -> dict[_Name, list[_Holder]]:
    """For each name, those that hold it."""
    index: dict[_Name, list[_Holder]] = {}
    for holder, names in holders:
        for name in names:
            index.setdefault(name, []).append(holder)
    return index


def _sets(holders: Iterable[tuple[str, Iterable[str]]]) -> dict[str, set[str]]:
    return {name: set(files) for name, files in _index(holders).items()}
