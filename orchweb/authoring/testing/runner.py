"""Runs a test file: each of its runs in turn, on one rehearsed stack."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from orchweb.authoring.disk import with_disk_hint
from orchweb.authoring.project import LocalProject
from orchweb.authoring.project_file import ProjectFile, Root, named_roots, nearest_project_file
from orchweb.authoring.rehearsal.stack import Attempt, Rehearsal
from orchweb.authoring.testing.addresses import AddressBook
from orchweb.authoring.testing.expectations import Judge
from orchweb.authoring.testing.origins import Origins
from orchweb.authoring.testing.suites import Given, Suite, SuiteRun, read_suite
from orchweb.engine.diagnose import located, without_secrets
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.causes import distinct
from orchweb.hot.collect import as_text
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.secrets import Secrets
from orchweb.hot.secrets.declarations import mask_unparsed, mask_written
from orchweb.hot.values import Value, parts_of

_PARAMETERS = r"par\w*"
"""The key under which a test file has its values, however it is misspelt."""


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    """The test has a mistake of its own, or cannot be run here."""
    SKIPPED = "skipped"
    """An earlier run has not left the stack as the test expects."""


class RunResult(Struct, frozen=True):
    file: str
    line: int | None
    name: str
    verdict: Verdict
    diagnostics: Sequence[Diagnostic] = ()
    status: str | None = None
    """The stack's."""
    seconds: float = 0


def run_file(name: str, project: LocalProject) -> Iterator[RunResult]:
    """A file that cannot be read has one result. A bad setting raises `ConfigError`."""
    if (content := project.read(name)) is None:
        missing = located(codes.MISSING_FILE("There is no file {name}.", name=name))
        yield RunResult(name, None, name, Verdict.ERROR, [with_disk_hint(missing, project.folder)])
        return
    bundle = project.bundle({name: as_text(content)})
    try:
        suite = read_suite(*bundle.document(name), project.read)
    except ProblemError as error:
        mistakes = [with_disk_hint(found, project.folder) for found in before_any_template(error, bundle)]
        yield RunResult(name, None, name, Verdict.ERROR, mistakes)
        return
    with Rehearsal(suite.stack_name, project.disk.limits) as rehearsal:
        runner = _SuiteRunner(suite, project, rehearsal, bundle)
        yield from map(runner.result_of, suite.runs)


def before_any_template(error: ProblemError, own: Bundle) -> list[Diagnostic]:
    """No template has said which parameters are hidden, so all are masked. `own` holds just the test file."""
    secrets, (name,) = Secrets(), own.files
    if (document := own.parsed(name)) is None:
        mask_unparsed(own, name, [rf"""{_PARAMETERS}(?=["']?\s*:)"""], secrets)
    else:
        pending = [Given(document.data, document.top)]
        for value, source in pending:
            for key, part in parts_of(value):
                if re.fullmatch(_PARAMETERS, str(key)):
                    mask_written(source / key, secrets)
                else:
                    pending.append(Given(part, source / key))
    found = (without_secrets(located(problem), secrets) for problem in error.problems)
    return sorted(found, key=lambda mistake: (mistake.line or 0, mistake.column or 0))


