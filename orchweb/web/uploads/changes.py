"""Adds, places and removes attached files. Whatever is done is said, and can be undone."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from orchweb.hot.diagnostics.spelling import listed
from orchweb.web.uploads.attachments import Attachments, FilesChange, Unplaced
from orchweb.web.uploads.paths import is_within
from orchweb.web.uploads.placement import Item, PlaceFinder, items_in
from orchweb.web.uploads.selection import Entry, overflow

EVERYTHING = "/"
MAX_CHANGES = 20
_MAX_SAID = 6
_MAX_ROUNDS = 6
"""A file that is moved takes its references along, which may then call for others."""


class _Edit:
    """One change, while it is being made."""

    def __init__(self, before: Attachments) -> None:
        self._before = before
        self.entries, self.questions = dict(before.entries), list(before.questions)
        self.root, self.environments = before.root, list(before.chosen_environments)
        self.said: list[str] = []
        self.fresh: set[str] = set()
        """The paths that it has added."""
        self._written: set[str] = set()

    def put(self, item: Item, place: str) -> None:
        placed = item.at(place)
        if overwritten := item.overwrites(place, self.entries):
            self.said.append(f"Replaced {listed(overwritten, 4)}.")
        elif placed.items() <= self.entries.items():
            self.said.append(f"{place} is unchanged.")
        elif isinstance(reason := placed.get(place), str):
            self.said.append(f"Left out {place}, because it {reason}.")
        else:
            self.said.append(f"Added {place}." if place == item.name else f"Added {item.name} as {place}.")
        self._write(placed)

    def _write(self, placed: dict[str, Entry]) -> None:
        self.fresh |= placed.keys() - self.entries.keys()
        self._written |= placed.keys()
        self.entries |= placed

    def _move(self, item: Item, place: str) -> None:
        def moved(path: str) -> str:
            return place + path.removeprefix(item.name) if path in item.entries else path

        self.root, self.environments = moved(self.root), list(map(moved, self.environments))
        self.take_out(item.entries)
        self._write(item.at(place))
        self.said.append(f"Moved {item.name} to {place}, where it fits with the other files.")

    def take_out(self, paths: Iterable[str]) -> None:
        for path in paths:
            del self.entries[path]

    def settle(self, staying: Collection[str] = ()) -> None:
        """Look again at what lies at the top, since the order of uploads must not decide what is built."""
        for _ in range(_MAX_ROUNDS):
            items = [item for item in items_in(self.entries) if item.name not in staying]
            finder, said, questions = (
                PlaceFinder(dict(self.entries), items),
                len(self.said),
                len(self.questions),
            )
            for item in items:
                if not finder.is_used_at_top(item) and self._has_others_in_view(item):
                    self._settle(item, finder.places_for(item, is_attached=True))
            if (said, questions) == (len(self.said), len(self.questions)):
                return

    def _has_others_in_view(self, item: Item) -> bool:
        """Whether anything else has been added or replaced."""
        return not self._written <= item.entries.keys()

    def _settle(self, item: Item, places: list[str]) -> None:
        def is_news(place: str) -> bool:
            taken = item.at(place).keys() & self.entries.keys()
            return place != item.name and (not taken or bool(taken & self.fresh))

        if not any(map(is_news, places)):
            return
        if item.is_folder:  # Something may just have been moved into it.
            item = Item(
                item.name, {path: self.entries[path] for path in self.entries if is_within(path, item.name)}
            )
        if len(places) == 1 and not item.overwrites(places[0], self.entries):
            self._move(item, places[0])
        else:
            self.take_out(item.entries)
            self.questions.append(Unplaced(item, places))

    def done(self) -> Attachments:
        before = self._before
        if excess := overflow(self.entries):
            self.entries |= excess
            self.said.append(f"There is no room for {listed(excess, 4)}.")
        changed = {
            path: before.entries.get(path)
            for path in before.entries.keys() | self.entries.keys()
            if before.entries.get(path) != self.entries.get(path)
        }
        said = " ".join(self.said[:_MAX_SAID]) + (" And more." if self.said[_MAX_SAID:] else "")
        if not changed and self.questions == before.questions:
            return replace(before, remark=said)
        said = said or f"Received {listed(question.item.name for question in self.questions)}."
        change = FilesChange(said, changed, before.questions, before.root, before.chosen_environments)

        def is_gone(path: str) -> bool:
            return path in changed and not isinstance(self.entries.get(path), bytes)

        return replace(
            before,
            entries=self.entries,
            root="" if is_gone(self.root) else self.root,
            chosen_environments=[path for path in self.environments if not is_gone(path)],
            questions=self.questions,
            history=[*before.history, change][-MAX_CHANGES:],
            remark="",
        )


def add(attached: Attachments, items: Collection[Item], siblings: Collection[str] = ()) -> Attachments:
    """`siblings` name the items that are known to lie in one folder, as when they are dropped together.

    A loose file replaces its only namesake. Undoing that leads to the question that was not asked.
    """
    edit, finder, replacements = (
        _Edit(attached),
        PlaceFinder(attached.entries, items),
        list[Unplaced](),
    )
    for item in items:
        places = finder.places_for(item) or [item.name]
        overwritten = item.overwrites(places[0], edit.entries)
        is_contested = edit.fresh.intersection(overwritten) or any(
            places == taken.places for taken in replacements
        )
        if len(places) > 1 or is_contested or (overwritten and item.is_folder):
            edit.questions.append(Unplaced(item, places))
        elif overwritten:
            replacements.append(Unplaced(item, places))
        else:
            edit.put(item, places[0])
    if replacements:
        unasked, earlier = list(edit.questions), edit
        edit.questions += replacements
        edit = _Edit(edit.done())
        edit.questions, edit.fresh = unasked, earlier.fresh
        for replacement in replacements:
            edit.put(replacement.item, replacement.places[0])
        edit.said += earlier.said
    edit.settle(siblings)
    return edit.done()


def answer(attached: Attachments, number: int, place: str) -> Attachments:
    """Put the item of a question in one of its places, or discard it if `place` is empty."""
    edit = _Edit(attached)
    question = edit.questions.pop(number)
    if not place:
        edit.said.append(f"Discarded the {question.item.name} that had no place.")
    elif place in [choice.place for choice in attached.choices(question)]:
        edit.put(question.item, place)
        edit.settle()
    else:
        raise ValueError(place)
    return edit.done()


def remove(attached: Attachments, places: Collection[str]) -> Attachments:
    edit = _Edit(attached)
    for place in places:
        if paths := [path for path in edit.entries if place == EVERYTHING or is_within(path, place)]:
            edit.take_out(paths)
            edit.said.append("Removed all the files." if place == EVERYTHING else f"Removed {place}.")
    return edit.done()


def undo(attached: Attachments) -> Attachments:
    """A file that comes back is the root or an environment again, if it was."""
    if not attached.history:
        return attached
    *history, change = attached.history
    entries = {
        path: entry for path, entry in (attached.entries | change.entries).items() if entry is not None
    }
    environments = [path for path in attached.chosen_environments if path in entries]
    for position, path in enumerate(change.environments):
        if path in change.entries and path not in environments:
            environments.insert(position, path)
    root = attached.root if attached.root in entries else change.root
    return Attachments(
        entries | overflow(entries),
        root if root in entries else "",
        environments,
        change.questions,
        history,
        remark=f"Undone: {change.said}",
    )
