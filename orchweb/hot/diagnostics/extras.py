"""What code needs to know of a problem, apart from the arguments that its message is made of."""

from collections.abc import Mapping
from typing import Any, Self

from msgspec import Struct


class Correction(Struct, frozen=True):
    """What was probably meant by a word that is written at a problem's place."""

    written: str
    meant: str
    is_key: bool = False
    """The word is the key there, and not its value."""
    position: int = 0
    """If the value is a list: the first item that may be the word."""
    certain: bool = False
    declared: bool = False
    """An author chose the name that is `meant`, so that may be the misspelt one."""
    place: tuple[int, int] | None = None
    """The line and column of the word's entry, if they are not the problem's own."""


class Extras(Struct, frozen=True):
    """In JSON, those that are set lie among the `arguments`, but for those that only validation reads."""

    function: str = ""
    """The function whose call has the problem."""
    in_condition: bool = False
    """Heat decides conditions as it reads a template, and so refuses a mistake in one even in an output."""
    file: str = ""
    """The nested template that lacks, or requires, what the problem names."""
    lacks: bool = False
    """That template stands in for a type, and lacks one of the type's properties or attributes."""
    member: bool = False
    """What is missing is a resource inside a child stack, and no attribute."""
    parameter: bool = False
    """What may not change is a parameter."""
    misspelt: bool = False
    """A known name is close to the unknown one."""
    test: bool = False
    """An `OS::Heat::TestResource` failed on purpose."""
    not_integer: bool = False
    """A property's value is no whole number."""
    elapsed: bool = False
    """A date was right when it was written, and has passed."""
    correction: Correction | None = None
    since: str = ""
    """The `heat_template_version` that brought what is written."""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name in _IN_JSON if (value := getattr(self, name))}

    @classmethod
    def from_json(cls, arguments: Mapping[str, Any]) -> Self:
        return cls(**{name: arguments[name] for name in _IN_JSON if name in arguments})


_IN_JSON = ("function", "in_condition", "file", "lacks", "member", "parameter", "test")
NO_EXTRAS = Extras()


class GuestOutput(Struct, frozen=True):
    """What a server said. A diagnostic has each of these as a field of its own."""

    deploy_stdout: Any = None
    deploy_stderr: Any = None
    deploy_status_code: Any = None
    console_log: str | None = None
