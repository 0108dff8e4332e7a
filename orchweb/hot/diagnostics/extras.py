"""What code needs to know of a problem, apart from the arguments that its message is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self


@dataclass(frozen=True)
class Correction:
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


@dataclass(frozen=True)
class Extras:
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
    misspelt: bool = field(default=False, compare=False)
    """A known name is close to the unknown one."""
    test: bool = False
    """An `OS::Heat::TestResource` failed on purpose."""
    not_integer: bool = field(default=False, compare=False)
    """A property's value is no whole number."""
    elapsed: bool = field(default=False, compare=False)
    """A date was right when it was written, and has passed."""
    correction: Correction | None = field(default=None, compare=False)
    since: str = field(default="", compare=False)
    """The `heat_template_version` that brought what is written."""

    def to_json(self) -> dict[str, Any]:
        return {
            extra.name: value for extra in fields(self) if extra.compare and (value := vars(self)[extra.name])
        }

    @classmethod
    def from_json(cls, arguments: Mapping[str, Any]) -> Self:
        names = (extra.name for extra in fields(cls) if extra.compare)
        return cls(**{name: arguments[name] for name in names if name in arguments})


NO_EXTRAS = Extras()


@dataclass(frozen=True)
class GuestOutput:
    """What a server said. A diagnostic has each of these as a field of its own."""

    deploy_stdout: Any = None
    deploy_stderr: Any = None
    deploy_status_code: Any = None
    console_log: str | None = None
