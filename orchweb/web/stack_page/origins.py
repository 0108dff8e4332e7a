"""Where a value came from, laid out for a page."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct, field

from orchweb.engine.provenance import NoSuchValueError, Step
from orchweb.graph.model import Graph, Node
from orchweb.hot.values import MASK, Value
from orchweb.stacks.models import Stack
from orchweb.stacks.provenance import trace_value
from orchweb.web.display.excerpts import Excerpt, ShownSources
from orchweb.web.display.values import ValueFormatter, shortened

MAX_FORKS = 8
"""Deeper forks are left to a trace that starts there."""
MAX_EXCERPTS = 60
_LONGEST = 2_000
_ENDS = ("literal", "file", "setting", "default", "reference")


class ShownStep(Struct, frozen=True):
    step: Step
    node: Node | None
    text: str | None
    """None if the value is the same as the step before's."""
    excerpt: Excerpt | None
    overridden: "list[ShownStep]" = field(default_factory=list)
    forks: "list[list[ShownStep]]" = field(default_factory=list)
    """A chain for each source, if the step has several."""

    @property
    def is_end(self) -> bool:
        return not (self.step.sources or self.step.cut)

    @property
    def names_its_kind(self) -> bool:
        return self.step.kind not in (*_ENDS, "function")

    @property
    def goes_on_elsewhere(self) -> bool:
        return bool(self.step.path) and (self.step.cut or (len(self.step.sources) > 1 and not self.forks))


@lru_cache(maxsize=32)
def _masked_trace(stack: Stack, version: int, path: str) -> Step:
    """Tracing expands templates, so it is not done again for each fold or zoom of the same page."""
    return trace_value(stack, path, revealed=False)


class Origin:
    def __init__(self, stack: Stack, graph: Graph, path: str, formatter: ValueFormatter) -> None:
        self.path, self.problem = path, ""
        self.chain: list[ShownStep] = []
        self.first_null: Step | None = None
        self.has_secrets = False
        self._formatter, self._excerpts, revealed = formatter, 0, formatter.revealed
        self._sources = stack.revision and ShownSources(stack, stack.revision)
        self._nodes = graph.by_address
        try:
            version = stack.root.run.version
            top = trace_value(stack, path, revealed=True) if revealed else _masked_trace(stack, version, path)
        except NoSuchValueError as error:
            self.problem = str(error)
        else:
            self.chain = self._chain(top, None, 0)
            nulls = (step for step in _steps(top) if step.first_null)
            self.first_null = next(nulls, None) if _holds_null(top.value) else None
            self.has_secrets = revealed or any(MASK in str(step.value) for step in _steps(top))

    def _chain(self, step: Step, before: Step | None, depth: int) -> list[ShownStep]:
        """Steps with one source follow each other, so that a long way does not drift to the right."""
        chain = [self._shown(step, before)]
        while len(step.sources) == 1:
            before, step = step, step.sources[0]
            chain.append(self._shown(step, before))
        if depth < MAX_FORKS or not step.path:
            chain[-1].forks.extend(self._chain(source, step, depth + 1) for source in step.sources)
        return chain

    def _shown(self, step: Step, before: Step | None) -> ShownStep:
        text = self._formatter.text(step.value)
        is_repeat = before and step.sources and self._formatter.text(before.value) == text
        return ShownStep(
            step,
            self._nodes.get(step.resource) if not before or before.resource != step.resource else None,
            None if is_repeat else shortened(text, _LONGEST),
            self._excerpt(step) if step.kind == "function" or not step.sources else None,
            [
                ShownStep(loser, None, self._formatter.text(loser.value)[:_LONGEST], None)
                for loser in step.overridden
            ],
        )

    def _excerpt(self, step: Step) -> Excerpt | None:
        self._excerpts += 1
        if (
            self._sources
            and not step.operation
            and step.file
            and step.line
            and self._excerpts <= MAX_EXCERPTS
        ):
            return self._sources.line(step.file, step.line)
        return None


def _steps(step: Step) -> Iterator[Step]:
    yield step
    for source in step.sources:
        yield from _steps(source)


def _holds_null(value: Value) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_null, value.values() if isinstance(value, dict) else value))
    return value is None
