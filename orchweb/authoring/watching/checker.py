"""Checks the roots of the open files, and validates only those whose files have changed."""

from collections.abc import Callable, Collection

from msgspec import field
from msgspec.structs import replace

from orchweb.authoring.checking import ProjectChecker, RootFindings
from orchweb.authoring.disk import with_disk_hint
from orchweb.authoring.project import NOT_HEATS
from orchweb.authoring.project_file import TEST_SUFFIXES, Root
from orchweb.authoring.testing import suites
from orchweb.authoring.testing.runner import before_any_template
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.plan.validate import Validation
from orchweb.hot.bundle import Bundle
from orchweb.hot.collect import as_text
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value

MAX_ANSWERS = 2_000


class KeepingChecker(ProjectChecker):
    """Keeps each validation for its values, and tells what the roots have shown before it starts another."""

    validations: dict[Root, Validation] = field(default_factory=dict)
    met: dict[Root, RootFindings] = field(default_factory=dict)
    answers: dict[bytes, dict[str, Value]] = field(default_factory=dict)
    """An edit leaves most of yaql's questions as they were."""
    before_validating: Callable[[], None] = field(default=lambda: None)

    def check_open(self, names: Collection[str]) -> list[Diagnostic]:
        """An open file is checked even if git ignores it."""
        self.met = {}
        own = [name for name in names if not name.endswith(NOT_HEATS)]
        found = self._check_files(names, own)
        for name in (name for name in names if name.endswith(TEST_SUFFIXES)):
            found += self._of_test_file(name)
        for root in self._known.keys() - self.met.keys():
            del self._known[root], self.validations[root]
        return found

    def _of_test_file(self, name: str) -> list[Diagnostic]:
        """Its form is checked, and none of it is run."""
        bundle = self.project.bundle({name: as_text(self.project.read(name) or b"")})
        try:
            suites.read_suite(*bundle.document(name), self.project.read)
        except ProblemError as error:
            return [
                with_disk_hint(found, self.project.folder) for found in before_any_template(error, bundle)
            ]
        return []

    def findings(self, root: Root) -> RootFindings:
        """What is made of a validation depends on the rest of the disk, and so is not kept."""
        self.checkpoint()
        earlier, found = self.validations.get(root), super().findings(root)
        if earlier is self.validations[root]:
            found = replace(found, diagnostics=self.diagnostics(root, self.validations[root]))
        self.met[root] = found
        return found

    def _validate(self, root: Root, blueprint: Blueprint, bundle: Bundle) -> Validation:
        self.before_validating()
        bundle.answers = self.answers = self.answers if len(self.answers) < MAX_ANSWERS else {}
        self.validations[root] = super()._validate(root, blueprint, bundle)
        return self.validations[root]
