"""`dataclasses.dataclass`, for the classes that a command defines as it starts.

The standard decorator compiles the text of each method anew for each class, which took a third of the time of
`orchweb validate`. Here it makes `__init__` and guards a frozen class, and the other methods are closures.
"""

import dataclasses
from collections.abc import Callable
from operator import attrgetter
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform, overload

T = TypeVar("T")


@overload
def dataclass(cls: type[T], /) -> type[T]: ...
@overload
def dataclass(
    *,
    eq: bool = True,
    frozen: bool = False,
    unsafe_hash: bool = False,
    kw_only: bool = False,
    slots: bool = False,
) -> Callable[[type[T]], type[T]]: ...
@dataclass_transform(field_specifiers=(dataclasses.field,))
def dataclass(
    cls: Any = None, /, *, eq: bool = True, frozen: bool = False, unsafe_hash: bool = False, **options: Any
) -> Any:
    """For other options, such as `order`, use the standard decorator."""

    def decorate(cls: Any) -> Any:
        cls.__doc__ = cls.__doc__ or cls.__name__  # Or one is made of the signature, at some cost.
        cls = dataclasses.dataclass(cls, eq=False, repr=False, frozen=frozen, **options)
        methods = {"__repr__": _repr} | (_comparisons(cls, frozen or unsafe_hash) if eq else {})
        for name, method in methods.items():
            if name not in vars(cls):
                setattr(cls, name, method)
        return cls

    return decorate if cls is None else decorate(cls)


@recursive_repr()
def _repr(self: Any) -> str:
    shown = (
        f"{field.name}={getattr(self, field.name)!r}" for field in dataclasses.fields(self) if field.repr
    )
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _comparisons(cls: Any, is_hashable: bool) -> dict[str, Any]:
    fields = dataclasses.fields(cls)
    values = attrgetter(*(field.name for field in fields if field.compare))
    hashed = attrgetter(
        *(field.name for field in fields if (field.compare if field.hash is None else field.hash))
    )

    def equals(self: object, other: object) -> Any:
        # In tuples, where a value equals itself even if it is not a number.
        return (values(self),) == (values(other),) if type(other) is type(self) else NotImplemented

    return {"__eq__": equals, "__hash__": (lambda self: hash(hashed(self))) if is_hashable else None}
