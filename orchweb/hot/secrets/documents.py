"""Marks what a parsed template or environment gives to hidden parameters, however short it is."""

from collections.abc import Collection

from orchweb.hot.diagnostics.spelling import Typos
from orchweb.hot.values import Value, conceal

PUBLIC_KEYS = ("type", "description", "label", "constraints", "hidden", "immutable", "tags")
"""The keys of a declaration that hold no secret. Any other may be `default`, misspelt."""
LOOK_UPS = ("get_param", "get_attr", "get_resource", "get_file")
HIDDEN = Typos(["hidden"])


def is_hidden(declaration: Value) -> bool:
    keys = declaration if isinstance(declaration, dict) else {}
    misspelt = (key for key in keys.keys() - PUBLIC_KEYS if keys[key] and HIDDEN.meant(key))
    return bool(keys.get("hidden")) or any(misspelt)


def is_look_up(value: Value) -> bool:
    return isinstance(value, dict) and len(value) == 1 and next(iter(value)) in LOOK_UPS


def marked_by_name(value: Value, names: Collection[str], *, is_source: bool = False) -> Value:
    """Mark the entries that have one of `names`, at any depth. In a source, a look-up tells nothing."""
    if names and isinstance(value, list):
        return [marked_by_name(item, names, is_source=is_source) for item in value]
    if not (names and isinstance(value, dict)):
        return value
    return {
        key: conceal(item)
        if key in names and not (is_source and is_look_up(item))
        else marked_by_name(item, names, is_source=is_source)
        for key, item in value.items()
    }


def marked_document(document: Value, names: Collection[str]) -> Value:
    if not isinstance(document, dict):
        return document
    is_template = "heat_template_version" in document

    def entry(section: str, name: str, content: Value) -> Value:
        if not is_template:
            return marked_by_name({name: content}, names)[name]
        if section == "parameters" and isinstance(content, dict) and "default" in content:
            default, is_secret = content["default"], name in names or is_hidden(content)
            return content | {"default": conceal(default) if is_secret else marked_by_name(default, names)}
        if section == "resources" and isinstance(content, dict) and "properties" in content:
            return content | {"properties": marked_by_name(content["properties"], names, is_source=True)}
        return content

    return {
        section: {name: entry(section, name, content) for name, content in entries.items()}
        if isinstance(entries, dict)
        else entries
        for section, entries in document.items()
    }
