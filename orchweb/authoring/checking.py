"""Validates the roots of a project, and then whatever they have not reached."""

from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.authoring.disk import with_disk_hint
from orchweb.authoring.project import LocalProject
from orchweb.authoring.project_file import Root, Standing, without_text
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import is_silenced
from orchweb.engine.expand import supposed_values
from orchweb.engine.plan.validate import Validation, strictly, validate
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.causes import distinct
from orchweb.hot.collect import as_text
from orchweb.hot.diagnostics.related import Related, Relation, line_of
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import split_lines
from orchweb.hot.environment.reader import read_environments
from orchweb.hot.lints.registry_entries import lint_targets
from orchweb.hot.problems import ProblemError

_OF_A_VALUE = (codes.UNKNOWN_PARAMETER.name, codes.WRONG_TYPE.name, codes.CONSTRAINT.name)
Counts = Callable[[Diagnostic, Root], bool]


def _always(_diagnostic: Diagnostic, _root: Root) -> bool:
    return True


class RootFindings(Struct, frozen=True):
    diagnostics: list[Diagnostic]
    opened: Collection[str]
    """The templates that were checked."""


class ProjectChecker(Struct):
    """`strict` and `ignore` come on top of what the project files say."""

    project: LocalProject
    strict: bool = False
    ignore: Sequence[str] = ()
    checkpoint: Callable[[], None] = field(default=lambda: None)
    """Called again and again during a validation, which it may end by raising."""
    _known: dict[Root, tuple[Blueprint, RootFindings]] = field(default_factory=dict)

    @property
    def checked(self) -> list[Root]:
        return list(self._known)

    def check_folder(self, folder: Path) -> list[Diagnostic]:
        """Of a root that lies outside, only what concerns the folder's files counts."""
        names = self.project.files_in(folder)
        inside = set(map(self.project.real_path, names))

        def counts(diagnostic: Diagnostic, root: Root) -> bool:
            files = (root.template, root.source and root.source.file, diagnostic.file, diagnostic.extras.file)
            return any(self.project.real_path(file) in inside for file in files if file)

        return self._check_files(names, names, counts)

    def check_changed(self, names: Collection[str]) -> list[Diagnostic]:
        """Any file may be named, and one that is gone too."""
        known = set(self.project.files_in(self.project.folder))
        return self._check_files(names, [name for name in names if name in known])

    def _check_files(
        self, names: Collection[str], own: Collection[str], counts: Counts = _always
    ) -> list[Diagnostic]:
        project = self.project
        roots = [root for root in project.roots_reaching(names) if root.standing is not Standing.ALONE]
        rules = map(project.project_file_for, (*own, *(root.template for root in roots)))
        about_them = [diagnostic for found in rules for diagnostic in found.diagnostics]
        if errors := [diagnostic for diagnostic in about_them if diagnostic.is_error]:
            return distinct(errors)  # Without what a project file says, much else would seem wrong.
        return distinct([*about_them, *self.check(roots, own, counts)])

    def check(
        self, roots: Iterable[Root], files: Collection[str] = (), counts: Counts = _always
    ) -> list[Diagnostic]:
        """Each mistake of the roots once, and those of the `files` that no root has led to."""
        project, found, opened = self.project, list[Diagnostic](), set[str]()

        def add(root: Root) -> None:
            findings = self.findings(root)
            found.extend(diagnostic for diagnostic in findings.diagnostics if counts(diagnostic, root))
            opened.update(map(project.real_path, (*findings.opened, *root.environments)))

        for root in roots:
            add(root)
        outlines = {name: outline for name in files if (outline := project.outline(name))}
        children = {
            child for outline in outlines.values() if outline.is_template for child in outline.children
        }
        for name in sorted(outlines, key=children.__contains__):
            if project.real_path(name) in opened:
                continue
            if outlines[name].is_template:
                add(Root(name, standing=Standing.ALONE))
            else:
                found += self.environment_diagnostics(name)
        return distinct(found, project.real_path)

    def findings(self, root: Root) -> RootFindings:
        """A root whose files are as they were is not validated again."""
        blueprint, bundle = self._blueprint(root)
        if root not in self._known or self._known[root][0] != blueprint:
            validation = self._validate(root, blueprint, bundle)
            opened = {root.template, *(validation.node.tree.opened if validation.node else ())}
            self._known[root] = blueprint, RootFindings(self.diagnostics(root, validation), opened)
        return self._known[root][1]

    def validation(self, root: Root) -> Validation:
        return self._validate(root, *self._blueprint(root))

    def diagnostics(self, root: Root, validation: Validation) -> list[Diagnostic]:
        """Those of a root's validation, less what comes only of not knowing how the root is deployed."""
        kept = (found for found in validation.diagnostics if not self._is_unfounded(found, root))
        located = (found if found.file else replace(found, file=root.template) for found in kept)
        placed = (_softened(_with_entry(found, root), root) for found in located)
        return [with_disk_hint(found, self.project.folder) for found in placed]

    def environment_diagnostics(self, name: str) -> list[Diagnostic]:
        """What is wrong with an environment whichever template it is given to."""
        project, outline = self.project, self.project.outline(name)
        text = as_text(project.read(name) or b"")
        targets = [file for file in (outline.children if outline else ()) if project.read(file) is not None]
        bundle = project.bundle(dict.fromkeys(targets, "") | {name: text})
        try:
            document, warnings = bundle.document(name)
        except ProblemError as error:
            problems = list(error.problems)
        else:
            environment, problems = read_environments([document], [], lambda _: None)
            problems += (*warnings, *lint_targets(environment.registry, bundle))
        (strict, ignore), lines = self._rules_for(name), split_lines(text)
        return [
            with_disk_hint(strictly(found) if strict else found, project.folder)
            for found in map(without_text, problems)
            if not is_silenced(replace(found, snippet=line_of(lines, found.line or 1)), ignore)
        ]

    def _rules_for(self, name: str) -> tuple[bool, list[str]]:
        return self.project.project_file_for(name).rules(self.strict, self.ignore)

    def _blueprint(self, root: Root) -> tuple[Blueprint, Bundle]:
        blueprint, bundle = self.project.blueprint(root)
        strict, ignore = self._rules_for(root.source.file if root.source else root.template)
        return replace(blueprint, strict=strict, ignore=ignore), bundle

    def _validate(self, root: Root, blueprint: Blueprint, bundle: Bundle) -> Validation:
        if root.standing is Standing.ALONE and root.template in bundle.files:
            try:
                anything = supposed_values(bundle.template(root.template), but=())
            except ProblemError:
                anything = {}
            blueprint = replace(blueprint, parameters=anything)
        return validate(blueprint, bundle.limits, bundle=bundle, checkpoint=self.checkpoint)

    def _is_unfounded(self, diagnostic: Diagnostic, root: Root) -> bool:
        """Some environment of the project would put it right, or the parent that the template lacks here."""
        if root.standing is Standing.NAMED:
            return False
        matchmaker, name = self.project.inventory.matchmaker, str(diagnostic.arguments.get("name"))
        match diagnostic.code:
            case codes.UNKNOWN_TYPE.name:
                return not matchmaker.mappers_of(name) <= set(root.environments)
            case codes.MISSING_PROPERTY.name:
                return bool(diagnostic.extras.file) and name in matchmaker.defaults
            case codes.BAD_ARGUMENT.name:
                return root.standing is Standing.ALONE and diagnostic.extras.function == "resource_facade"
        return False


def _softened(diagnostic: Diagnostic, root: Root) -> Diagnostic:
    """The unknown root of a child may come with any `parameter_defaults`."""
    lacks_value = diagnostic.code == codes.MISSING_PROPERTY.name and diagnostic.extras.file
    return diagnostic.as_warning() if lacks_value and root.standing is Standing.ALONE else diagnostic


def _with_entry(diagnostic: Diagnostic, root: Root) -> Diagnostic:
    """Validation takes the values of a project file for those of a request, which are written nowhere."""
    if not root.source or diagnostic.file != root.template or diagnostic.code not in _OF_A_VALUE:
        return diagnostic
    for name in root.parameters:
        is_unknown = diagnostic.path == "parameters" and diagnostic.arguments.get("name") == name
        if is_unknown or diagnostic.path == f"parameters.{name}":
            place = Related.at(root.source / "parameters" / name, "The value is given here.", Relation.VALUE)
            return replace(diagnostic, related=(replace(place, snippet=None),))
    return diagnostic
