"""Makes any name fit to draw."""

from unicodedata import east_asian_width

_EMS = {
    **dict.fromkeys("ijlI.,:;'|! ·", 0.32),
    **dict.fromkeys("frt()[]-", 0.43),
    **dict.fromkeys("<>=+#&~^", 0.85),
    **dict.fromkeys("mwMW@%…", 1),
}


def printable(text: str) -> str:
    """XML and DOT cannot carry control characters, and those that turn text around would mislead."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def clipped(text: str, most: int = 32) -> str:
    """Both ends are kept, since like names tend to differ at the end."""
    half = most // 2
    return printable(text if len(text) <= most else f"{text[:half]}…{text[1 - half :]}")


def shortened_list(text: str, most: int = 36) -> str:
    """Leave off the last of a list's items, if all do not fit."""
    return text if len(text) <= most else f"{text[:most].rpartition(', ')[0]}, …"


def ems(text: str) -> float:
    """A generous guess at a text's width. Only the browser knows the font."""
    return sum(map(_ems_of, text))


def _ems_of(character: str) -> float:
    if east_asian_width(character) in ("W", "F"):
        return 1
    return _EMS.get(character, 0.75 if character.isupper() else 0.62)
