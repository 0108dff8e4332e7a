"""Finds sections and resources that are wrongly indented. Each is one mistake, and is still checked."""

from collections.abc import Collection, Iterator

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import SourceRef
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.template.shapes import Reader
from orchweb.hot.values import Value

Item = tuple[str, Value, SourceRef]
_REQUIRED = {"parameters": "type", "resources": "type", "outputs": "value"}


def mend_sections(sections: dict[str, list[Item]], reader: Reader) -> None:
    for holder, required in _REQUIRED.items():
        for item in list(sections[holder]):
            name, data, source = item
            is_empty_section = name in _REQUIRED and not sections[name]
            if is_empty_section and _defines(data, _REQUIRED[name]) and required not in data:
                hint = "Start it at the beginning of the line."
                message = "The section {name} is indented, which puts it inside {holder}."
                reader.report(codes.UNKNOWN_KEY(message, name=name, holder=holder, at=source, hint=hint))
                sections[holder].remove(item)
                sections[name] = [(key, entry, source / key) for key, entry in data.items()]


def _defines(section: Value, required: str) -> bool:
    entries = section.values() if isinstance(section, dict) else ()
    return bool(entries) and all(isinstance(entry, dict) and required in entry for entry in entries)


def _is_resource(data: Value) -> bool:
    return isinstance(data, dict) and "type" in data


def mend_resources(resources: list[Item], keys: Collection[str], reader: Reader) -> Iterator[Item]:
    """`keys` are those that a resource may have."""
    taken = {name for name, _, _ in resources}
    for holder, data, source in _with_their_keys(resources, keys, reader):
        entries = data.items() if isinstance(data, dict) else ()
        unknown = ((name, entry) for name, entry in entries if name not in keys and name not in taken)
        inner = {name: entry for name, entry in unknown if _is_resource(entry) and not nearest(name, keys)}
        taken.update(inner)
        yield holder, {key: entry for key, entry in entries if key not in inner} if inner else data, source
        for name, entry in inner.items():
            message = "The resource {name} is indented too far, which puts it inside {holder}."
            hint = f"Line it up with {holder}."
            reader.report(codes.UNKNOWN_KEY(message, name=name, holder=holder, at=source / name, hint=hint))
            yield name, entry, source / name


def _with_their_keys(resources: list[Item], keys: Collection[str], reader: Reader) -> list[Item]:
    """A resource's key that stands level with the resource's name goes back to that resource."""
    mended: list[Item] = []
    for name, data, source in resources:
        holder, above, at = mended[-1] if mended else ("", None, source)
        if name in keys and not _is_resource(data) and isinstance(above, dict) and name not in above:
            message = "The key {name} is indented too little, which makes it a resource."
            hint = f"Indent it under {holder}."
            reader.refuse(message, name=name, at=source, hint=hint)
            mended[-1] = holder, above | {name: data}, at
        else:
            mended.append((name, data, source))
    return mended
