"""Validates folders and changed files, and fixes them."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.authoring import git
from orchweb.authoring.checking import ProjectChecker
from orchweb.authoring.disk import name_of, path_of, rebased
from orchweb.authoring.fixes import Fix
from orchweb.authoring.fixing import Fixer, WriteError
from orchweb.authoring.project import LocalProject
from orchweb.authoring.project_file import Root
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.cli.sources import Sources
from orchweb.cli.validation import renamed
from orchweb.config import environment_dir
from orchweb.hot.bundle import OPERATOR, is_remote
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import suggest


class FolderCheck(Struct):
    """One command's work. What it gives out has names from the working directory."""

    sources: Sources
    environments: Sequence[str]
    parameters: Mapping[str, str]
    strict: bool
    ignore: Sequence[str]
    fixing: bool
    fixes: list[Fix] = field(default_factory=list)
    _checkers: dict[Path, ProjectChecker] = field(default_factory=dict)

    def __post_init__(self) -> None:
        with reading_settings():
            environment_dir()
        for environment in self.environments:
            self.sources.require(environment)

    @property
    def roots(self) -> Iterator[Root]:
        """Those that have been checked."""
        for folder, checker in self._checkers.items():
            rename = partial(rebased, old=folder, new=Path.cwd())
            for root in checker.checked:
                yield dataclasses.replace(
                    root, template=rename(root.template), environments=(*map(rename, root.environments),)
                )

    def folder(self, argument: str) -> list[Diagnostic]:
        checker = self._checker(folder := path_of(argument, Path.cwd()))
        project = checker.project
        if not (inside := project.files_in(folder)):
            raise CannotRunError(
                f"There are no templates in {argument}, but for any that are ignored or excluded."
            )
        if self.parameters:
            outlines = filter(None, (project.outline(root.template) for root in project.roots))
            declared = {name for outline in outlines for name in outline.parameters}
            for name in self.parameters.keys() - declared:
                raise CannotRunError(
                    f"No root has a parameter {name}. {suggest(name, declared) or ''}".strip()
                )
        return self._run(project, partial(checker.check_folder, folder), set(inside).__contains__)

    def changed(self, arguments: Iterable[str]) -> list[Diagnostic]:
        """A file whose deletion is staged counts too, since pre-commit does not name it."""
        checker, paths = self._checker(Path.cwd()), [path_of(argument, Path.cwd()) for argument in arguments]
        if top := git.top_of(Path.cwd()):
            try:
                paths += git.staged_deletions(top)
            except git.GitError as error:
                raise CannotRunError(str(error)) from error
        project = checker.project
        names, own = [project.name(path) for path in paths], set(project.files_in(project.folder))
        return self._run(project, partial(checker.check_changed, names), own.__contains__)

    def fix_roots(self, roots: Iterable[Root]) -> None:
        """For templates that the command line names. No file outside their project is touched."""
        for root in roots:
            if not is_remote(root.template):
                self._fix_root(root)

    def _fix_root(self, root: Root) -> None:
        here, start = Path.cwd(), path_of(root.template, Path.cwd()).parent
        project = LocalProject(here, self.sources)
        checker = ProjectChecker(project, self.strict, self.ignore)
        homes = [
            LocalProject.around(start, self.sources).folder,
            *([here] if start.is_relative_to(here) else []),
        ]

        def may_edit(name: str) -> bool:
            is_ours = name in root.environments or any(map(project.path(name).is_relative_to, homes))
            return is_ours and not (is_remote(name) or name.startswith(OPERATOR))

        self._run(project, partial(checker.check, [root]), may_edit)

    def _checker(self, folder: Path) -> ProjectChecker:
        project = LocalProject.around(folder, self.sources)
        project.environments = tuple(rebased(name, Path.cwd(), project.folder) for name in self.environments)
        project.parameters = self.parameters
        return self._checkers.setdefault(project.folder, ProjectChecker(project, self.strict, self.ignore))

    def _run(
        self, project: LocalProject, check: Callable[[], list[Diagnostic]], may_edit: Callable[[str], bool]
    ) -> list[Diagnostic]:
        if self.fixing:
            try:
                made = Fixer(project, check, may_edit).run()
            except WriteError as error:
                raise CannotRunError(str(error)) from error
            self.fixes += (replace(fix, file=name_of(project.path(fix.file), Path.cwd())) for fix in made)
        return [renamed(found, partial(rebased, old=project.folder, new=Path.cwd())) for found in check()]
