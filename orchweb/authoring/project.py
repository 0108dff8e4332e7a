"""A folder of templates: its roots, their environments, and which of them reach a file."""

import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from msgspec import Struct, field

from orchweb import config
from orchweb.authoring import git
from orchweb.authoring.disk import LocalFiles, name_of, path_of, real_path_of
from orchweb.authoring.listing import IgnoreRules, files_below
from orchweb.authoring.outlines import FileOutline, is_worth_parsing, outline_of
from orchweb.authoring.project_file import (
    PROJECT_FILE,
    TEST_SUFFIXES,
    ProjectFile,
    Root,
    Standing,
    nearest_project_file,
    read_project_file,
)
from orchweb.authoring.roots import Matchmaker, Reach, reach_of
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import with_operator_environments
from orchweb.hot.bundle import Bundle, ParsedFiles, is_remote
from orchweb.hot.collect import SUFFIXES, as_text, collect
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.values import Value

NOT_HEATS = (*TEST_SUFFIXES, ".j2.yaml", ".j2.yml")
"""Test files, and the Jinja sources that templates are made from."""


class ProjectInventory(Struct):
    """What a project holds, but for what git ignores and a project file excludes."""

    project_files: dict[str, ProjectFile]
    templates: list[str]
    environments: list[str]
    matchmaker: Matchmaker
    roots: list[Root]
    reaches: dict[tuple[str, tuple[str, ...]], Reach] = field(default_factory=dict)


