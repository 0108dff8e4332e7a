"""The files that a form has, and what may be asked of them."""

from functools import cached_property
from posixpath import basename

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.collect import SUFFIXES, as_text, looks_like_environment, looks_like_template
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.web.uploads.paths import free_place, path_from, top_of
from orchweb.web.uploads.placement import Item
from orchweb.web.uploads.selection import Entry, Mentions


class Unplaced(Struct, frozen=True):
    """An item that waits to be told in which of several `places` it belongs."""

    item: Item
    places: list[str]


class Choice(Struct, frozen=True):
    """One answer to a question."""

    place: str
    overwrites: list[str]
    is_new: bool


class FilesChange(Struct, frozen=True):
    """What was last done to the files, and how things stood before it."""

    said: str
    entries: dict[str, Entry | None]
    """Only those that it changed. None stands for a path that was not there."""
    questions: list[Unplaced]
    root: str
    environments: list[str]


class Attachments(Struct, frozen=True, dict=True):
    entries: dict[str, Entry] = field(default_factory=dict)
    root: str = ""
    """The template that the user chose, if they did."""
    chosen_environments: list[str] = field(default_factory=list)
    questions: list[Unplaced] = field(default_factory=list)
    history: list[FilesChange] = field(default_factory=list)
    """The latest comes last."""
    problems: list[str] = field(default_factory=list)
    """Why something that this request brought was refused."""
    remark: str = ""
    """What this request did, if that is not the history's last change."""

    @cached_property
    def files(self) -> dict[str, bytes]:
        return {path: entry for path, entry in sorted(self.entries.items()) if isinstance(entry, bytes)}

    @cached_property
    def left_out(self) -> dict[str, str]:
        return {path: entry for path, entry in sorted(self.entries.items()) if isinstance(entry, str)}

    @property
    def sizes(self) -> list[tuple[str, int]]:
        return [(path, len(content)) for path, content in self.files.items()]

    @property
    def removable_folders(self) -> list[str]:
        """Those at the top, unless one holds everything."""
        tops = set(map(top_of, self.files))
        return sorted(top for top in tops if top.endswith("/") and len(tops) > 1)

    @property
    def is_settled(self) -> bool:
        """Whether a form may act on the files: none was just refused, and none waits for its place."""
        return not (self.problems or self.questions)

    def find(self, name: str) -> str:
        """The path of a file that may be named without the folder that it came in."""
        if name in self.files:
            return name
        fitting = [path for path in self.files if path.partition("/")[2] == name]
        return fitting[0] if name and len(fitting) == 1 else name

    def choices(self, question: Unplaced) -> list[Choice]:
        """Its places, and one that overwrites nothing if it has none such at the top."""
        item, places = question.item, list(question.places)
        if item.name not in places or item.overwrites(item.name, self.entries):
            places.append(free_place(item.name, set(map(top_of, self.entries))))
        return [
            Choice(
                place, item.overwrites(place, self.entries), not item.at(place).keys() & self.entries.keys()
            )
            for place in dict.fromkeys(places)
        ]

    @property
    def asked(self) -> list[tuple[Item, list[Choice]]]:
        return [(question.item, self.choices(question)) for question in self.questions]

    def with_reason(self, diagnostic: Diagnostic, root: str) -> Diagnostic:
        """Say so if a file is missing only because it was left out."""
        path = path_from(root, str(diagnostic.arguments.get("name")))
        if (
            diagnostic.code not in (codes.MISSING_FILE.name, codes.PARTIAL_TRACE.name)
            or path not in self.left_out
        ):
            return diagnostic
        return replace(diagnostic, hint=f"{path} was left out, because it {self.left_out[path]}.")

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {path: as_text(content) for path, content in self.files.items() if path.endswith(SUFFIXES)}

    @cached_property
    def templates(self) -> list[str]:
        return [path for path, text in self._texts.items() if looks_like_template(text)]

    @cached_property
    def environments(self) -> list[str]:
        return [path for path, text in self._texts.items() if looks_like_environment(text)]

    @property
    def possible_roots(self) -> list[str]:
        """A broken template may not look like one, and still deserves its diagnostic."""
        others = self._texts.keys() - set(self.environments)
        return sorted(others, key=lambda path: (path.count("/"), path)) or list(self.files)

    @cached_property
    def likely_root(self) -> str | None:
        """Each folder, and the loose files together, may hold a root. It is plain if just one does."""
        candidates = self.possible_roots
        if len(candidates) > 1:
            mentions = Mentions(self._texts.values())
            mains = [path for path in candidates if path.count("/") <= 1 and basename(path) == "main.yaml"]
            homes = {path.removesuffix("main.yaml") for path in mains}
            candidates = mains + [
                path
                for path in self.templates
                if path not in mentions and (top_of(path) if "/" in path else "") not in homes
            ]
        return candidates[0] if len(candidates) == 1 else None

    @property
    def root_choices(self) -> list[tuple[str, str]]:
        automatic = f"Automatic: {self.likely_root}" if self.likely_root else "Choose one"
        return [("", automatic), *((path, path) for path in self.possible_roots)]
