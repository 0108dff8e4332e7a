"""Works out from files' outlines what a root reaches, and which environments go with it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache, cached_property, partial

from msgspec import Struct, field

from orchweb.authoring.outlines import FileOutline
from orchweb.authoring.project_file import Root, Standing
from orchweb.engine.implementation import is_built_in
from orchweb.hot.diagnostics.spelling import Typos, shared_start
from orchweb.hot.environment.registry import is_template_name

MAX_ALTERNATIVES = 12
"""A root that more environments fit is checked with none of them, since each costs a whole validation."""
OutlineOf = Callable[[str], FileOutline | None]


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
        roots: list[Root] = []
        for template, base in bases.items():
            others = [name for name in meant.get(template, ()) if name not in base]
            choices = [self._with(base, other) for other in others if len(others) <= MAX_ALTERNATIVES]
            roots += (Root(template, tuple(names), standing=Standing.FOUND) for names in (base, *choices))
        return roots

    def _needed_by(self, template: str) -> list[str]:
        """While types are missing, take the closest environment that maps some. The largest goes first."""
        chosen: list[str] = []
        while offers := self._folders.closest(
            template,
            [
                mappers
                for type_name in reach_of(template, chosen, self._outline_of).unmapped
                if (mappers := self.mappers_of(type_name)) and not is_built_in(type_name)
            ],
            lambda environment: environment not in chosen and self._fits(environment, template),
        ):
            ranks = {name: (_closeness(name, template), offers[name], -name.count("/")) for name in offers}
            chosen.append(max(sorted(ranks), key=ranks.__getitem__))
            chosen.sort(key=lambda name: -len(self._environments[name].registry))
        return chosen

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

    def _owners(self, reaches: Mapping[str, Reach]) -> Iterator[tuple[str, list[str]]]:
        """Each environment, and the closest roots that use its types, or the one that takes its values."""
        declared = _Declarations({template: reach.parameters for template, reach in reaches.items()})
        users = _index((template, reach.types) for template, reach in reaches.items())
        users_of = {type_name: set(templates) for type_name, templates in users.items()}
        mapped = _index((type_name, self.mappers_of(type_name)) for type_name in users)
        for name, outline in self._environments.items():
            closest = partial(self._folders.closest, name)
            takers = closest([users_of[used] for used in mapped.get(name, ())], partial(self._fits, name))
            if not takers and outline.parameters:
                takers = closest([self._takers[name]])
            elif not outline.registry:
                takers = closest([declared.best_for(outline.defaults)])
            ranks = {template: (_closeness(name, template), -template.count("/")) for template in takers}
            best = max(ranks.values(), default=None)
            owners = [template for template, rank in ranks.items() if rank == best]
            yield name, owners if outline.registry or len(owners) == 1 else []


class _Folders:
    """Keeps each root from being compared with the environments of all the other folders."""

    def __init__(self, files: Iterable[str]) -> None:
        below = _index((file, _folders_of(file)) for file in files)
        self._below = {folder: set(names) for folder, names in below.items()}

    def closest(
        self, file: str, groups: Sequence[Set[str]], fits: Callable[[str], bool] = bool
    ) -> Counter[str]:
        """The members that fit and share the most folders with `file`, each with its number of groups."""
        for folder in _folders_of(file):
            near = self._below[folder]
            if found := Counter(name for group in groups for name in near & group if fits(name)):
                return found
        return Counter()


def _folders_of(file: str) -> list[str]:
    """The innermost first, and the top, which is "", last."""
    return [file[:end] for end in range(len(file), 0, -1) if file[end - 1] == "/"] + [""]


class _Declarations:
    def __init__(self, parameters: Mapping[str, Collection[str]]) -> None:
        self._declarers = _index(parameters.items())
        self._typos = Typos(self._declarers)
        self.best_for = cache(self._best_for)

    def _best_for(self, names: frozenset[str]) -> Set[str]:
        """The roots that declare the most of `names`, and at least half. A typo counts as its name."""
        meant = (name if name in self._declarers else self._typos.meant(name) for name in names)
        counts = Counter(root for name in meant for root in self._declarers.get(name or "", ()))
        most = max(counts.values(), default=0)
        return {root for root, count in counts.items() if count == most and 2 * count >= len(names)}


def _index(holders: Iterable[tuple[str, Iterable[str]]]) -> dict[str, list[str]]:
    """For each name, the files that hold it."""
    index: dict[str, list[str]] = {}
    for file, names in holders:
        for name in names:
            index.setdefault(name, []).append(file)
    return index


def _closeness(environment: str, template: str) -> tuple[int, bool]:
    """How many folders they share, and whether the one is named after the other."""
    (*ours, our_name), (*theirs, their_name) = environment.split("/"), template.split("/")
    return shared_start(ours, theirs), their_name.rpartition(".")[0] in our_name
