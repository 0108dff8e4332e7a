"""Reads a test file. Whatever it does not understand is an error, since it might have failed the test."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.authoring.project_file import ProjectReader
from orchweb.authoring.testing.changes import KINDS
from orchweb.authoring.testing.matching import CONTAINS, ID_OF, LENGTH, MATCHES, matcher_in
from orchweb.engine.state import Action, Status, bad_stack_name
from orchweb.hot import codes
from orchweb.hot.collect import Read
from orchweb.hot.diagnostics.report import Severity
from orchweb.hot.diagnostics.source import Document, SourceRef
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.template.shapes import always
from orchweb.hot.values import Value, parts_of

ABSENT = "absent"
FLAGS = ("rollback", "run_scripts", "strict")
_SETTINGS = ("template", "environments", "parameters", "mock", "ignore", *FLAGS)
_ENDS = (Status.COMPLETE, Status.FAILED)
STACK_STATUSES = ["INVALID", *map("_".join, product((Action.CREATE, Action.UPDATE, Action.ROLLBACK), _ENDS))]
_RESOURCE_STATUSES = list(map("_".join, product(Action, _ENDS)))


class Given(NamedTuple):
    value: Value
    source: SourceRef


class RunSettings(Struct, frozen=True):
    """What a file gives to all its runs, and a run to itself. None leaves a setting to the project file."""

    template: str | None = None
    environments: tuple[str, ...] | None = None
    parameters: Mapping[str, Given] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    rollback: bool = False
    run_scripts: bool = False
    strict: bool | None = None


class SuiteRun(Struct, frozen=True):
    name: str
    source: SourceRef
    settings: RunSettings
    mocks: Mapping[str, Given]
    """The run's own, by address."""
    fail: Sequence[Given]
    expect: Mapping[str, Value]
    """As it is written, and known to have the right shape."""


class Suite(Struct, frozen=True):
    stack_name: str
    mocks: Mapping[str, Given]
    runs: Sequence[SuiteRun]


def read_suite(document: Document, warnings: Sequence[Problem], read: Read) -> Suite:
    """Raises `ProblemError` with every mistake. A key that is written twice would lose an expectation."""
    if isinstance(document.data, dict) and "heat_template_version" in document.data:
        hint = "Name a *.test.yaml, or its folder. `orchweb rehearse -t` runs a template by itself."
        raise ProblemError(
            codes.NO_TESTS("This is a template, and not a test file.", at=document.top, hint=hint)
        )
    reader = _SuiteReader(read)
    suite = reader.suite(document.data, document.top)
    repeated = (warning for warning in warnings if warning.code is codes.DUPLICATE_KEY)
    if problems := [*(replace(warning, severity=Severity.ERROR) for warning in repeated), *reader.problems]:
        raise ProblemError(*problems)
    return suite


