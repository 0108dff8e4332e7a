"""What a template or an environment refers to, as far as its text tells. Half-typed files have one too."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct, field

from orchweb.hot.bundle import join
from orchweb.hot.collect import looks_like_environment, looks_like_template, template_references
from orchweb.hot.diagnostics.spelling import is_slip
from orchweb.hot.environment.reader import SECTIONS
from orchweb.hot.environment.registry import is_template_name, with_base
from orchweb.hot.values import Value

_ENTRY = re.compile(r"""["']?([\w:*.-]+)["']?:[ \t]+["']?([^\s"',\[\]{}#]+)""")
"""A key and its word, in text that is not valid YAML."""
_OWN_SECTION = re.compile(r"""^\W*(resource_registry|parameter_defaults)["']? *:""", re.MULTILINE)
"""Unlike `parameters`, these belong to no other program's files."""


class FileOutline(Struct, frozen=True):
    """Files are given by their names in the project."""

    is_template: bool
    children: frozenset[str] = frozenset()
    """The templates that a template names, or that a registry maps to."""
    payloads: frozenset[str] = frozenset()
    types: frozenset[str] = frozenset()
    """Every text that may be the name of a type."""
    parameters: frozenset[str] = frozenset()
    """What a template declares, or an environment sets under `parameters`."""
    defaults: frozenset[str] = frozenset()
    registry: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The types and files that each name stands for, for all resources or for some."""


def is_worth_parsing(text: str) -> bool:
    return (
        looks_like_template(text) or looks_like_environment(text) or ("resources" in text and "OS::" in text)
    )


def outline_of(name: str, text: str, data: Value) -> FileOutline | None:
    """`data` is None if the text cannot be parsed. Other programs' files have no outline."""
    if not isinstance(data, dict):
        entries = _ENTRY.findall(re.sub(r"(?m)(^|\s)#.*", "", text))
        if looks_like_template(text):
            return _template(name, {"resources": [{key: word} for key, word in entries]})
        registry = {key: word for key, word in entries if "::" in key or is_template_name(word)}
        return _environment(name, {"resource_registry": registry}) if _OWN_SECTION.search(text) else None
    if "heat_template_version" in data or _lacks_its_version(data):
        return _template(name, data)
    is_environment = data.keys() <= set(SECTIONS) and isinstance(data.get("parameters"), dict)
    if is_environment or data.keys() & {"resource_registry", "parameter_defaults"}:
        return _environment(name, data)
    return None


def _lacks_its_version(data: dict[str, Value]) -> bool:
    resources = data["resources"].values() if isinstance(data.get("resources"), dict) else ()
    types = (str(resource.get("type")) for resource in resources if isinstance(resource, dict))
    return any(is_slip(key, "heat_template_version") for key in data) or any(
        name.startswith("OS::") for name in types
    )


def _template(name: str, data: dict[str, Value]) -> FileOutline:
    references = [(join(name, written), is_child) for written, is_child in template_references(data)]
    return FileOutline(
        is_template=True,
        children=frozenset(file for file, is_child in references if is_child),
        payloads=frozenset(file for file, is_child in references if not is_child),
        types=frozenset(_types([data.get("parameters"), data.get("resources")])),
        parameters=_keys(data.get("parameters")),
    )


def _environment(name: str, data: dict[str, Value]) -> FileOutline:
    registry: dict[str, frozenset[str]] = {}
    for mapped, written in _registry_entries(data.get("resource_registry"), None):
        target = join(name, written) if is_template_name(written) else written
        registry[mapped] = registry.get(mapped, frozenset()) | {target}
    return FileOutline(
        is_template=False,
        children=frozenset(file for files in registry.values() for file in files if is_template_name(file)),
        types=frozenset(_types([data.get("parameters"), data.get("parameter_defaults")])),
        parameters=_keys(data.get("parameters")),
        defaults=_keys(data.get("parameter_defaults")),
        registry=registry,
    )


def _keys(section: Value) -> frozenset[str]:
    return frozenset(section if isinstance(section, dict) else ())


def _types(data: Value, key: str = "") -> Iterator[str]:
    """A chain or a group may be given its types by way of a parameter."""
    if isinstance(data, str):
        if (key == "type" or "::" in data) and " " not in data and not is_template_name(data):
            yield data
    elif isinstance(data, list):
        for item in data:
            yield from _types(item)
    elif isinstance(data, dict):
        for inner, item in data.items():
            yield from _types(item, inner)


def _registry_entries(section: Value, base: Value) -> Iterator[tuple[str, str]]:
    if isinstance(section, dict):
        base = section.get("base_url", base)
        for name, value in section.items():
            if not isinstance(value, str):
                yield from _registry_entries(value, base)
            elif name not in ("base_url", "hooks", "restricted_actions"):
                yield name, with_base(value, base) if is_template_name(value) else value
