"""Where a value that a test did not expect came from, as the related places of its failure."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec import Struct

from orchweb.authoring.rehearsal.stack import Rehearsal
from orchweb.engine.provenance import NoSuchValueError, Step, trace
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.related import Related, Relation, line_of
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.values import describe

MAX_ENDS = 6


class Origins(Struct, frozen=True):
    rehearsal: Rehearsal
    bundle: Bundle
    parameters: Mapping[str, SourceRef]
    """Where the test gives each. To the engine they came with a request."""
    mocks: Mapping[str, SourceRef]
    """By the resource's address."""

    def of(self, path: str) -> list[Related]:
        """Where the value at a path of `explain --value` is defined, and where each way back from it ends."""
        if (top := self._trace(path)) is None:
            return []
        sizes = filter(
            None, map(self._trace, self._counts(top) if isinstance(top.value, list | dict) else ())
        )
        ends = list(dict.fromkeys(end for step in (*sizes, top) for end in self._ends(step, None)))[:MAX_ENDS]
        if not (top.file and top.line) or any((end.file, end.line) == (top.file, top.line) for end in ends):
            return ends
        message = f"The {top.kind} {top.label} is defined here."
        return [self.place(top.file, top.line, message, Relation.VALUE), *ends]

    def _trace(self, path: str) -> Step | None:
        store, limits = self.rehearsal.store, self.bundle.limits
        with suppress(NoSuchValueError):
            if store.operations:
                return trace(
                    store.blueprint, store.copy_of_root(), path, limits, store.secrets, revealed=False
                )
        return None

    def _counts(self, top: Step) -> list[str]:
        """The path of the count of the first group that is read, which says how many items there are."""
        groups = {
            str(state.address)
            for state in self.rehearsal.store.root.walk()
            if state.nested and state.nested.is_group
        }
        steps = [top]
        for step in steps:
            if step.kind == "attribute" and step.resource in groups:
                return [f"{step.resource}.properties.count"]
            steps += step.sources
        return []

    def place(self, file: str, line: int, message: str, relation: Relation) -> Related:
        document = self.bundle.parsed(file)
        snippet = line_of(document.lines, line) if document else None
        indent = len(snippet) - len(snippet.lstrip()) if snippet else 0
        return Related(file, line, indent + 1, message, relation, snippet)

    def _ends(self, step: Step, parameter: Step | None) -> Iterator[Related]:
        """`parameter` is the last on the way to `step`."""
        for source in step.sources:
            yield from self._ends(source, step if step.kind == "parameter" else parameter)
        if step.sources or step.cut:
            return
        purpose = f", for the parameter {parameter.label}" if parameter else ""
        how = {
            "literal": f"is written here{purpose}",
            "file": f"is read here{purpose}",
            "setting": f"is set here{purpose}",
            "default": f"is the default{purpose}",
            "mock": f"is mocked here, for {step.label}",
            "attribute": f"is the attribute {step.label}",
        }.get(step.kind, f"is {step.label}")
        message = f"{describe(step.value)} {how}. {step.note}".strip()
        if given := self._in_test(step, parameter):
            yield Related.at(given, message, Relation.PART)
        elif step.file and step.line:
            yield self.place(step.file, step.line, message, Relation.PART)

    def _in_test(self, step: Step, parameter: Step | None) -> SourceRef | None:
        if step.kind == "mock":
            return self.mocks.get(step.resource)
        if step.kind != "setting" or step.file or parameter is None:
            return None
        names = (name for name in self.parameters if f"{parameter.label}.".startswith(f"{name}."))
        return self.parameters.get(max(names, key=len, default=""))
