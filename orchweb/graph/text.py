"""Makes any name fit to draw."""

from unicodedata import east_asian_width

_NARROW, _WIDE = set("fijlrtI.,:;'|!()[] -·"), set("mwMW@%")


def printable(text: str) -> str:
    """XML and DOT cannot carry control characters, and those that turn text around would mislead."""
    return "".join(character if character.isprintable() else "\ufffd" for character in text)


def clipped(text: str, most: int = 32) -> str:
    """Both ends are kept, since like names tend to differ at the end."""
    half = most // 2
    return printable(text if len(text) <= most else f"{text[:half]}…{text[1 - half :]}")


def shortened_list(text: str, most: int = 36) -> str:
    """Leave off the last of a list's items, if all do not fit."""
    return text if len(text) <= most else f"{text[:most].rpartition(', ')[0]}, …"


def ems(text: str) -> float:
    """A generous guess at its width. Only the browser knows the font."""
    return sum(
        0.36
        if one in _NARROW
        else 1
        if one in _WIDE or east_asian_width(one) in "WF"
        else 0.72
        if one.isupper()
        else 0.6
        for one in text
    )
