"""Custom constraints: those that check a value's format, and the names of those that ask a cloud."""

from collections.abc import Callable

from orchweb.hot.values import Value

FORMATS: dict[str, tuple[str, Callable[[Value], bool]]] = {}
"""For each name: what a valid value is, as a phrase, and the test for one."""

CLOUD_CONSTRAINTS = frozenset({"nova.flavor", "nova.keypair", "glance.image"})
