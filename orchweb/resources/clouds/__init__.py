"""What the types that stand for a cloud's objects are built from."""

from orchweb.resources.clouds.names import look_up

__all__ = ["look_up"]
