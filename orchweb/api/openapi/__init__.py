"""The OpenAPI document.

Views describe themselves with `documented`. The other modules here need drf-spectacular, which is large, so
they are imported only when someone asks for the document.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct

Handler = TypeVar("Handler", bound=Callable[..., Any])


class documented(Struct, frozen=True):  # noqa: N801
    """Decorates a view's method, which puts it in the document with its docstring."""

    response: type | None = dict
    """A `TypedDict`, `dict` for any map, or None for no body."""
    under: str = ""
    """The key that holds `response`, if that is not the whole body."""
    many: bool = False
    """The key holds a list."""
    status: int = 200
    body: type | None = None
    """The serializer of the request's body, or `dict` for any map."""
    query: type | None = None
    """The serializer of the query string."""

    def __call__(self, handler: Handler) -> Handler:
        vars(handler)["documented"] = self
        return handler
