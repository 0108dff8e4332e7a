"""What lies behind an expression. The keys that are being followed go on into it wherever they can."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.provenance import assembling
from orchweb.engine.provenance.keys import dotted, holds, reach
from orchweb.engine.provenance.steps import Lead
from orchweb.engine.tree import StackNode
from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Path, SourceRef
from orchweb.hot.evaluation.evaluator import ABSENT, Evaluation
from orchweb.hot.evaluation.expressions import Call, Entries, Expression, Items, is_constant
from orchweb.hot.values import Secret, Value, describe, opened, reveal


class Surroundings(Protocol):
    """The stack that expressions are written in."""

    node: StackNode

    def hides(self, path: Path) -> bool: ...

    def named(self, function: str, words: Path, keys: Path) -> Iterator[Lead]: ...

    def facade(self, part: str, keys: Path) -> Iterator[Lead]: ...


MAX_NOTES = 20
_ALL_KEYS = ((), ("params",))
"""The parts of a `str_replace`'s argument that hold all its keys."""
_OPERATORS = ("not", "and", "or")


class Expressions(Struct, frozen=True):
    """The expressions of one stack that belong to the resource at `address`."""

    stack: Surroundings
    address: str

    def value(self, expression: Expression, source: SourceRef) -> Value:
        return Evaluation(self.stack.node.scope).value(expression, source)

    def behind(self, expression: Expression, source: SourceRef, keys: Path = ()) -> Iterator[Lead]:
        """One lead for a call or a constant, and one for each of those in a list or map that mixes them."""
        while keys and isinstance(expression, Items | Entries):
            if (step := self._written_as(expression, keys[0])) is None:
                break
            holder: Expression = expression
            expression, source, keys = holder[step], source / step, keys[1:]
        for slot, part in _parts(expression, ()):
            lead = self._lead(part, source.below(slot), () if slot else keys)
            if slot:
                hidden = self.stack.hides(slot)
                lead = replace(lead, label=f"{dotted(*slot)}: {lead.label}", hidden=hidden)
            yield lead

    def at(self, expression: Expression, source: SourceRef, path: Path) -> Iterator[Lead]:
        """`path` leads through the template's text, and so into calls, and then on into a value."""
        while path:
            if isinstance(expression, Call) and path[0] == expression.function.name:
                expression = expression.argument
            elif isinstance(expression, Items | Entries) and holds(expression, path[:1]):
                expression = expression[path[0]]  # type: ignore[index]
            else:
                break
            source, path = source / path[0], path[1:]
        return self.behind(expression, source, path)

    def condition(self, expression: Expression, source: SourceRef) -> Lead:
        scope = self.stack.node.scope
        if not (isinstance(expression, str) and expression in scope.conditions):
            return self._lead(expression, source, ())
        body, defined = scope.conditions[expression]
        evaluation = Evaluation(scope)
        lead = Lead("condition", expression, evaluation.truth(expression, source), defined, self.address)
        if evaluation.problems:  # The condition may depend on itself.
            return replace(lead, note=evaluation.problems[0].message)
        return replace(lead, sources=lambda: self.behind(body, defined))

    def _written_as(self, expression: Items | Entries, key: str | int) -> str | int | None:
        """An item's index in the template differs from that in the value if an `if` left others out."""
        if isinstance(expression, Entries):
            return key if key in expression else None
        evaluate, present = Evaluation(self.stack.node.scope).evaluate, list(range(len(expression)))
        for index, item in enumerate(expression):
            if isinstance(item, Call) and item.function.name == "if" and evaluate(item) is ABSENT:
                present.remove(index)
        return present[key] if isinstance(key, int) and key < len(present) else None

    def _lead(self, expression: Expression, source: SourceRef, keys: Path) -> Lead:
        if not isinstance(expression, Call):
            keys, value = reach(self.value(expression, source), keys)
            return Lead("literal", "written here", value, source.below(keys), self.address)
        call, evaluation = expression, Evaluation(self.stack.node.scope)
        keys, value = reach(evaluation.value(call, source), keys)
        own = [
            problem
            for problem in evaluation.problems
            if problem.cause is None and _lies_in(problem.source, call)
        ]
        note = " ".join(filter(None, (own[0].message, own[0].hint))) if own else ""
        missed = any(problem.code is codes.PATH_MISSES for problem in own)
        lead = Lead(
            "function", call.function.name, value, call.source, self.address, note=note, missed=missed
        )
        follow = _FOLLOWERS.get(call.function.name)
        return lead if call.problem else (follow or _any)(self, call, keys, lead)


Follower = Callable[[Expressions, Call, Path, Lead], Lead]
"""Completes the lead of a call."""


def _lies_in(source: SourceRef | None, call: Call) -> bool:
    """Whether a problem is the call's own, and not that of a call in its argument."""
    if source is None or source.path[: len(call.source.path)] != call.source.path:
        return False
    inner = (part.source.path for _, part in _parts(call.argument, ()) if isinstance(part, Call))
    return not any(source.path[: len(path)] == path for path in inner)


def _parts(expression: Expression, slot: Path) -> Iterator[tuple[Path, Expression]]:
    if isinstance(expression, Items | Entries):
        for key, part in expression.items() if isinstance(expression, Entries) else enumerate(expression):
            yield from _parts(part, (*slot, key))
    else:
        yield slot, expression


