"""Where a checkout's file is not what was deployed. Comments, layout and the order of keys do not count."""

from collections.abc import Iterator

from msgspec import Struct

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document, Path, SourceMap, SourceRange, SourceRef, split_lines
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value

ABSENT = object()
MAX_PER_FILE = 5


class CheckoutDifference(Struct, frozen=True):
    path: Path
    ours: Value
    deployed: Value


def find_differences(ours: Value, deployed: Value, path: Path = ()) -> Iterator[CheckoutDifference]:
    if isinstance(ours, dict) and isinstance(deployed, dict):
        for key in ours | deployed:
            yield from find_differences(ours.get(key, ABSENT), deployed.get(key, ABSENT), (*path, key))
    elif isinstance(ours, list) and isinstance(deployed, list) and len(ours) == len(deployed):
        for index, pair in enumerate(zip(ours, deployed, strict=True)):
            yield from find_differences(pair[0], pair[1], (*path, index))
    elif ours != deployed or isinstance(ours, bool) != isinstance(deployed, bool):
        yield CheckoutDifference(path, ours, deployed)


def as_problems(found: list[tuple[SourceRef, CheckoutDifference]]) -> Iterator[Problem]:
    """The deployed value is not quoted: in a file that has changed, nothing says that it is no secret."""
    for number, (source, difference) in enumerate(found[:MAX_PER_FILE], 1):
        if difference.ours is ABSENT:
            message = "{name} was deployed, but is not in the checkout."
        elif difference.deployed is ABSENT:
            message = "{name} is in the checkout, but was not deployed."
        else:
            message = "{name} was deployed with another value than the checkout has."
        rest = [later.dotted for later, _ in found[number:]] if number == MAX_PER_FILE else []
        hint = f"These differ too: {listed(rest)}." if rest else None
        yield codes.CHECKOUT_DIFFERS(message, name=source.dotted or source.file, at=source, hint=hint)


def script_differences(name: str, ours: str, deployed: str) -> Iterator[Problem]:
    if ours == deployed:
        return
    mine, theirs = split_lines(ours), split_lines(deployed)
    same = next((n for n, pair in enumerate(zip(mine, theirs, strict=False)) if pair[0] != pair[1]), None)
    line = min(len(mine), (len(theirs) if same is None else same) + 1)
    source = SourceRef(Document(name, None, lambda: SourceMap(ours)), exact=SourceRange(line, 1, line))
    what = "line endings" if mine == theirs else "text here"
    yield codes.CHECKOUT_DIFFERS(f"{{name}} was deployed with other {what}.", name=name, at=source)