class LocalProject:
    """Every name is relative to `folder`, so that roots share what has been parsed.

    It keeps what it has read. Whoever changes a file, on the disk or in its `unsaved` texts, calls `changed`.
    """

    def __init__(self, folder: Path, disk: LocalFiles) -> None:
        self.folder, self.disk, self.parsed = folder, disk, ParsedFiles()
        self.environments: tuple[str, ...] = ()
        """For every root: after those that a project file names, and in place of those that fit."""
        self.parameters: Mapping[str, Value] = {}
        """For every root that declares them."""
        self._listed: dict[str, None] | None = None
        self._inventory: ProjectInventory | None = None
        self._outlines: dict[str, FileOutline | None] = {}
        self._real_paths: dict[str, str] = {}
        self._aliases: dict[str, list[str]] = {}
        self._nearest: dict[str, ProjectFile] = {}

    @classmethod
    def around(cls, folder: Path, disk: LocalFiles) -> Self:
        """From the nearest project file at or above `folder`, or else the top of its git working tree."""
        top = git.top_of(folder)
        if top not in (None, folder) and git.is_ignored(folder):
            return cls(folder, disk)
        for above in (folder, *folder.parents):
            if above == top or disk.find(PROJECT_FILE, above) is not None:
                return cls(above, disk)
        return cls(folder, disk)

    def name(self, path: Path) -> str:
        return name_of(path, self.folder)

    def path(self, name: str) -> Path:
        return path_of(name, self.folder)

    def real_path(self, name: str) -> str:
        """The same for all the names that links give to one file."""
        if name not in self._real_paths:
            self._real_paths[name] = real_path_of(name, self.folder)
            self._aliases.setdefault(self._real_paths[name], []).append(name)
        return self._real_paths[name]

    def aliases(self, name: str) -> list[str]:
        """The names that a file is known by so far."""
        return list(self._aliases[self.real_path(name)])

    def read(self, name: str) -> bytes | None:
        return self.disk.find(name, self.folder)

    def document(self, name: str) -> Document | None:
        """None if there is no such file, or it cannot be parsed."""
        content = self.read(name)
        return None if content is None else self.bundle({name: as_text(content)}).parsed(name)

    def bundle(self, files: dict[str, str]) -> Bundle:
        return Bundle(files, self.disk.limits, shared=self.parsed)

    def changed(self, path: Path | None = None) -> None:
        """One file has another text, or any number may have come, gone or changed."""
        self.disk.forget(path)
        self._nearest.clear()
        if path is None:
            self._listed = self._inventory = None
            self._outlines.clear()
            self._real_paths.clear()
            self._aliases.clear()
            return
        before = self._outlines.pop(name := self.name(path), None)
        if path.name == PROJECT_FILE or self.outline(name) != before:
            self._inventory = None
            self._listed = self._listed if name in (self._listed or ()) else None

    def outline(self, name: str) -> FileOutline | None:
        if name not in self._outlines:
            text = "" if is_remote(name) else as_text(self.read(name) or b"")
            self._outlines[name] = None
            if is_worth_parsing(text):
                document = self.bundle({name: text}).parsed(name)
                self._outlines[name] = outline_of(name, text, document and document.data)
        return self._outlines[name]

    @property
    def inventory(self) -> ProjectInventory:
        self._inventory = self._inventory or self._take_inventory()
        return self._inventory

    @property
    def roots(self) -> list[Root]:
        """Those that project files name, and then the templates that nothing refers to."""
        return self.inventory.roots

    def reach(self, root: Root) -> Reach:
        reaches, key = self.inventory.reaches, (root.template, root.environments)
        if key not in reaches:
            reaches[key] = reach_of(*key, self.outline)
        return reaches[key]

    def roots_reaching(self, names: Iterable[str]) -> list[Root]:
        """The roots that use any of these files. A template that none uses stands for itself."""
        wanted = {self.real_path(name): name for name in names}
        found, unreached = [], dict(wanted)
        for root in self.roots:
            files = [*self.reach(root).files, *([root.source.file] if root.source else [])]
            if reached := wanted.keys() & map(self.real_path, files):
                found.append(root)
                for real_path in reached:
                    unreached.pop(real_path, None)
        left = (
            name for name in unreached.values() if (outline := self.outline(name)) and outline.is_template
        )
        return found + [Root(name, standing=Standing.ALONE) for name in left]

    def files_in(self, folder: Path) -> list[str]:
        """The templates, environments and project files at or below a folder."""
        inventory = self.inventory
        names = [*inventory.templates, *inventory.environments, *inventory.project_files]
        return [name for name in names if self.path(name).is_relative_to(folder)]

    def project_file_for(self, name: str) -> ProjectFile:
        if (key := posixpath.dirname(name)) not in self._nearest:
            self._nearest[key] = nearest_project_file(name, self.folder, self.disk)
        return self._nearest[key]

    def blueprint(self, root: Root) -> tuple[Blueprint, Bundle]:
        """A root's files as they are now, with the operator's. Raises `ConfigError`."""
        limits = self.disk.limits
        files = collect(self.read, root.template, root.environments, limits, shared=self.parsed).files
        blueprint = Blueprint(files, root.template, root.environments, root.parameters)
        blueprint = with_operator_environments(blueprint, config.environment_dir(), limits)
        return blueprint, self.bundle(dict(blueprint.files))

    def candidates(self) -> list[str]:
        if self._listed is None:
            paths = (
                path for path in files_below(self.folder, self.disk.enter) if path.name.endswith(SUFFIXES)
            )
            self._listed = dict.fromkeys(map(self.name, paths))
        unwritten = (path for path in list(self.disk.unsaved) if not path.exists())
        return [*self._listed, *(self.name(path) for path in unwritten if path.is_relative_to(self.folder))]

    def _take_inventory(self) -> ProjectInventory:
        project_files: dict[str, ProjectFile] = {}
        exclusions: list[IgnoreRules] = []

        def is_excluded(name: str) -> bool:
            return any(rules.verdict(self.path(name)) for rules in exclusions)

        names = self.candidates()
        for name in sorted((name for name in names if posixpath.basename(name) == PROJECT_FILE), key=len):
            if not is_excluded(name) and (found := read_project_file(name, self.folder, self.disk)):
                project_files[name] = found
                exclusions += [IgnoreRules.of(self.path(name).parent, found.exclude)] if found.exclude else []
        names = [name for name in names if not (name.endswith(NOT_HEATS) or is_excluded(name))]
        outlines = {name: outline for name in names if (outline := self.outline(name))}
        templates = [name for name, outline in outlines.items() if outline.is_template]
        environments = [name for name, outline in outlines.items() if not outline.is_template]
        named = [root for found in project_files.values() for root in found.roots]
        given = (*self.environments, *(name for root in named for name in root.environments))
        outlines |= {name: outline for name in given if (outline := self.outline(name))}
        taken = {self.real_path(root.template) for root in named} | {
            self.real_path(child)
            for name, outline in outlines.items()
            for child in (outline.children | outline.payloads) - {name}
        }
        tops = [name for name in templates if self.real_path(name) not in taken]
        matchmaker = Matchmaker(tops, environments, self.outline)
        roots = named + ([*map(Root, tops)] if self.environments else matchmaker.roots())
        return ProjectInventory(
            project_files, templates, environments, matchmaker, [*map(self._with_options, roots)]
        )

    def _with_options(self, root: Root) -> Root:
        declared = outline.parameters if (outline := self.outline(root.template)) else ()
        values = {name: value for name, value in self.parameters.items() if name in declared}
        return replace(
            root, environments=root.environments + self.environments, parameters={**root.parameters, **values}
        )