class _SuiteRunner:
    def __init__(self, suite: Suite, project: LocalProject, rehearsal: Rehearsal, own: Bundle) -> None:
        self._suite, self._project, self._rehearsal, self._own = suite, project, rehearsal, own
        self._addresses, self._is_off_course = AddressBook(), False
        self._mocks: list[Mapping[str, Given]] = [suite.mocks]
        """The file's, and then those of each run that has completed."""
        self._unused = dict(suite.mocks)

    def result_of(self, run: SuiteRun) -> RunResult:
        result = RunResult(run.source.file, run.source.range.line, run.name, Verdict.SKIPPED)
        if self._is_off_course:
            return result
        start, self._is_off_course = time.monotonic(), True
        try:
            own, root = self._root(run)
        except ProblemError as error:
            return replace(result, verdict=Verdict.ERROR, diagnostics=before_any_template(error, self._own))
        if own.errors:
            return replace(result, verdict=Verdict.ERROR, diagnostics=own.errors)
        judge = self._deploy(run, root, own)
        verdict, found = self._verdict(judge)
        shown = self._shown(found, judge)
        seconds, status = time.monotonic() - start, judge.attempt.report.status
        return replace(result, verdict=verdict, diagnostics=shown, status=status, seconds=seconds)

    def _root(self, run: SuiteRun) -> tuple[ProjectFile, Root]:
        """What a test leaves open, the project file says."""
        project, template, environments = self._project, run.settings.template, run.settings.environments
        if template is None:
            own = nearest_project_file(run.source.file, project.folder, project.disk)
            if len(templates := {root.template for root in own.roots}) != 1:
                hint = "Give it under the key template, or name one root in orchweb.yaml."
                raise ProblemError(codes.MISSING_KEY("The test names no template.", at=run.source, hint=hint))
            (template,) = templates
        own, roots = named_roots(template, environments or (), project.folder, project.disk)
        if environments is not None:
            roots = [root for root in roots if environments or not root.environments]
            return own, roots[0] if len(roots) == 1 else Root(template, environments)
        if len(roots) > 1:
            message = (
                "{project} names {name} several times, so the test must say which environments it is for."
            )
            raise ProblemError(codes.MISSING_KEY(message, project=own.name, name=template, at=run.source))
        return own, roots[0]

    def _deploy(self, run: SuiteRun, root: Root, own: ProjectFile) -> Judge:
        settings, mocks, mocked_at = run.settings, dict[str, dict[str, Value]](), dict[str, SourceRef]()
        for address, mock in (item for layer in (*self._mocks, run.mocks) for item in layer.items()):
            mocks[address], mocked_at[address] = mocks.get(address, {}) | mock.value, mock.source
        entry = root.source and root.source / "parameters"
        given = {name: Given(value, entry / name) for name, value in root.parameters.items() if entry}
        given |= settings.parameters
        blueprint, bundle = self._project.blueprint(root)
        blueprint = replace(
            blueprint,
            parameters={name: parameter.value for name, parameter in given.items()},
            strict=own.strict if settings.strict is None else settings.strict,
            ignore=[*own.ignore, *settings.ignore],
            mocks=mocks,
        )
        attempt = self._rehearsal.deploy(
            blueprint,
            bundle,
            fail=[address.value for address in run.fail],
            rollback=settings.rollback,
            run_scripts=settings.run_scripts,
        )
        self._mocks += [run.mocks] if attempt.has_succeeded else []
        self._addresses.learn(attempt)
        by_resource = {
            str(state.address): mocked_at[address]
            for address in sorted(mocked_at, key=lambda address: "*" not in address)
            for state in self._addresses.involved.get(address, ())
        }
        sources = {name: parameter.source for name, parameter in given.items()}
        return Judge(run, attempt, self._addresses, Origins(self._rehearsal, bundle, sources, by_resource))

    def _verdict(self, judge: Judge) -> tuple[Verdict, list[Diagnostic]]:
        if mistakes := [*map(located, self._misspelt(judge)), *judge.scripts_not_run()]:
            return Verdict.ERROR, mistakes
        if wrong := judge.wrong_status():
            return Verdict.FAILED, wrong
        self._is_off_course = False
        found = list(judge.failures())
        if judge.run is self._suite.runs[-1]:
            found += (
                located(self._addresses.unknown(name, mock.source)) for name, mock in self._unused.items()
            )
        in_test = (diagnostic for diagnostic in found if diagnostic.file == judge.run.source.file)
        if mistakes := [mistake for mistake in in_test if mistake.code != codes.EXPECTATION_FAILED.name]:
            return Verdict.ERROR, [*mistakes, *found]
        return Verdict.FAILED if found else Verdict.PASSED, found

    def _misspelt(self, judge: Judge) -> Iterator[Problem]:
        """These would make a run invalid, or do nothing, and either might pass for what it expects."""
        run, addresses, node = judge.run, self._addresses, judge.attempt.validation.node
        for name, source in judge.origins.parameters.items():
            if node and name not in (declared := node.template.parameters):
                about: dict[str, Value] = {"file": node.template.source.file, "name": name}
                hint = suggest(name, declared, "parameters")
                yield codes.UNKNOWN_PARAMETER(
                    "{file} has no parameter {name}.", **about, at=source, hint=hint
                )
        for address, source in run.fail:
            if "*" in address and address in addresses.involved:
                yield codes.UNKNOWN_RESOURCE("Name each resource to fail, with no *.", at=source)
            elif not addresses.is_involved(address) or address in _refused(judge.attempt):
                yield addresses.unknown(address, source)
        yield from (
            addresses.unknown(name, mock.source)
            for name, mock in run.mocks.items()
            if not addresses.is_involved(name)
        )
        self._unused = {name: mock for name, mock in self._unused.items() if not addresses.is_involved(name)}
        for address, mock in (*self._suite.mocks.items(), *run.mocks.items()):
            for state in addresses.involved.get(address, ()):
                for name, value in mock.value.items():
                    try:
                        state.resource_type.check_mock(state, name, value)
                    except ProblemError as error:
                        own = (problem for problem in error.problems if not problem.cause)
                        yield from (replace(problem, source=mock.source / name) for problem in own)

    def _shown(self, found: Iterable[Diagnostic], judge: Judge) -> list[Diagnostic]:
        """Any run's line may hold a hidden parameter, and a name that is unknown may be one, misspelt."""
        secrets, node = judge.attempt.secrets, judge.attempt.validation.node
        declared = node.template.parameters if node else {}
        everywhere = (
            (name, given.source)
            for run in self._suite.runs
            for name, given in run.settings.parameters.items()
        )
        for name, source in (*everywhere, *judge.origins.parameters.items()):
            if name in secrets.names or (name not in declared and (secrets.names or not node)):
                mask_written(source, secrets)
        given = {
            (declared[name].source.file, declared[name].source.range.line): source
            for name, source in judge.origins.parameters.items()
            if name in declared
        }
        placed = (_with_givens(with_disk_hint(each, self._project.folder), given) for each in found)
        return distinct(without_secrets(diagnostic, secrets) for diagnostic in placed)


def _refused(attempt: Attempt) -> list[str]:
    """The addresses that validation would not stage a failure at."""
    return [
        found.arguments["name"] for found in attempt.occurrences if found.path == "fail" and not found.file
    ]


def _with_givens(diagnostic: Diagnostic, given: Mapping[tuple[str, int], SourceRef]) -> Diagnostic:
    """Where the engine blames a request, it points at the parameter. `given` leads from there to the test."""
    if diagnostic.code == codes.EXPECTATION_FAILED.name:
        return diagnostic

    def moved(place: Related) -> Related:
        source = (
            given.get((place.file, place.line)) if place.relation in (Relation.VALUE, Relation.PART) else None
        )
        return (
            Related.at(source, f"The parameter {source.path[-1]} is given here.", place.relation)
            if source
            else place
        )

    return replace(diagnostic, related=tuple(map(moved, diagnostic.related)))
