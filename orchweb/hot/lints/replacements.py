"""Keys of `str_replace` that miss their place, or take a piece out of another word.

Only the template and the keys matter, so these are found even while the values are unknown.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import LONGEST, Typos
from orchweb.hot.evaluation.evaluator import Evaluation, Scope
from orchweb.hot.evaluation.expressions import Call, Expression, outer_calls
from orchweb.hot.functions.replacing import split_at_keys
from orchweb.hot.lints.walk import values_of
from orchweb.hot.problems import Problem
from orchweb.hot.template.reader import Template

_REPLACERS = ("str_replace", "str_replace_strict", "str_replace_vstrict")
_PLACEHOLDER = re.compile(r"(\$\{|\{\{|[$%@<{]|_{0,8})([A-Za-z](?:[\w-]*[A-Za-z0-9])?)(\}\}|[%@>}]|_{0,8})")
"""A name, with the marks before and after it."""
_ASSIGNED = re.compile(r"\b(\w+)=|\b(?:for|read(?: -\w+){0,4}) +(\w+)")
_SOURCES = re.compile(r"^[ \t]*(?:\.|source) +[\"/$]", re.MULTILINE)
_UNIT = re.compile(r"[KMGT](?:i?B)?")
_WORD_START, _WORD_END = re.compile(r"\w*"), re.compile(r"(?<!\w)\w*\Z")
_MAX_PLACES = 1_000
"""How many of the places that keys match are looked at."""


def lint_replacements(template: Template, scope: Scope) -> Iterator[Problem]:
    for expression, _ in values_of(template):
        for call in _replacements(expression):
            text, params = (_known(call, name, scope) for name in ("template", "params"))
            if isinstance(text, str) and isinstance(params, dict) and "" not in params:
                pieces, at = split_at_keys(text, params), call.source / "params"
                yield from _in_words(pieces, at)
                if call.function.name == "str_replace":  # The others refuse a key that goes unused.
                    yield from _near_misses(pieces, params, at)


def _replacements(expression: Expression) -> Iterator[Call]:
    for call in outer_calls(expression):
        if not call.problem:
            yield from [call] if call.function.name in _REPLACERS else ()
            yield from _replacements(call.argument)


def _known(call: Call, name: str, scope: Scope) -> Expression:
    """A secret keeps its mark, and so is neither text nor a map."""
    part = call.argument[name] if isinstance(call.argument, dict) else None
    return Evaluation(scope).value(part, call.source) if isinstance(part, Call) else part


def _near_misses(pieces: list[str], keys: Collection[str], at: SourceRef) -> Iterator[Problem]:
    """A map of keys is often shared between scripts, so an unused key alone means nothing."""
    used = set(pieces[1::2])
    unused = {
        parts[2]: parts
        for key in keys
        if key not in used and (parts := _PLACEHOLDER.fullmatch(key)) and _is_placeholder(parts)
    }
    if not unused:
        return
    rest, typos = "\n".join(pieces[::2]), Typos(unused)
    own, has_others = _variables(rest), bool(_SOURCES.search(rest))
    for word in {word[0]: word for word in _PLACEHOLDER.finditer(rest)}.values():
        key = unused.get(typos.meant(word[2]) or "") if _is_placeholder(word) else None
        is_variable = word[2] in own or (has_others and word[1] == "${" and word[2] in unused)
        if key and not is_variable and _is_alike(word, key):
            del unused[key[2]]
            yield codes.UNMATCHED_KEY(
                "The key {name} matches nothing, and {word} stays in the text.",
                name=key[0],
                word=word[0],
                at=at / key[0],
                hint="Spell the two alike.",
            )


def _variables(script: str) -> set[str]:
    """Those that a shell script sets for itself."""
    return {name for names in _ASSIGNED.findall(script) for name in names}


def _is_placeholder(parts: re.Match[str]) -> bool:
    return bool(parts[1]) or "_" in parts[2] or parts[2].isupper()


def _is_alike(word: re.Match[str], key: re.Match[str]) -> bool:
    """Both have the same kind of mark, and they are not just two of a numbered series."""
    first, second = (re.sub(r"\d", "", parts[2]) for parts in (word, key))
    return word[1][:1] == key[1][:1] and (word[2] == key[2] or first != second)


def _in_words(pieces: list[str], at: SourceRef) -> Iterator[Problem]:
    """A key that never stands alone is taken to be meant as part of a name, unless that is a variable's."""
    alone: set[str] = set()
    hits: dict[str, dict[str, bool]] = {}
    """By key: the words that it is part of, and whether that is a mistake whatever else it matches."""
    own = cache(lambda: _variables("\n".join(pieces[::2])))
    for index in islice(range(1, len(pieces), 2), _MAX_PLACES):
        before, key, after = pieces[index - 1][-LONGEST:], pieces[index], pieces[index + 1][:LONGEST]
        before = re.sub(r"\\[nrt]\Z", " ", before)
        head = _match(_WORD_END, before) if key[0].isalnum() else ""
        tail = _match(_WORD_START, after) if key[-1].isalnum() else ""
        if not (head or tail) or (not head and _UNIT.fullmatch(tail)):
            alone.add(key)
            continue
        word = head + key + tail
        is_joined = _is_one_word(head[-1:], key[0]) or _is_one_word(key[-1], tail[:1])
        if key[0] == "$":
            is_sure = word[1:] in own() or (is_joined and key.isupper())
            is_variable = is_sure
        else:
            is_read = key[0].isalnum() and before.removesuffix(head).endswith(("$", "${"))
            is_sure = is_read and is_joined
            is_variable = is_read or (key[0].isalnum() and after.removeprefix(tail).startswith("="))
        if is_variable or is_joined:
            hits.setdefault(key, {})[word] = is_sure
    for key, words in hits.items():
        if word := next((word for word, is_sure in words.items() if is_sure or key in alone), ""):
            yield codes.KEY_IN_WORD(
                "The key {name} also replaces part of {word}.",
                name=key,
                word=word,
                at=at / key,
                hint=f"Give the key marks that nothing else has, as in %{key.lstrip('$')}%.",
            )


def _match(pattern: re.Pattern[str], text: str) -> str:
    return found[0] if (found := pattern.search(text)) else ""


def _is_one_word(left: str, right: str) -> bool:
    """A change of case, a digit or an underscore shows a reader where a key ends."""
    return left.isalpha() and right.isalpha() and left.isupper() == right.isupper()
