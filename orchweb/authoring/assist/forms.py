"""What a grammar says of a place in a file: the names that may stand there, and what they mean."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum, auto

from msgspec import Struct

from orchweb.authoring.assist.syntax import Element
from orchweb.hot.diagnostics.source import Path


class NameKind(StrEnum):
    KEY = auto()
    VALUE = auto()
    FUNCTION = auto()
    TYPE = auto()
    FILE = auto()
    PROPERTY = auto()
    ATTRIBUTE = auto()
    PARAMETER = auto()
    RESOURCE = auto()
    OUTPUT = auto()
    CONDITION = auto()
    UNKNOWN = auto()
    """A property or an attribute of a type that is unknown, and so may be any template."""


class Symbol(Struct, frozen=True):
    """Where something is declared. With no path, it is the file itself."""

    file: str
    path: Path = ()


class Candidate(Struct, frozen=True):
    name: str
    kind: NameKind
    detail: str = ""
    about: tuple[str, ...] = ()
    """Paragraphs of plain text."""
    symbols: tuple[Symbol, ...] = ()
    is_required: bool = False
    is_offered: bool = True
    """Otherwise completion leaves it out, and it is only understood."""


Offer = Callable[[str | None], Iterable[Candidate]]
"""Given the one name that is wanted, it may leave out the others."""
Shape = Callable[[Element], "Form"]


def nothing(wanted: str | None) -> Iterable[Candidate]:
    return ()


def blank(element: Element) -> "Form":
    return BLANK


class Form(Struct, frozen=True):
    keys: Offer = nothing
    """For a map."""
    values: Offer = nothing
    """For a scalar."""
    below: Callable[[str | int], Shape] = lambda step: blank
    unspelt: Offer = nothing
    """The names that the element may use without spelling them out, as a call that computes one does."""
    is_expression: bool = False
    function: str | None = None
    """Set if the element is a call."""
    is_condition: bool = False
    splits: Callable[[str], bool] = lambda text: False
    """Whether a scalar is a name, a dot, and then more."""
    then: "Callable[[str], Form]" = lambda name: BLANK
    """In a path, the form of what follows a name."""

    def names(self, text: str) -> "Iterator[tuple[int, str, Form]]":
        """The names in a scalar, each with its offset and its own form."""
        form, start = self, 0
        while "." in text[start:] and form.splits(text[start:]):
            name = text[start:].partition(".")[0]
            yield start, name, form
            form, start = form.then(name), start + len(name) + 1
        yield start, text[start:], form

    def after(self, text: str) -> "Form":
        *_, (_, name, form) = self.names(text)
        return form.then(name)


BLANK: Form = Form()


def named(offer: Offer, name: str) -> list[Candidate]:
    return list(dict.fromkeys(candidate for candidate in offer(name) if candidate.name == name))


def either(*offers: Offer) -> Offer:
    return lambda wanted: (candidate for offer in offers for candidate in offer(wanted))


def words(names: Iterable[object], kind: NameKind = NameKind.VALUE) -> Offer:
    """With a map, its values describe the names."""
    about = names if isinstance(names, Mapping) else {}
    return lambda wanted: (Candidate(str(name), kind, about=paragraphs(about.get(name))) for name in names)


def paragraphs(*texts: str | None) -> tuple[str, ...]:
    return tuple(text.strip() for text in texts if text and text.strip())


def scalar(offer: Offer) -> Shape:
    return lambda element: Form(values=offer)


def one_or_more(offer: Offer) -> Shape:
    return lambda element: Form(values=offer, below=lambda step: scalar(offer))


def each(shape: Shape, keys: Offer = nothing) -> Shape:
    """A list or a map whose parts are all alike."""
    return lambda element: Form(keys, below=lambda step: shape)


def record(keys: Offer, **shapes: Shape) -> Shape:
    return lambda element: Form(keys, below=lambda step: shapes.get(str(step), blank))


BOOLEAN = scalar(words(("true", "false")))
