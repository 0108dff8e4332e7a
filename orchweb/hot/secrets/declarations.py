"""Finds where the values of hidden parameters are written, however broken or unused the files are."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import yaml

from orchweb.hot.bundle import Bundle
from orchweb.hot.lints.typos import Typos
from orchweb.hot.places import Document, Place, split_lines
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.redactor import Secrets
from orchweb.hot.values import Value

_HIDDEN = Typos(["hidden"])
_PUBLIC_KEYS = ("type", "description", "label", "constraints", "hidden", "immutable", "tags")
_PUBLIC_SECTIONS = ("resource_registry", "parameter_merge_strategies", "encrypted_param_names")
_SECTIONS_OF_USES = ("resources", "outputs", "conditions")
"""An entry here may have the name of a hidden parameter, and is no declaration of it."""
_GROUP_DEPTH = 5
"""The keys from a group's name down to a property of its members."""
_LOOK_UPS = ("get_param", "get_attr", "get_resource", "get_file")


@dataclass
class Names:
    """The parameters of all the templates in a bundle."""

    declared: set[str] = field(default_factory=set)
    hidden: set[str] = field(default_factory=set)
    complete: bool = True
    """False if a template that cannot be parsed may hide more."""

    def may_be_secret(self, name: str) -> bool:
        """A name that nothing declares may be a hidden one, misspelt."""
        return name in self.hidden or (name not in self.declared and (bool(self.hidden) or not self.complete))


def mask_hidden(
    bundle: Bundle, root: str, environments: Collection[str], secrets: Secrets, names: Names | None = None
) -> Names:
    """`names` are those of templates outside the bundle, and are added to."""
    names = names or Names()
    if bundle.is_too_large:
        return names  # Nothing in it is parsed, or shown.
    templates = []
    for file in dict.fromkeys([root, *bundle.template_names]):
        if file in environments or file not in bundle.files:
            continue
        if document := _parsed(bundle, file):
            templates.append(document)
            _scan_template(document, names, secrets)
        elif "hidden" in bundle.files[file]:
            names.complete = False
            _mask_unparsed(bundle, file, ["default"], secrets)
    for document in templates if names.hidden else ():
        _scan_resources(document, names, secrets)
    for file in filter(bundle.files.__contains__, environments if names.hidden or not names.complete else ()):
        if document := _parsed(bundle, file):
            _scan_environment(document, names, secrets)
        else:
            _mask_unparsed(
                bundle, file, map(re.escape, names.hidden) if names.complete else [r"\w+:"], secrets
            )
    return names


def mask_written(place: Place, secrets: Secrets) -> None:
    """Mask what is written for a hidden parameter, but for the look-ups in it."""
    pending, seen = [place.node], set()
    while pending:
        if isinstance(node := pending.pop(), yaml.ScalarNode):
            secrets.add_node(place.file, node)
        elif node is not None and node not in seen:
            seen.add(node)
            items = node.value if isinstance(node, yaml.SequenceNode) else []
            pending += items + [value for key, value in _entries(node) if key not in _LOOK_UPS]


def _parsed(bundle: Bundle, file: str) -> Document | None:
    try:
        return bundle.document(file)[0]
    except ProblemError:
        return None


def _entries(node: yaml.Node | None) -> list[tuple[str, yaml.Node]]:
    """As they are written, so with the values that a repeated key overrides."""
    return (
        [(str(key.value), value) for key, value in node.value] if isinstance(node, yaml.MappingNode) else []
    )


def _declarations(data: Value) -> Iterator[tuple[str, str, Value]]:
    for key, section in data.items() if isinstance(data, dict) else ():
        if key.lower().startswith("par") and isinstance(section, dict):  # The name may be misspelt.
            yield from ((key, name, declaration) for name, declaration in section.items())


def _scan_template(document: Document, names: Names, secrets: Secrets) -> None:
    hidden = set()
    for section, name, fields in _declarations(document.data):
        names.declared.add(name)
        keys = fields if isinstance(fields, dict) else {}
        if keys.get("hidden") or any(keys[key] and _HIDDEN.meant(key) for key in keys.keys() - _PUBLIC_KEYS):
            hidden.add(name)
            secrets.add_place(document.top / section / name / "default")
    names.hidden |= hidden
    for section, node in _entries(document.layout.root) if hidden else ():
        if section in _SECTIONS_OF_USES:
            continue
        for declaration in (declaration for name, declaration in _entries(node) if name in hidden):
            for key, value in _entries(declaration):
                if key not in (*_PUBLIC_KEYS, "<<") and not _HIDDEN.meant(key):
                    secrets.add_node(document.name, value)


def _scan_resources(document: Document, names: Names, secrets: Secrets) -> None:
    """A resource that is disabled, or too broken to unfold, still spells out what it would pass on."""

    def scan(data: Value, place: Place, levels: int) -> None:
        for key, item in data.items() if isinstance(data, dict) and levels else ():
            if key in names.hidden and place.path[-1:] == ("properties",):
                mask_written(place / key, secrets)
            elif isinstance(item, dict):
                scan(item, place / key, levels - 1)

    if isinstance(document.data, dict):
        scan(document.data.get("resources"), document.top / "resources", _GROUP_DEPTH)


def _scan_environment(document: Document, names: Names, secrets: Secrets) -> None:
    for section, node in _entries(document.layout.root):
        is_misplaced = section in names.hidden or not isinstance(node, yaml.MappingNode)
        for name, value in [(section, node)] if is_misplaced else _entries(node):
            if section not in _PUBLIC_SECTIONS and names.may_be_secret(name):
                secrets.add_node(document.name, value)


def _mask_unparsed(bundle: Bundle, file: str, keys: Iterable[str], secrets: Secrets) -> None:
    """With no parse to go by, mask what follows a key on its line, and the lines indented under it."""
    key = re.compile(rf"\b(?:{'|'.join(keys)})(?!\w)['\"]?[\s:=]*")
    under = None
    for number, line in enumerate(split_lines(bundle.files[file].removeprefix("\ufeff")), 1):
        indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
        if under is not None and (indent > under or not line.strip()):
            secrets.spans.add((file, number, len(line) - len(line.lstrip()) + 1, number))
        elif match := key.search(line):
            under = indent
            if line[match.end() :]:
                secrets.spans.add((file, number, match.end() + 1, number))
        else:
            under = None
