"""Finds the name that a wrong one was probably meant to be, and lists the choices."""

import difflib
import operator
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import chain, islice, takewhile

from msgspec import Struct, field

from orchweb.hot.diagnostics.extras import Correction, Extras

_FEW = 32
"""Fewer names than this are always searched."""
_FULL_SEARCHES = 8
"""More names than that are all searched for this many wrong ones, and then indexed."""
LONGEST = 100
"""A name of more letters than this is a typo of no other."""
_INVISIBLE = re.compile("[\xa0\xad\u2000-\u200b\u200e\u200f\u202f\u2060\u3000\ufeff]")
"""Web pages and word processors bring these in. They look like a space, or like nothing."""


class Typos:
    """A typo is one letter added, dropped, changed or moved. Case and punctuation do not count."""

    def __init__(self, names: Iterable[str], shortest: int = 4) -> None:
        self._shortest = shortest
        self._names: dict[str, list[str]] = {}
        for name in names:
            for variant in self._variants(name):
                self._names.setdefault(variant, []).append(name)
        self.meant = lru_cache(maxsize=1024)(self._meant)

    def of(self, word: str) -> Iterator[str]:
        """The names that the word is a typo of. Some come more than once."""
        return chain.from_iterable(self._names.get(variant, ()) for variant in self._variants(word))

    def _meant(self, word: str) -> str | None:
        return next((names[-1] for names in map(self._names.get, self._variants(word)) if names), None)

    def _variants(self, word: str) -> list[str]:
        """Two words are a typo apart if dropping at most one letter from each makes them the same."""
        letters = _letters(word)
        if not self._shortest <= len(letters) <= LONGEST:
            return [letters]
        return [letters, *(letters[:index] + letters[index + 1 :] for index in range(len(letters)))]


class _Names:
    """Many known names. Once many wrong ones have come, each is compared only with those most like it."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self._names = names
        self._answers: dict[tuple[str, float], str | None] = {}
        self._by_piece: dict[str, list[str]] = {}
        self._typos: Typos | None = None
        """None until every name has been indexed."""

    def nearest(self, word: str, cutoff: float, in_time: Callable[[str], bool]) -> str | None:
        if (word, cutoff) not in self._answers:
            if len(self._answers) == _FULL_SEARCHES:
                self._index(in_time)
            if not self._typos:
                answer = _closest(word, takewhile(in_time, self._names), cutoff)
            elif not (answer := _closest(word, takewhile(in_time, self._typos.of(word)), cutoff)):
                answer = _closest(word, self._sharing_pieces(word), cutoff)
            self._answers[word, cutoff] = answer
        return self._answers[word, cutoff]

    def rivals(self, word: str) -> Iterable[str]:
        """Some names, among which are all that lie one edit from the word."""
        return self._typos.of(word) if self._typos and len(_letters(word)) < LONGEST else self._names

    def _index(self, in_time: Callable[[str], bool]) -> None:
        typos = Typos(takewhile(in_time, self._names), shortest=1)
        for name in self._names:
            if not in_time(name):
                return
            for piece in _pieces(name):
                self._by_piece.setdefault(piece, []).append(name)
        self._typos = typos

    def _sharing_pieces(self, word: str) -> Iterator[str]:
        """The few names that share the most pieces with the word. The rarest pieces are counted first."""
        holders = sorted((self._by_piece.get(piece, ()) for piece in _pieces(word)), key=len)
        shared = Counter(islice(chain.from_iterable(holders), _FEW * _FEW))
        return (name for name, _ in shared.most_common(_FEW))


def _pieces(word: str) -> list[str]:
    marked = f"^{_letters(word)[:LONGEST]}$"
    return list(dict.fromkeys([marked[index : index + 3] for index in range(len(marked) - 2)]))


class _Budget(Struct):
    seconds: float = 1.0
    answers: dict[tuple[str, tuple[str, ...], float], str | None] = field(default_factory=dict)
    """Among few names."""
    _by_content: dict[tuple[str, ...], _Names] = field(default_factory=dict)
    _by_length: dict[int, tuple[Collection[str], _Names]] = field(default_factory=dict)

    def names(self, known: Collection[str]) -> _Names:
        """The very collection that came last with this length is taken to be unchanged, and is not read."""
        latest = self._by_length.get(len(known))
        if latest is None or latest[0] is not known:
            content = tuple(known)
            latest = self._by_length[len(known)] = (
                known,
                self._by_content.setdefault(content, _Names(content)),
            )
        return latest[1]


_budget: ContextVar[_Budget] = ContextVar("budget")


@contextmanager
def bounded_spelling() -> Iterator[None]:
    """Bound the time that a block spends on near spellings, and let it keep what it has worked out."""
    token = _budget.set(_Budget())
    try:
        yield
    finally:
        _budget.reset(token)


def nearest(name: object, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    budget, start = _budget.get(None) or _Budget(), time.thread_time()
    word, known = str(name)[:200].casefold(), known if isinstance(known, Collection) else tuple(known)
    if len(known) < _FEW:
        if (question := (word, tuple(known), cutoff)) not in budget.answers:
            budget.answers[question] = _closest(*question)
        return budget.answers[question]
    if budget.seconds <= 0:
        return None
    answer = budget.names(known).nearest(word, cutoff, lambda _: time.thread_time() - start < budget.seconds)
    budget.seconds -= time.thread_time() - start
    return answer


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
    rivals = known if len(known) < _FEW else (_budget.get(None) or _Budget()).names(known).rivals(written)
    certain = certain and not any(other != meant and _one_edit(written, other) for other in rivals)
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


def listed(names: Iterable[object], most: int = 12) -> str:
    names = names if isinstance(names, Collection) else list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, islice(names, most))) + more


def interval(minutes: int) -> str:
    """What follows "every", in the largest unit that is exact: "hour", "90 minutes" or "2 days"."""
    units = {"week": 7 * 24 * 60, "day": 24 * 60, "hour": 60, "minute": 1}
    count, unit = next((minutes // length, unit) for unit, length in units.items() if not minutes % length)
    return unit if count == 1 else f"{count:,} {unit}s"