class _SuiteReader(ProjectReader):
    def suite(self, data: Value, top: SourceRef) -> Suite:
        given = self.definition(data, top, always(*_SETTINGS, "stack_name", "runs"), required=["runs"])
        name = given.get("stack_name", "test")
        if self._is_text(name, top / "stack_name") and (problem := bad_stack_name(name)):
            self.report(problem.under(top / "stack_name"))
        settings = self._settings(given, top, RunSettings())
        if "runs" in given and given["runs"] in (None, []):
            self.report(codes.NO_TESTS("The file has no runs.", at=top / "runs"))
        runs = enumerate(self.items(given.get("runs"), top / "runs"), 1)
        return Suite(
            name, self._mocks(given, top), [self._run(*run, number, settings) for number, run in runs]
        )

    def _run(self, data: Value, source: SourceRef, number: int, inherited: RunSettings) -> SuiteRun:
        given = self.definition(data, source, always("name", *_SETTINGS, "fail", "expect"))
        self._refuse_empty(given, ["expect"], source)
        if isinstance(name := given.get("name", f"run {number}"), dict | list | None):
            self.wrong(source / "name", "text", name)
        return SuiteRun(
            str(name),
            source,
            self._settings(given, source, inherited),
            self._mocks(given, source),
            [Given(*address) for address in self.texts(given.get("fail"), source / "fail", "an address")],
            self._expect(given["expect"], source / "expect") if "expect" in given else {},
        )

    def _settings(self, given: Mapping[str, Value], source: SourceRef, inherited: RunSettings) -> RunSettings:
        own: dict[str, Value] = {flag: given[flag] for flag in FLAGS if flag in given}
        for flag, value in own.items():
            if not isinstance(value, bool):
                self.wrong(source / flag, "true or false", value)
        if "template" in given:
            own["template"] = self.file(given["template"], source / "template")
        if "environments" in given:
            listed = self.items(given["environments"], source / "environments")
            own["environments"] = tuple(self.file(*item) for item in listed)
        ignored = [self.code(*item) for item in self.texts(given.get("ignore"), source / "ignore", "a code")]
        parameters = {**inherited.parameters, **self._entries(given, "parameters", source)}
        return replace(inherited, **own, parameters=parameters, ignore=[*inherited.ignore, *ignored])

    def _mocks(self, given: Mapping[str, Value], source: SourceRef) -> dict[str, Given]:
        mocks = self._entries(given, "mock", source)
        return {address: Given(self.map(*mock), mock.source) for address, mock in mocks.items()}

    def _entries(self, given: Mapping[str, Value], key: str, source: SourceRef) -> dict[str, Given]:
        entries = self.map(given.get(key, {}), source / key)
        return {name: Given(value, source / key / name) for name, value in entries.items()}

    def _is_text(self, value: Value, source: SourceRef) -> bool:
        if not isinstance(value, str):
            self.wrong(source, "text", value)
        return isinstance(value, str)

    def _choice(
        self, value: Value, source: SourceRef, known: Collection[str], noun: str, plural: str
    ) -> None:
        if self._is_text(value, source) and value not in known:
            hint = suggest(value, known, plural)
            self.refuse("There is no {noun} {name}.", noun=noun, name=value, at=source, hint=hint)

    # Expectations

    def _expect(self, data: Value, source: SourceRef) -> dict[str, Value]:
        given = self.definition(
            data, source, always("status", "outputs", "resources", "diagnostics", "changes")
        )
        self._refuse_empty(given, ("outputs", "resources", "changes"), source)
        if "status" in given:
            self._choice(given["status"], source / "status", STACK_STATUSES, "status", "statuses")
        for expected in self._entries(given, "outputs", source).values():
            self._value(*expected)
        for expected in self._entries(given, "resources", source).values():
            self._resource(*expected)
        for item in self.items(given.get("diagnostics"), source / "diagnostics"):
            self._diagnostic(*item)
        changes = self.definition(given.get("changes", {}), source / "changes", always(*KINDS))
        self._refuse_empty(changes, ["keep"], source / "changes")
        for kind, addresses in changes.items():
            if addresses is None:
                self.wrong(source / "changes" / kind, "a list", addresses)
            self.texts(addresses, source / "changes" / kind, "an address")
        return given

    def _refuse_empty(self, given: Mapping[str, Value], keys: Iterable[str], source: SourceRef) -> None:
        for key in keys:
            if given.get(key) in ({}, [], ""):
                hint = "Fill it in, or remove it."
                self.refuse("{name} is empty, and so checks nothing.", name=key, at=source / key, hint=hint)

    def _resource(self, data: Value, source: SourceRef) -> None:
        if not isinstance(data, dict):
            if data != ABSENT:
                self.wrong(source, f"a map, or the word {ABSENT}", data)
            return
        given = self.definition(data, source, always("properties", "attributes", "status"))
        self._refuse_empty(given, ("properties", "attributes"), source)
        if "status" in given:
            self._choice(given["status"], source / "status", _RESOURCE_STATUSES, "status", "statuses")
        for section in ("properties", "attributes"):
            for expected in self._entries(given, section, source).values():
                self._value(*expected)

    def _diagnostic(self, data: Value, source: SourceRef) -> None:
        if isinstance(data, str):
            self.code(data, source)
            return
        keys = always("code", "severity", "resource", "file", "line", "message")
        for key, value in self.definition(data, source, keys, required=["code"]).items():
            if key == "line":
                self._check(value, source / key, "a whole number", _is_count)
            elif key == "severity":
                self._choice(value, source / key, list(Severity), "severity", "severities")
            elif self._is_text(value, source / key) and key == "code":
                self.code(value, source / key)

    def _value(self, expected: Value, source: SourceRef) -> None:
        """Check the arguments of the matchers in an expected value."""
        matcher = matcher_in(expected)
        if matcher == CONTAINS and expected[CONTAINS] == "":
            self._refuse_empty(expected, [CONTAINS], source)
        elif matcher in (None, CONTAINS):
            for key, part in parts_of(expected):
                self._value(part, source / key)
        elif matcher == LENGTH:
            self._check(expected[LENGTH], source / LENGTH, "a whole number", _is_count)
        elif matcher == ID_OF:
            self._is_text(expected[ID_OF], source / ID_OF)
        elif self._is_text(expected[MATCHES], source / MATCHES):
            try:
                re.compile(expected[MATCHES])
            except (re.error, OverflowError, RecursionError) as error:
                self.refuse(
                    "This is no regular expression: {reason}.", reason=str(error), at=source / MATCHES
                )

    def _check(self, value: Value, source: SourceRef, expected: str, fits: Callable[[Value], bool]) -> None:
        if not fits(value):
            self.wrong(source, expected, value)


def _is_count(value: Value) -> bool:
    return type(value) is int and value >= 0
