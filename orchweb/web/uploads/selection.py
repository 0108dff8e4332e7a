"""Chooses which files of an upload to keep. No file refuses the others: it is left out, with the reason."""

import re
from collections.abc import Callable, Iterable, Mapping
from posixpath import basename

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from msgspec import Struct

from orchweb.hot.collect import SUFFIXES, as_text, looks_like_environment, looks_like_template
from orchweb.hot.limits import MIB, variable

Entry = bytes | str
"""A file's content, or else why it was left out, as words that follow its name."""

MAX_FILES = 10_000
SPARE_BYTES = 4 * MIB
"""For the files that no template names. All that is kept is sent again with each change to the form."""
MAX_UNNAMED_REASONS = 100


class Offer(Struct, frozen=True):
    """A file that has not been read yet."""

    size: int
    read: Callable[[], bytes]
    is_chosen: bool = False
    """It was picked by itself, and did not just come with a folder."""


def words_in(text: str) -> list[str]:
    """A plain file name is one word."""
    return re.findall(r"\w+(?:[.-]+\w+)*", text)


class Mentions:
    """The file names that some texts may hold. It errs towards yes, and parses nothing."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.words = {word for text in texts for word in words_in(text)}

    def __contains__(self, path: str) -> bool:
        return self.words.issuperset(words_in(basename(path)))


def sources_in(entries: Mapping[str, Entry]) -> dict[str, str]:
    """The text of each template and environment."""
    texts = {
        path: as_text(content)
        for path, content in entries.items()
        if path.endswith(SUFFIXES) and isinstance(content, bytes)
    }
    return {
        path: text
        for path, text in texts.items()
        if looks_like_template(text) or looks_like_environment(text)
    }


def no_room(size: int) -> str:
    limit = settings.LIMITS.bundle_bytes
    return (
        f"is {filesizeformat(size)}, and all the files together may have {filesizeformat(limit)}. "
        f"An operator can raise that with {variable('bundle_bytes')}"
    )


def select(offers: Mapping[str, Offer | str], known: Iterable[str]) -> dict[str, Entry]:
    """Read templates first, then what they or the `known` texts name, and then the smallest of the rest."""
    limit = settings.LIMITS.bundle_bytes
    readable = {path: offer for path, offer in offers.items() if isinstance(offer, Offer)}
    by_size = sorted(readable, key=lambda path: readable[path].size)
    peeked, budget = {}, 2 * limit
    for path in by_size:
        if path.endswith(SUFFIXES) and (budget := budget - readable[path].size) >= 0:
            peeked[path] = readable[path].read()
    sources = sources_in(peeked)
    mentions = Mentions([*known, *sources.values()])
    wanted = {path for path in offers if path in sources or path in mentions}
    wanted.update(path for path, offer in readable.items() if offer.is_chosen)

    kept: dict[str, Entry] = {}
    reasons = {path: offer for path, offer in offers.items() if isinstance(offer, str)}
    room, spare = limit, SPARE_BYTES if mentions.words else limit
    for path in sorted(by_size, key=lambda path: (path not in sources, path not in wanted)):
        size = readable[path].size
        if size > room:
            reasons[path] = no_room(size)
        elif len(kept) >= MAX_FILES:
            reasons[path] = f"is past the first {MAX_FILES:,} files. If the stack uses it, add it by itself"
        elif path not in wanted and size > spare:
            reasons[path] = (
                f"is {filesizeformat(size)}, and no template named it. If one does, add it by itself"
            )
        else:
            kept[path] = peeked[path] if path in peeked else readable[path].read()
            room, spare = room - size, spare - (0 if path in wanted else size)
    unlisted = set([path for path in reasons if path not in wanted][MAX_UNNAMED_REASONS:])
    return kept | {path: reason for path, reason in reasons.items() if path not in unlisted}


def overflow(entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """What to leave out so that the rest is within the limit: first the largest that no template names."""
    sizes = {path: len(content) for path, content in entries.items() if isinstance(content, bytes)}
    excess, reasons = sum(sizes.values()) - settings.LIMITS.bundle_bytes, dict[str, Entry]()
    if excess > 0:
        sources = sources_in(entries)
        mentions = Mentions(sources.values())
        for path in sorted(sizes, key=lambda path: (path in sources, path in mentions, -sizes[path])):
            if excess > 0:
                reasons[path], excess = no_room(sizes[path]), excess - sizes[path]
    return reasons
