"""Holds what came of a run to what its test expects."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from orchweb.authoring.rehearsal.stack import SUCCESSES, Attempt
from orchweb.authoring.testing.addresses import AddressBook, names_of
from orchweb.authoring.testing.changes import MadeChange, changes_of
from orchweb.authoring.testing.matching import MATCHERS, ValueMatcher, matcher_in
from orchweb.authoring.testing.origins import Origins
from orchweb.authoring.testing.suites import ABSENT, SuiteRun
from orchweb.engine.diagnose import located
from orchweb.engine.provenance.keys import dotted, reach
from orchweb.engine.state import FileRange, ResourceState
from orchweb.hot import codes
from orchweb.hot.bundle import join
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.diagnostics.spelling import listed, nearest, suggest
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.declarations import mask_written
from orchweb.hot.values import MASK, Value, describe, measure, reveal, settled

WIDTH = 200
"""Of a value in a message."""
MAX_CULPRITS = 4
_PAST = {"add": "added", "update": "updated", "replace": "replaced", "delete": "deleted"}


class Judge(Struct, frozen=True):
    """Each check gives its failures, and raises `ProblemError` for what is misspelt."""

    run: SuiteRun
    attempt: Attempt
    addresses: AddressBook
    origins: Origins

    @property
    def _source(self) -> SourceRef:
        return self.run.source / "expect"

    def wrong_status(self) -> list[Diagnostic]:
        """With its causes. Unless the test says otherwise, a run must complete."""
        status, expected = self.attempt.report.status, self.run.expect.get("status")
        errors = [found for found in self._unlisted() if found.is_error]
        if expected is None:
            is_foreseen = not errors and any(found.is_error for found in self.attempt.occurrences)
            expected = status if is_foreseen else SUCCESSES[self.attempt.before.operation_id is not None]
        if status == expected:
            return []
        at = self._source / "status" if "status" in self.run.expect else self.run.source
        causes = (found for found in self.attempt.report.diagnostics if found.is_error)
        return [self._failure("The status", expected, status, at), *causes]

    def scripts_not_run(self) -> list[Diagnostic]:
        """The want of a sandbox must not pass for the failure that a test expects."""
        return summarise(found for found in self._unlisted() if found.code == codes.SCRIPT_NOT_RUN.name)

    def failures(self) -> Iterator[Diagnostic]:
        expect, source = self.run.expect, self._source
        changes = changes_of(self.attempt) if expect.get("changes") else []
        checkers: dict[str, Callable[[str, Value, SourceRef], Iterator[Diagnostic]]] = {
            "outputs": self._output,
            "resources": self._resources,
            "changes": partial(self._changes, changes),
        }
        checks = [
            checker(name, expected, source / section)
            for section, checker in checkers.items()
            for name, expected in expect.get(section, {}).items()
        ]
        checks += [self._diagnostics()] if "diagnostics" in expect else []
        checks += [self._staged()] if self.run.fail else []
        for check in checks:
            try:
                yield from check
            except ProblemError as error:
                yield from map(located, error.problems)

    def _staged(self) -> Iterator[Diagnostic]:
        """A failure elsewhere must not pass for the one that the test stages."""
        if not any(found.code == codes.STAGED_FAILURE.name for found in self.attempt.occurrences):
            wanted, hint = [address.value for address in self.run.fail], "The run never came to them."
            yield self._failure("The resources to fail", wanted, [], self.run.source / "fail", hint)
            yield from (found for found in self.attempt.report.diagnostics if found.is_error)

    def _failure(
        self, subject: str, expected: Value, got: Value, at: SourceRef, hint: str | None = None
    ) -> Diagnostic:
        """A value is masked while it is whole, and only then cut."""
        values = {"expected": expected, "got": got}
        values = {name: self.attempt.secrets.mask_value(settled(value)) for name, value in values.items()}
        spelt: dict[str, Value] = {name: describe(value, WIDTH) for name, value in values.items()}
        message = "{subject}: expected {expected}, got {got}."
        failure = located(codes.EXPECTATION_FAILED(message, subject=subject, **spelt, at=at, hint=hint))
        return replace(failure, arguments=values)

    # Values

    def _output(self, written: str, expected: Value, source: SourceRef) -> Iterator[Diagnostic]:
        outputs, at = self.attempt.after.outputs, source / written
        name, keys = _split(written, outputs)
        if name not in outputs:
            hint = suggest(name, outputs, "outputs")
            raise ProblemError(
                codes.UNKNOWN_OUTPUT("There is no output {name}.", name=name, at=at, hint=hint)
            )
        for failure in self._value("output", ("outputs", name), outputs[name].value, keys, expected, at):
            yield replace(failure, hint=self.attempt.report.null_outputs.get(name) or failure.hint)

    def _resources(self, address: str, expected: Value, source: SourceRef) -> Iterator[Diagnostic]:
        """Of a group's members that fail in one way, the first is told."""
        at, present = source / address, self.addresses.present.get(address, [])
        if not (present or self.addresses.is_possible(address)):
            raise ProblemError(self.addresses.unknown(address, at))
        if (expected == ABSENT) == bool(present):
            words = (ABSENT, "present") if present else ("present", ABSENT)
            places = [self._place_of(state, "It is defined here.") for state in present[:1]]
            yield replace(self._failure(f"The resource {address}", *words, at), related=tuple(places))
        elif present:
            if "status" in expected:
                yield from _first(self._status(state, expected["status"], at / "status") for state in present)
            for section in ("properties", "attributes"):
                for written, value in expected.get(section, {}).items():
                    where = at / section / written
                    yield from _first(self._part(state, section, written, value, where) for state in present)

    def _status(self, state: ResourceState, expected: str, at: SourceRef) -> Iterator[Diagnostic]:
        if (status := f"{state.action}_{state.status}") != expected:
            failure = self._failure(f"The status of {state.address}", expected, status, at)
            yield replace(failure, related=(self._place_of(state, "It is defined here."),))

    def _part(
        self, state: ResourceState, section: str, written: str, expected: Value, at: SourceRef
    ) -> Iterator[Diagnostic]:
        noun = "property" if section == "properties" else "attribute"
        if state.untried:
            subject = f"The {noun} {written} of {state.address}"
            yield self._failure(subject, expected, None, at, f"{state.address} was never built.")
            return
        if section == "properties":
            name, keys = _split(written, values := _properties(state))
            if name not in values:
                message, hint = "{resource} has no property {name}.", suggest(name, values, "properties")
                about: dict[str, Value] = {"resource": str(state.address), "name": name}
                raise ProblemError(codes.UNKNOWN_PROPERTY(message, **about, at=at, hint=hint))
            value = values[name]
        else:
            name, keys = _split(written, dict.fromkeys(state.resource_type.attribute_names(state)))
            value = self._attribute(state, name, at)
        yield from self._value(noun, (str(state.address), section, name), value, keys, expected, at)

    def _attribute(self, state: ResourceState, name: str, at: SourceRef) -> Value:
        try:
            return self.origins.rehearsal.observed(state, name).attribute(name, Selector())
        except ProblemError as error:
            if error.problems[0].cause:  # It is a nested stack's broken output.
                return None
            raise ProblemError(replace(error.problems[0], source=at)) from None

    def _value(
        self, noun: str, path: tuple[str, ...], whole: Value, keys: Path, expected: Value, at: SourceRef
    ) -> Iterator[Diagnostic]:
        """`path` names `whole` as for `explain --value`, and `keys` lead into it."""
        matcher = ValueMatcher(self._id_of, skips_nulls=noun == "property")
        reached, got = reach(settled(whole), keys)
        if is_missing := len(reached) < len(keys):
            inner: Path | None = ()
        elif (inner := matcher.first_difference(expected, reveal(got), at)) is None:
            return
        if self.attempt.secrets.mask_value(got) == MASK:  # Its parts, and what it nearly is, would tell it.
            mask_written(at, self.attempt.secrets)
            inner, expected = (), MASK
        inner, got = reach(got, inner or ())
        expected, got = reach(expected, inner)[1], matcher.relevant(got, reach(expected, inner)[1])
        if measure(got).secret or self.attempt.secrets.mask_value(got) != got:
            mask_written(at.below(inner), self.attempt.secrets)
            expected = MASK
        owner = f" of {path[0]}" if noun != "output" else ""
        subject = f"The {noun} {dotted(path[-1], *reached, *inner)}{owner}"
        hint: str | None
        if is_missing:
            expected, hint = {dotted(*keys[len(reached) :]): expected}, f"It has no key {keys[len(reached)]}."
        else:
            hint = _hint(*self.attempt.secrets.mask_value([expected, got]))
        failure = self._failure(subject, expected, got, at.below(inner), hint)
        yield replace(failure, related=tuple(self.origins.of(dotted(*path, *reached, *inner))))

    def _id_of(self, address: str, at: SourceRef) -> Value:
        if len(present := self.addresses.present.get(address, [])) != 1:
            raise ProblemError(self.addresses.unknown(address, at))
        return reveal(present[0].reference())

    def _place_of(self, state: ResourceState, message: str, relation: Relation = Relation.VALUE) -> Related:
        location = FileRange.of(state.source) if state.source else state.location
        return self.origins.place(location.file, location.line, message, relation)

    # Changes

    def _changes(
        self, changes: list[MadeChange], kind: str, written: list[str] | None, source: SourceRef
    ) -> Iterator[Diagnostic]:
        """An address stands for the stacks around it, and for all inside it. `keep` need not name all."""
        expected, at = written or [], source / kind
        for index, address in enumerate(expected):
            if not self.addresses.is_possible(address):
                raise ProblemError(self.addresses.unknown(address, at / index))
        made, wanted = [change for change in changes if change.is_of(kind)], set(expected)
        named = [change.resource for change in made if wanted.intersection(names_of(change.resource))]
        around = {owner.address for state in named for owner in state.stack.owners}

        def is_named(state: ResourceState) -> bool:
            return state.address in around or any(
                wanted.intersection(names_of(link)) for link in state.lineage
            )

        def is_claimed(change: MadeChange) -> bool:
            """With `*`, all members that were there must be kept, and some must have any other change."""
            covers_family = kind == "keep" and not change.is_of("add")
            return not wanted.isdisjoint(names_of(change.resource)[: None if covers_family else 1])

        unexpected = [change for change in made if kind != "keep" and not is_named(change.resource)]
        unexpected += (change for change in changes if not change.is_of(kind) and is_claimed(change))
        if unexpected or wanted.difference(*map(names_of, named)):
            found = named if kind == "keep" else [change.resource for change in made]
            got = [str(state.address) for state in found]
            failure = self._failure(f"The resources to {kind}", expected, got, at)
            holders = {owner.address for change in unexpected for owner in change.resource.stack.owners}
            culprits = [change for change in unexpected if change.resource.address not in holders]
            places: dict[tuple[str, int], Related] = {}
            for place in (place for change in culprits[:MAX_CULPRITS] for place in self._reasons(change)):
                places.setdefault((place.file, place.line), place)
            yield replace(failure, related=tuple(places.values()))

    def _reasons(self, change: MadeChange) -> Iterator[Related]:
        state = change.resource
        message = f"{state.address} is {_PAST.get(change.action, 'kept')}"
        if not change.because:
            yield self._place_of(state, f"{message}.", Relation.CHANGE)
            return
        message += f", because of {listed(change.because)}."
        places = (
            self.origins.of(f"{state.address}.properties.{change.because[0]}")
            if self.attempt.has_succeeded
            else []
        )
        start, *ends = places or [self._place_of(state, message)]
        yield from (replace(start, message=message, relation=Relation.CHANGE), *ends)

    # Diagnostics

    def _listed(self) -> list[Mapping[str, Value]]:
        entries = self.run.expect.get("diagnostics") or []
        return [{"code": entry} if isinstance(entry, str) else entry for entry in entries]

    def _unlisted(self) -> list[Diagnostic]:
        wanted = self._listed()
        return [
            found for found in self.attempt.occurrences if not any(self._is(found, entry) for entry in wanted)
        ]

    def _is(self, found: Diagnostic, entry: Mapping[str, Value]) -> bool:
        file = join(self.run.source.file, entry["file"].replace("\\", "/")) if "file" in entry else found.file
        return (
            all(entry[key] == getattr(found, key) for key in ("code", "severity", "line") if key in entry)
            and entry.get("resource", found.resource) in (found.resource, found.family)
            and entry.get("message", "") in found.message
            and file == found.file
        )

    def _diagnostics(self) -> Iterator[Diagnostic]:
        """All that is listed must be found, and each error be listed. An empty list allows no warning."""
        wanted, occurrences, at = self._listed(), self.attempt.occurrences, self._source / "diagnostics"
        for index, entry in enumerate(wanted):
            address = entry.get("resource")
            if address and not (self.addresses.is_involved(address) or self.addresses.is_possible(address)):
                raise ProblemError(self.addresses.unknown(address, at / index / "resource"))
        grave = (Severity.ERROR,) if wanted else (Severity.ERROR, Severity.WARNING)
        surplus = [found for found in self._unlisted() if found.severity in grave]
        lacking = [entry for entry in wanted if not any(self._is(found, entry) for found in occurrences)]
        if surplus or lacking:
            names = {entry["code"] for entry in wanted}
            near = [found for found in occurrences if any(entry["code"] == found.code for entry in lacking)]
            got = (
                found.code for found in occurrences if found.severity != Severity.NOTE or found.code in names
            )
            expected = self.run.expect["diagnostics"] or []
            hint = "A diagnostic has that code, but differs in another field." if near else None
            yield self._failure("The diagnostics", expected, list(dict.fromkeys(got)), at, hint)
            yield from summarise([*surplus, *near])


