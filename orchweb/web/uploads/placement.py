"""Where a folder or a loose file could belong. A browser tells its name, and never where it came from."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from django.conf import settings
from msgspec import Struct

from orchweb.hot.collect import collect, looks_like_template
from orchweb.web.uploads.paths import is_within, path_from, top_of
from orchweb.web.uploads.selection import Entry, sources_in, words_in

_SELF = "(itself)"
_TELLING_REFERENCES = 20
_DEEPEST = 32


class Item(Struct, frozen=True):
    """A loose file, or a folder, whose name ends in a slash. Each path starts with the name."""

    name: str
    entries: dict[str, Entry]

    @property
    def is_folder(self) -> bool:
        return self.name.endswith("/")

    def at(self, place: str) -> dict[str, Entry]:
        return {place + path.removeprefix(self.name): entry for path, entry in self.entries.items()}

    def overwrites(self, place: str, entries: Mapping[str, Entry]) -> list[str]:
        """The files whose content would be lost."""
        changed = (path for path, entry in self.at(place).items() if entries.get(path) != entry)
        return [path for path in changed if isinstance(entries.get(path), bytes)]


def items_in(entries: Mapping[str, Entry]) -> list[Item]:
    grouped: dict[str, dict[str, Entry]] = defaultdict(dict)
    for path, entry in entries.items():
        grouped[top_of(path)][path] = entry
    return [Item(name, members) for name, members in grouped.items()]


def references_in(text: str) -> list[str]:
    """The files that a template or an environment names, from its own folder."""
    asked: list[str] = []

    def read(name: str) -> bytes | None:
        if name == _SELF:
            return text.encode(errors="replace")
        asked.append(name)
        return None

    template, environments = (_SELF, []) if looks_like_template(text) else (None, [_SELF])
    collect(read, template, environments, settings.LIMITS)
    return asked


def folders_in(paths: Iterable[str]) -> set[str]:
    """At every depth, each with its slash."""
    return {place for path in paths for _, place in _steps(path)[:-1]}


def homes_of(text: str, paths: Collection[str], folders: Iterable[str]) -> list[str]:
    """The folders, or "" for the top, from which the most of a text's references lead to a file."""
    references = references_in(text)[:_TELLING_REFERENCES]
    scores = {
        folder: sum(path_from(folder, name) in paths for name in references) for folder in ("", *folders)
    }
    best = max(scores.values())
    return sorted(folder for folder, score in scores.items() if score == best) if best else []


def _steps(path: str) -> list[tuple[str, str]]:
    """The name and the place of each folder on the way to a file, and then of the file."""
    steps, place = [], ""
    *folders, file = path.split("/", _DEEPEST)
    for name in (*(f"{folder}/" for folder in folders), file):
        steps.append((name, place := place + name))
    return steps


class PlaceFinder:
    """What the attached `entries` say of where some `items` belong."""

    def __init__(self, entries: Mapping[str, Entry], items: Collection[Item]) -> None:
        self._entries, self._folders = entries, folders_in(entries)
        self._places: dict[str, set[str]] = defaultdict(set)
        for place in (*entries, *self._folders):
            self._places[place[place.rfind("/", 0, -1) + 1 :]].add(place)
        self._referred: dict[str, list[tuple[str, str]]] = defaultdict(list)
        """By a folder's or a file's name: a place that has it, and the path that is asked for through it."""
        for source, target in self._links(items):
            for name, place in _steps(target):
                if not is_within(source, name):
                    self._referred[name].append((place, target))

    def _links(self, items: Collection[Item]) -> Iterator[tuple[str, str]]:
        """Only a text that may name an item is parsed."""
        named: dict[str, set[str]] = defaultdict(set)
        for item in items:
            named[max(words_in(item.name), key=len, default="")].add(item.name)
        for source, text in sources_in(self._entries).items():
            if any(named[word] - {top_of(source)} for word in named.keys() & {"", *words_in(text)}):
                yield from ((source, path_from(source, name)) for name in references_in(text))

    def is_used_at_top(self, item: Item) -> bool:
        return any(target in item.entries for _, target in self._referred[item.name])

    def places_for(self, item: Item, *, is_attached: bool = False) -> list[str]:
        """Where it would be a newer version of what is there, or a file that a template lacks."""
        wanted = {
            place
            for place, target in self._referred[item.name]
            if target not in self._entries and item.name + target.removeprefix(place) in item.entries
        }
        alike = self._places[item.name] - ({item.name} if is_attached else set())
        namesakes = {place for place in alike if item.at(place).keys() & self._entries.keys()}
        if wanted or item.is_folder:
            return sorted(wanted | namesakes)
        return sorted(namesakes | self._by_its_references(item, namesakes))

    def _by_its_references(self, item: Item, namesakes: set[str]) -> set[str]:
        for text in sources_in(item.entries).values():
            homes = [home + item.name for home in homes_of(text, self._entries, self._folders)]
            if not namesakes.intersection(homes):
                return {item.name} if item.name in homes else set(homes)
        return set()


def beside(root: str, text: str, paths: Collection[str]) -> str:
    """The folder, with its slash, for a pasted text: the root's, unless its references say otherwise."""
    usual = posixpath.join(posixpath.dirname(root), "")
    homes = homes_of(text, paths, folders_in(paths)) if paths else []
    return usual if usual in homes or not homes else homes[0]