def _any(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    lead = replace(lead, computes=True)
    if call.function.name in _OPERATORS:
        operands = [((), call.argument)] if call.function.name == "not" else _numbered(call.argument)
        return replace(
            lead,
            sources=lambda: (here.condition(operand, call.source.below(slot)) for slot, operand in operands),
        )
    return replace(lead, sources=lambda: here.behind(call.argument, call.source))


def _numbered(items: Iterable[Expression]) -> list[tuple[Path, Expression]]:
    return [((index,), item) for index, item in enumerate(items)]


def _if(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    condition = here.condition(call.argument[0], call.source / 0)
    truth = Evaluation(here.stack.node.scope).truth(call.argument[0], call.source / 0)
    taken = [index for index in range(1, len(call.argument)) if truth is (index == 1)]
    branch = (here.behind(call.argument[index], call.source / index, keys) for index in taken)
    note = f"The condition is {describe(truth)}." if isinstance(truth, bool) else ""
    return replace(lead, note=lead.note or note, chooses=True, sources=lambda: chain(*branch, [condition]))


def _lookup(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    """What `get_param`, `get_attr` or `get_resource` names, and whatever computed those names."""
    argument = here.value(call.argument, call.source)
    words = argument if isinstance(argument, list) else [argument]
    plain = tuple(takewhile(lambda word: isinstance(word, str | int), words))
    keys = keys if len(plain) == len(words) else ()
    label = f"{lead.label} {dotted(*(word if isinstance(word, str) else describe(word) for word in words))}"

    def sources() -> Iterator[Lead]:
        if plain:
            yield from here.stack.named(call.function.name, plain, keys)
        if not is_constant(call.argument):
            yield from (
                behind for behind in here.behind(call.argument, call.source) if behind.kind != "literal"
            )

    return replace(
        lead, label=label, chooses=len(plain) > 1 or call.function.name != "get_attr", sources=sources
    )


def _get_file(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    if not isinstance(call.argument, str):
        return _any(here, call, keys, lead)
    file = here.stack.node.tree.bundle.name_of(call.argument, call.source.file)
    return replace(lead, kind="file", label=f"get_file {call.argument}", file=file)


def _resource_facade(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    return replace(lead, sources=lambda: here.stack.facade(call.argument, keys))


def _map_merge(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    maps = opened(here.value(call.argument, call.source))
    if not keys or not isinstance(maps, list):
        return _any(here, call, keys, lead)
    winner, *losers = (index for index in reversed(range(len(maps))) if holds(maps[index], keys[:1]))
    lost = [
        replace(behind, sources=tuple)
        for index in losers
        if holds(maps[index], keys)
        for behind in here.behind(call.argument, call.source, (index, *keys))
    ]
    return replace(
        lead, overridden=lost, sources=lambda: here.behind(call.argument, call.source, (winner, *keys))
    )


def _map_replace(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    if not keys:
        return _any(here, call, keys, lead)
    entries, changes = reveal(here.value(call.argument, call.source))
    names, values = ((changes or {}).get(part) or {} for part in ("keys", "values"))
    old = next((key for key in entries if names.get(key) == keys[0]), keys[0])
    if old not in entries:
        return _any(here, call, keys, lead)
    paths: list[Path] = [(0, old, *keys[1:])]
    if isinstance(entries[old], str) and entries[old] in values:
        paths = [(1, "values", entries[old], *keys[1:]), (0, old)]
    return replace(
        lead, sources=lambda: chain(*(here.behind(call.argument, call.source, at) for at in paths))
    )


def _list_concat(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    lists = here.value(call.argument, call.source)
    if not keys or isinstance(lists, Secret):
        return _any(here, call, keys, lead)
    items = [(outer, inner) for outer, part in enumerate(reveal(lists)) for inner in range(len(part or ()))]
    within = (*items[int(keys[0])], *keys[1:])
    return replace(lead, sources=lambda: here.behind(call.argument, call.source, within))


def _argument(here: Expressions, call: Call) -> assembling.Argument:
    return lambda *path: next(here.behind(call.argument, call.source, path))


def _list_join(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    values = here.value(call.argument, call.source)
    return replace(
        _any(here, call, keys, lead), assembly=lambda: assembling.joined(values, _argument(here, call))
    )


def _str_replace(here: Expressions, call: Call, keys: Path, lead: Lead) -> Lead:
    values, argument = opened(here.value(call.argument, call.source)), _argument(here, call)

    def sources() -> Iterator[Lead]:
        notes, slots = assembling.matches(values), (slot for slot, _ in _parts(call.argument, ()))
        for slot, behind in zip(slots, here.behind(call.argument, call.source), strict=True):
            keys = slot[1:2] if slot[:1] == ("params",) else ()
            told = [notes[key] for key in keys or notes if key in notes] if keys or slot in _ALL_KEYS else []
            yield replace(behind, note=" ".join([behind.note, *told[:MAX_NOTES]]).strip())

    return replace(
        lead, computes=True, sources=sources, assembly=lambda: assembling.replaced(values, argument)
    )


_FOLLOWERS: dict[str, Follower] = {
    **dict.fromkeys(("str_replace", "str_replace_strict", "str_replace_vstrict"), _str_replace),
    "list_join": _list_join,
    "if": _if,
    "get_param": _lookup,
    "get_attr": _lookup,
    "get_resource": _lookup,
    "Ref": _lookup,
    "get_file": _get_file,
    "resource_facade": _resource_facade,
    "map_merge": _map_merge,
    "map_replace": _map_replace,
    "list_concat": _list_concat,
}
