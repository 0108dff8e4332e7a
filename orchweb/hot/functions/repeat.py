"""`repeat`, which makes a list of copies of a template."""

import itertools
import math
from collections.abc import Iterable, Sequence

from msgspec import Struct

from orchweb.hot.evaluation.evaluator import Invocation
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.functions.declare import function, malformed, require_keys
from orchweb.hot.values import Value, measure
from orchweb.hot.versions import KILO, NEWTON, PIKE


def _shape(argument: Expression, version: str) -> None:
    require_keys(argument, "for_each", "template")
    if not isinstance(argument["for_each"], dict | Call):
        raise malformed("a map from placeholders to lists as its for_each")
    if version >= PIKE and not isinstance(argument.get("permutations", True), bool):
        raise malformed("true or false, written out, as its permutations")


def _unread(argument: Value, version: str) -> set[str]:
    return set(argument) - {"for_each", "template", *(["permutations"] if version >= PIKE else [])}


@function(
    "repeat",
    "Fills a template in for each item of some lists.",
    since=KILO,
    shape=_shape,
    positional=True,
    ignores=_unread,
)
def repeat(argument: Value, call: Invocation) -> list[Value]:
    loops, template = argument["for_each"], argument["template"]
    if not isinstance(loops, dict) or not loops:
        message = "{function} needs a map with at least one placeholder as its for_each, not {value}."
        raise call.refusal(message, value=loops, at=("for_each",))
    permute = call.version < PIKE or argument.get("permutations", True)
    lists = [_items(key, items, call, permute) for key, items in loops.items()]
    rows: Iterable[Sequence[Value]]
    if permute:
        count, rows = math.prod(map(len, lists)), itertools.product(*lists)
    elif len(lengths := {len(items) for items in loops.values() if items is not None}) > 1:
        message = "{function} without permutations needs lists of one length, but their lengths are {detail}."
        raise call.refusal(message, detail=sorted(lengths), at=("for_each",))
    else:
        count, rows = min(map(len, lists)), zip(*lists, strict=False)
    copier = _Copier(call, size=count * measure(template).size)
    call.reserve(copier.size)
    return [copier.copy(template, dict(zip(loops, row, strict=True))) for row in rows]


def _items(key: str, items: Value, call: Invocation, permute: bool) -> list[Value]:
    if isinstance(items, list | None) or (isinstance(items, dict) and permute and call.version >= NEWTON):
        return list(items or ())
    hint = f"It walks a map's keys from heat_template_version {NEWTON}, unless permutations is false."
    message, is_map = "{function} needs a list for {detail}, not {value}.", isinstance(items, dict)
    raise call.refusal(message, detail=key, value=items, at=("for_each", key), hint=hint if is_map else None)


class _Copier(Struct):
    call: Invocation
    size: int
    """The size of all the copies, with the replacements made so far."""

    def copy(self, template: Value, row: dict[str, Value]) -> Value:
        if isinstance(template, list):
            return [self.copy(item, row) for item in template]
        if isinstance(template, dict):
            return {self._fill(key, row): self.copy(item, row) for key, item in template.items()}
        return self._fill(template, row) if isinstance(template, str) else template

    def _fill(self, text: str, row: dict[str, Value]) -> str:
        """Placeholders are replaced in turn, so a later one is found in what an earlier one put in."""
        for key, item in row.items():
            if not isinstance(item, str):
                message = "{function} can put only text in place of {detail}, not {value}."
                raise self.call.refusal(message, detail=key, value=item, at=("for_each", key))
            self.size += text.count(key) * (len(item) - len(key))
            self.call.reserve(self.size)
            text = text.replace(key, item)
        return text
