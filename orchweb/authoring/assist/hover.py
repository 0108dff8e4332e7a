"""What there is to say of the name under the cursor: its schema, and its value as far as that is known."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from msgspec import Struct

from orchweb.authoring.assist.forms import Candidate, NameKind
from orchweb.authoring.assist.library import Library
from orchweb.authoring.assist.syntax import Spot
from orchweb.authoring.assist.text import Extent
from orchweb.authoring.assist.words import FileWords, Word
from orchweb.engine.plan.validate import Validation
from orchweb.engine.tree import StackNode
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.evaluation.evaluator import Evaluation
from orchweb.hot.evaluation.expressions import is_constant
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.secrets import Secrets
from orchweb.hot.template.expression_parser import parse
from orchweb.hot.values import MASK, Secret, Unknown, Value, transform

MAX_STACKS = 50
MAX_VALUES = 4
MAX_CHARACTERS = 1_500
_LOOK_UPS = ("get_param", "get_attr", "get_resource", "get_file", "Ref")


class ShownValue(Struct, frozen=True):
    caption: str
    text: str


class Hover(Struct, frozen=True):
    extent: Extent
    title: str
    about: tuple[str, ...]
    values: tuple[ShownValue, ...] = ()


class _Question(Struct, frozen=True):
    file: str
    ask: Callable[[StackNode, Secrets], Iterable[Value]]
    """Gives the value in one use of the file, if it has one."""


class Hovering:
    """The schema needs only the text. The value needs a validation of that same text."""

    def __init__(self, library: Library, file: str, offset: int) -> None:
        self._words = FileWords(library, file)
        self._word = self._words.at(offset)
        self._questions = list(self._ask(self._word)) if self._word else []

    @property
    def wants_values(self) -> bool:
        return bool(self._questions)

    def answer(self, validations: Iterable[Validation] = (), known: Secrets | None = None) -> Hover | None:
        """`known` are further secrets to mask."""
        meanings = self._word.meanings if self._word else ()
        meaning = next((found for found in meanings if found.kind is not NameKind.UNKNOWN), None)
        if self._word is None or meaning is None:
            return None
        values = self._values(list(validations), known or Secrets())
        is_worth_showing = meaning.about or meaning.detail or values
        return (
            Hover(self._word.extent, title_of(meaning), meaning.about, values) if is_worth_showing else None
        )

    def _ask(self, word: Word) -> Iterator[_Question]:
        file, spot = self._words.file, word.spot
        kinds = {found.kind for found in word.meanings}
        declared = [symbol for symbol in word.symbols if len(symbol.path) == 2]
        if NameKind.CONDITION not in kinds and (call := self._call_around(spot, NameKind.FUNCTION in kinds)):
            yield _Question(file, _at(call.path, self._words.form(call).is_condition))
        elif NameKind.PROPERTY in kinds and spot.value:
            yield from [_Question(file, _at(spot.path))] if spot.value.text is None else ()
        elif NameKind.PARAMETER in kinds and spot.path[0] == "resources":
            yield _Question(file, _at(spot.path))
        elif NameKind.RESOURCE not in kinds and NameKind.TYPE not in kinds:
            yield from (_Question(symbol.file, _declared(*map(str, symbol.path))) for symbol in declared)

    def _call_around(self, spot: Spot, is_function: bool) -> Spot | None:
        """The call that a word is the function of, or the look-up that it is an argument of."""
        if is_function or spot.value or not spot.parent:
            return spot.parent if is_function else None
        call = spot.parent.parent if isinstance(spot.step, int) else spot.parent
        return call if call and self._words.form(call).function in _LOOK_UPS else None

    def _values(self, validations: list[Validation], known: Secrets) -> tuple[ShownValue, ...]:
        for validation in validations:
            known |= validation.secrets
        places: dict[str, dict[str, None]] = {}
        for question in self._questions:
            stacks = (stack for found in validations for stack in _stacks(found.node))
            uses = (stack for stack in stacks if stack.template.source.file == question.file)
            for stack in islice(uses, MAX_STACKS):
                for value in question.ask(stack, known):
                    places.setdefault(_shown(value, known), {})[known.mask(_place(stack))] = None
        if len(places) == 1:
            return (ShownValue("Value", *places),)
        return tuple(
            ShownValue(f"Value in {_some(list(where))}", text)
            for text, where in islice(places.items(), MAX_VALUES)
        )


def title_of(meaning: Candidate) -> str:
    noun = "" if meaning.kind in (NameKind.KEY, NameKind.VALUE) else f"{meaning.kind} "
    return f"{noun}{meaning.name}: {meaning.detail}" if meaning.detail else f"{noun}{meaning.name}"


def _stacks(root: StackNode | None) -> Iterator[StackNode]:
    pending = [root] if root else []
    for stack in pending:
        yield from () if stack.state.is_group else [stack]
        pending += filter(None, (node.child or node.sample for node in stack.nodes.values()))


def _place(stack: StackNode) -> str:
    if stack.parent:
        return str(stack.state.address)
    blueprint = stack.tree.blueprint
    return " with ".join([blueprint.template, *blueprint.environments[-1:]])


def _some(places: list[str]) -> str:
    return places[0] if len(places) == 1 else f"{places[0]} and {len(places) - 1} more"


def _at(path: Path, is_condition: bool = False) -> Callable[[StackNode, Secrets], Iterator[Value]]:
    def ask(stack: StackNode, secrets: Secrets) -> Iterator[Value]:
        top = stack.template.source
        written = Selector(path).select(top.document.data)
        expression = parse(written, top.below(path), stack.template.version, condition=is_condition)
        if not is_constant(expression):
            value = Evaluation(stack.scope).value(expression, top.below(path))
            looked_up = Selector(("get_param",)).select(written)
            names = {*path[2:], *map(str, looked_up[:1] if isinstance(looked_up, list) else [looked_up])}
            is_secret = names & secrets.names or _spells_a_secret(top.below(path), stack.tree.secrets)
            yield Secret(value) if is_secret else value

    return ask


def _spells_a_secret(source: SourceRef, secrets: Secrets) -> bool:
    """A secret that is too short to be searched for is known only by its place."""
    if (node := source.node) is None:
        return False
    start, end = ((mark.line + 1, mark.column + 1) for mark in (node.start_mark, node.end_mark))
    return any(
        file == source.file and start <= (line, column) < end for file, line, column, _ in secrets.spans
    )


def _declared(section: str, name: str) -> Callable[[StackNode, Secrets], Iterator[Value]]:
    def ask(stack: StackNode, secrets: Secrets) -> Iterator[Value]:
        if section == "parameters" and name in stack.parameters:
            yield Secret(None) if name in secrets.names else stack.parameters[name]
        elif section == "outputs" and name in stack.state.outputs:
            yield stack.state.outputs[name].value
        elif section == "conditions" and name in stack.template.conditions:
            yield Evaluation(stack.scope).truth(name, stack.template.conditions[name][1])

    return ask


def _shown(value: Value, secrets: Secrets) -> str:
    """A long value is cut only once it is masked."""
    if isinstance(value, Unknown):
        return secrets.mask(f"Not known yet: it comes from {value.origin}.")
    spelt = transform(value, lambda part: f"<{part.origin}>" if isinstance(part, Unknown) else part)
    masked = secrets.mask_value(secrets.mark_settings(spelt))
    if isinstance(masked, str) and ("\n" in masked or masked == MASK):
        text = masked.rstrip("\n")
    elif len(text := json.dumps(masked, ensure_ascii=False, default=str)) > 80:
        text = json.dumps(masked, ensure_ascii=False, default=str, indent=2)
    return text if len(text) <= MAX_CHARACTERS else f"{text[:MAX_CHARACTERS]}…"
