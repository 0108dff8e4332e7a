"""The baseline of `orchweb plan --from`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from orchweb import config
from orchweb.authoring.disk import name_of, path_of, rebased
from orchweb.authoring.git import GitError
from orchweb.authoring.project_file import ProjectFile, Root, named_roots
from orchweb.authoring.revisions.files import Commit, RevisionFiles
from orchweb.authoring.revisions.plan import Side, UndecidedError, UndeployableError, plan_from
from orchweb.cli.errors import CannotRunError, reading_settings
from orchweb.cli.sources import LocalTree, Sources
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import with_operator_environments
from orchweb.engine.diagnose import unlocated
from orchweb.engine.plan.model import CheckedPlan
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle, ParsedFiles, is_remote
from orchweb.hot.collect import collect
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.versions import WALLABY

_EMPTY = f"heat_template_version: {WALLABY}"


class InGit:
    """Without `environments`, each side takes those that its own project file names."""

    def __init__(
        self,
        revision: str,
        sources: Sources,
        template: str,
        environments: Sequence[str],
        parameters: Mapping[str, str],
    ) -> None:
        if is_remote(template):
            raise CannotRunError("With --from, the template must be a file in a git repository.")
        self._revision, self._parameters, self._template = revision, parameters, path_of(template, Path.cwd())
        self._folder = self._template.parent
        self._environments = [rebased(name, Path.cwd(), self._folder) for name in environments]
        with _asking_git():
            self._files = RevisionFiles(Commit.named(revision, self._folder), sources)
            was_there = self._files.find(self._template.name, self._folder) is not None
        self._is_deleted = was_there and not os.path.lexists(self._template)
        if self._is_deleted:
            sources.unsaved[self._template] = _EMPTY
        self.project_file, roots = named_roots(self._template.name, self._environments, self._folder, sources)
        self._root = self._only(roots, self.project_file, "")

    @property
    def root(self) -> Root:
        """As it is now, with the command's values, and names from the working directory."""
        if self._is_deleted:
            return Root(self._root.template)
        names = tuple(rebased(name, self._folder, Path.cwd()) for name in self._root.environments)
        return Root(self._root.template, names, {**self._root.parameters, **self._parameters})

    def plan(self, sources: Sources, tree: LocalTree, wanted: Blueprint) -> CheckedPlan:
        with _asking_git():
            names = (self._root.template, *self._root.environments)
            former = {name: was for name in names if (was := self._former_name(name))}
            if self._template in self._files.unkept:
                raise CannotRunError(f"git ignores {self._template}, and so does not know how it was.")
            old = self._old_side(former, tree.bundle.shared) if self._root.template in former else None
        renamed = {name: was for name, was in former.items() if name != was}
        try:
            checked = plan_from(old, _side(self._root, wanted, tree.bundle), renamed)
        except UndeployableError as error:
            raise CannotRunError(self._complaint(error)) from error
        except UndecidedError as error:
            raise CannotRunError(
                f"What this would destroy depends on {listed(error.names)}, to which no file gives a value. "
                "Give what the stack has with -P, or in orchweb.yaml."
            ) from error
        notes = () if codes.ASSUMED.name in wanted.ignore else self._notes(renamed, is_new=old is None)
        return replace(checked, diagnostics=(*checked.diagnostics, *notes))

    def __str__(self) -> str:
        short = self._files.commit.id[:12]
        return (
            f"the commit {short}" if self._revision.startswith(short[:7]) else f"{self._revision} at {short}"
        )

    def _former_name(self, name: str) -> str | None:
        if is_remote(name):
            return name
        path = self._files.former_path(path_of(name, self._folder))
        return name_of(path, self._folder) if path else None

    def _old_side(self, former: Mapping[str, str], shared: ParsedFiles) -> Side:
        """If the project file did not name the root then, it is taken to have been deployed as it is now."""
        files, template = self._files, former[self._root.template]
        same = tuple(former[name] for name in self._root.environments if name in former)
        project_file, roots = named_roots(template, same if self._environments else (), self._folder, files)
        if roots[0].source is None or (self._environments and roots[0].environments != same):
            root = Root(template, same, self._root.parameters)
        else:
            alike = [root for root in roots if root.environments == same]
            root = self._only(alike or roots, project_file, f" at {self._revision}")
        read = partial(files.find, folder=self._folder)
        bundle = collect(read, template, root.environments, files.limits, shared=shared)
        document = bundle.parsed(template)
        declared = document.data.get("parameters") if document and isinstance(document.data, dict) else None
        given = {**root.parameters, **self._parameters}
        values = {
            name: value for name, value in given.items() if isinstance(declared, dict) and name in declared
        }
        return _side(root, Blueprint(bundle.files, template, root.environments, values), bundle)

    def _only(self, roots: Sequence[Root], project_file: ProjectFile, when: str) -> Root:
        for mistake in () if when else project_file.errors:
            raise CannotRunError(f"{self._place(mistake)}{mistake.message} {mistake.hint or ''}".strip())
        if len(roots) > 1:
            name = rebased(project_file.name, self._folder, Path.cwd())
            raise CannotRunError(f"{name}{when} names the template {len(roots)} times. Choose one with -e.")
        return roots[0]

    def _place(self, diagnostic: Diagnostic) -> str:
        file = diagnostic.file and rebased(diagnostic.file, self._folder, Path.cwd())
        return f"{file}:{diagnostic.line or 1}: " if file else ""

    def _complaint(self, error: UndeployableError) -> str:
        doubt = f" Values were made up for {listed(error.made_up)}: give real ones with -P." * bool(
            error.made_up
        )
        return (
            f"The files of {self} do not deploy in a rehearsal, so there is nothing to compare with. "
            f"{self._place(error.cause)}{error.cause.message}{doubt}"
        )

    def _notes(self, renamed: Mapping[str, str], *, is_new: bool) -> Iterator[Diagnostic]:
        if is_new:
            message = "{name} is new, so the plan is that of a new stack."
            yield unlocated(codes.ASSUMED(message, name=self._root.template))
        if self._is_deleted:
            message = "{name} is deleted, so the plan deletes all that its stack holds."
            yield unlocated(codes.ASSUMED(message, name=self._root.template))
        for name, was in () if is_new else renamed.items():
            yield unlocated(codes.ASSUMED("{name} is taken to be {old}, renamed.", name=name, old=was))
        if unkept := [name_of(path, self._folder) for path in self._files.unkept]:
            message = "git does not keep {names}, so the plan cannot see a change there."
            yield unlocated(codes.ASSUMED(message, names=unkept))


def _side(root: Root, blueprint: Blueprint, bundle: Bundle) -> Side:
    with reading_settings():
        blueprint = with_operator_environments(blueprint, config.environment_dir(), bundle.limits)
    return Side(root, blueprint, Bundle(blueprint.files, bundle.limits, shared=bundle.shared))


@contextmanager
def _asking_git() -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise CannotRunError(str(error)) from error
