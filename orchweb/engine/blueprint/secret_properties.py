"""Finds the properties that types declare secret, for the types that a blueprint could reach."""

import re
from collections.abc import Iterator, Mapping

from orchweb.hot.schema import Property
from orchweb.hot.template.parameters import PSEUDO_PARAMETERS
from orchweb.hot.values import Value
from orchweb.resources.catalogue import built_in, find_built_in, plug_in_types

_TYPE_NAME = re.compile(r"""\b(?!Fn::)(\w++(?:::[\w-]*+)++\*?)(["']?:)?""")
"""A name or a registry's wildcard, and the colon that makes it a key."""


def secret_properties(files: Mapping[str, str], parameters: Mapping[str, Value]) -> dict[str, set[str]]:
    """By the name of a type. Whichever way leads to a type, some file or parameter spells it out."""
    texts = [*files.values(), repr(parameters)]
    words = {word for text in texts if "::" in text for word in text.split() if "::" in word}
    found = set(_TYPE_NAME.findall(" ".join(words)))
    mentioned = {name for name, _ in found}
    aliases = {name for name, colon in found if colon}
    wildcards = tuple(name[:-1] for name in mentioned if name.endswith("*"))
    types = {name: resource_type for name in sorted(mentioned) if (resource_type := find_built_in(name))}
    if mentioned.difference(aliases, types, PSEUDO_PARAMETERS):  # Only then a plug-in, which is slow to find.
        types |= plug_in_types()
    if wildcards:
        types |= built_in()
    return {
        name: secret
        for resource_type in types.values()
        for name in (resource_type.name, *resource_type.former_names)
        if name in mentioned or name.startswith(wildcards)
        if (secret := set(_secret_names("", Property("map", keys=resource_type.properties))))
    }


def _secret_names(name: str, rule: Property) -> Iterator[str]:
    if rule.is_secret:
        yield name
    elif rule.items:
        yield from _secret_names(name, rule.items)
    else:
        for key, inner in (rule.keys or {}).items():
            yield from _secret_names(key, inner)