def _first(checks: Iterator[Iterator[Diagnostic]]) -> list[Diagnostic]:
    return next(filter(None, map(list, checks)), [])


def _split(written: str, names: Mapping[str, object]) -> tuple[str, Path]:
    """A name, which may hold dots itself, and the keys that follow it."""
    parts = written.split(".")
    length = next((length for length in range(len(parts), 0, -1) if ".".join(parts[:length]) in names), 1)
    return ".".join(parts[:length]), tuple(parts[length:])


def _properties(state: ResourceState) -> Mapping[str, Value]:
    """A nested template also has those that are left to their defaults."""
    has_parameters = state.nested and state.resource_type.properties is None
    return {**(state.nested.parameters if state.nested and has_parameters else {}), **state.properties}


def _hint(expected: Value, got: Value) -> str | None:
    """Names a difference that is easily missed, or that lies past the end of what is shown."""
    if expected == MASK:
        return "The value holds a secret, so neither is shown in full."
    if matcher_in(expected):
        return None
    if isinstance(expected, dict) and len(expected) == 1 and (key := next(iter(expected))).startswith("$"):
        return f"Did you mean {meant}?" if (meant := nearest(key, MATCHERS)) else None
    if isinstance(expected, dict) and isinstance(got, dict):
        sides = {"lacks": expected.keys() - got.keys(), "also has": got.keys() - expected.keys()}
        return " ".join(f"It {how} {listed(sorted(keys))}." for how, keys in sides.items() if keys)
    if isinstance(expected, list) and isinstance(got, list):
        return f"Its length is {len(got)}, not {len(expected)}."
    if isinstance(expected, str) and isinstance(got, str) and "\n" in expected + got:
        pairs = enumerate(zip_longest(expected.split("\n"), got.split("\n")), 1)
        for number, lines in (pair for pair in pairs if pair[1][0] != pair[1][1]):
            spelt = ["its end" if line is None else describe(line, WIDTH) for line in lines]
            return "In line {}: expected {}, got {}.".format(number, *spelt)
    if isinstance(expected, str) != isinstance(got, str) and str(expected).lower() == str(got).lower():
        return "One is text, and the other is not."
    return None
