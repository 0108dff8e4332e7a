"""Finds the name that a wrong one was probably meant to be, and lists the choices."""

import difflib
import operator
import re
import time
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import islice, takewhile

from msgspec import Struct, field

from orchweb.hot.diagnostics.extras import Correction, Extras

_FEW = 32
"""Fewer names than this are always searched."""
_INVISIBLE = re.compile("[\xa0\xad\u2000-\u200b\u200e\u200f\u202f\u2060\u3000\ufeff]")
"""Web pages and word processors bring these in. They look like a space, or like nothing."""


class _Budget(Struct):
    seconds: float = 1.0
    answers: dict[tuple[str, tuple[str, ...], float], str | None] = field(default_factory=dict)


_budget: ContextVar[_Budget] = ContextVar("budget")


@contextmanager
def bounded_spelling() -> Iterator[None]:
    """Bound the time that a block spends on near spellings, which grows with mistakes times names."""
    token = _budget.set(_Budget())
    try:
        yield
    finally:
        _budget.reset(token)


def nearest(name: object, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    budget, start = _budget.get(None) or _Budget(), time.thread_time()
    word, rest = str(name)[:200].casefold(), iter(known)
    few = tuple(islice(rest, _FEW))
    if len(few) < _FEW:
        if (word, few, cutoff) not in budget.answers:
            budget.answers[word, few, cutoff] = _closest(word, few, cutoff)
        return budget.answers[word, few, cutoff]
    if budget.seconds <= 0:
        return None
    if (question := (word, (*few, *rest), cutoff)) not in budget.answers:
        in_time = takewhile(lambda _: time.thread_time() - start < budget.seconds, question[1])
        budget.answers[question] = _closest(word, in_time, cutoff)
    budget.seconds -= time.thread_time() - start
    return budget.answers[question]


def _closest(word: str, known: Iterable[str], cutoff: float) -> str | None:
    by_folded: dict[str, str] = {}

    def folded() -> Iterator[str]:
        for candidate in known:
            by_folded[candidate.casefold()] = candidate
            yield candidate.casefold()

    close = difflib.get_close_matches(word, folded(), n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None


def suggest(name: object, known: Collection[str], plural: str | None = None) -> str | None:
    """A hint for an unknown name: a near spelling, else the choices if `plural` says what they are."""
    if near := nearest(name, known):
        return f"Did you mean {near}?"
    return f"The {plural} are: {listed(known)}." if plural and known else None


def misspelling(
    name: object,
    known: Collection[str],
    *,
    is_key: bool = False,
    position: int = 0,
    declared: bool = False,
    cutoff: float = 0.75,
) -> Extras:
    """The extras of an unknown name. Among names that an author has `declared`, a plural may be another."""
    if not (meant := nearest(name, known, cutoff)):
        return Extras()
    written = str(name)
    is_plural = declared and written.removesuffix("s") == meant.removesuffix("s")
    certain = is_slip(written, meant) and not is_plural
    certain = certain and not any(other != meant and _one_edit(written, other) for other in known)
    return Extras(misspelt=True, correction=Correction(written, meant, is_key, position, certain, declared))


def is_slip(written: str, meant: str) -> bool:
    """Whether two names differ only in case and separators, or by one slip of the hand in a longer word.

    Names such as `disk1` and `disk2`, or `net_a` and `net_b`, are siblings.
    """
    if not _one_edit(written, meant) or re.findall(r"\d+", written) != re.findall(r"\d+", meant):
        return False
    if _letters(written) == _letters(meant):
        return True
    ours, theirs = words_of(written), words_of(meant)
    differing = (pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1])
    return len(ours) == len(theirs) and all(max(map(len, pair)) > 3 for pair in differing)


def shared_start(first: Iterable[object], second: Iterable[object]) -> int:
    """How many items both begin with."""
    return sum(takewhile(bool, map(operator.eq, first, second)))


def words_of(text: str) -> list[str]:
    """Those of a name too, in snake case or in camel case."""
    return re.findall(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])", text)


def _letters(word: str) -> str:
    return re.sub(r"[-_. ]", "", word.casefold())


def _one_edit(first: str, second: str) -> bool:
    """At most one letter is added, dropped or changed, or two neighbours are swapped."""
    first, second = _letters(first), _letters(second)
    same = shared_start(first, second)
    first, second = first[same:], second[same:]
    is_swap = first[:2] == second[1::-1] and first[2:] == second[2:]
    return is_swap or first[1:] in (second, second[1:]) or first == second[1:]


def invisible_character(text: str) -> str | None:
    """A hint for a name that looks right, and is not."""
    if not (found := _INVISIBLE.search(text)):
        return None
    character = f"U+{ord(found[0]):04X} ({unicodedata.name(found[0]).lower()})"
    return f"The text holds the invisible character {character}."


LONGEST = 100


class Typos:
    """A typo is one letter added, dropped, changed or moved. Case and punctuation do not count."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {variant: name for name in names for variant in _variants(name)}
        self.meant = lru_cache(maxsize=1024)(self._meant)

    def _meant(self, word: str) -> str | None:
        return next((self._names[variant] for variant in _variants(word) if variant in self._names), None)


def _variants(word: str) -> list[str]:
    """Two words are a typo apart if dropping at most one letter from each makes them the same."""
    letters = _letters(word)
    if not 3 < len(letters) <= LONGEST:
        return [letters]
    return [letters, *(letters[:index] + letters[index + 1 :] for index in range(len(letters)))]


def listed(names: Iterable[object], most: int = 12) -> str:
    names = names if isinstance(names, Collection) else list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, islice(names, most))) + more


def interval(minutes: int) -> str:
    """What follows "every", in the largest unit that is exact: "hour", "90 minutes" or "2 days"."""
    units = {"week": 7 * 24 * 60, "day": 24 * 60, "hour": 60, "minute": 1}
    count, unit = next((minutes // length, unit) for unit, length in units.items() if not minutes % length)
    return unit if count == 1 else f"{count:,} {unit}s"
