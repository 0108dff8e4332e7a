"""Recognises a mask that a client was shown and has sent back in the place of a value."""

from orchweb.hot.values import MASK, Value, leaves, reveal


def is_mask(value: Value) -> bool:
    """Whether the whole is the mask: bare, or as a client wraps it for a list or a json parameter."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    return isinstance(value, str) and value.strip(" \t\r\n'\"[]") == MASK


def holds_mask(value: Value) -> bool:
    """Whether the value is the mask, or has the mask for an item."""
    return any(map(is_mask, leaves(value))) or (isinstance(plain := reveal(value), dict) and MASK in plain)
