"""Gathers the files that a template and its environments refer to, at any depth."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

from orchweb.hot.bundle import Bundle, ParsedFiles
from orchweb.hot.environment.registry import TEMPLATE_ENDINGS, is_template_name, with_base
from orchweb.hot.limits import Limits
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value

SUFFIXES = (".yaml", ".yml", ".template", ".json", ".env", ".hot")
"""Of the files that may be templates or environments."""
Read = Callable[[str], bytes | None]
"""Gives the contents of a file, or None if it cannot be had."""

_TEMPLATE = re.compile(
    r"""(\A\ufeff?(\s|#.*\n|---)*|^|[{,]\s*)["']?heat_template_version["']?\s*:""", re.MULTILINE
)
"""The key may be indented only if it comes first, as when the whole file is indented."""
_ENVIRONMENT = re.compile(
    r"""^(\ufeff|[ \t{]*")?(resource_registry|parameter_defaults|parameters)"? *:""", re.MULTILINE
)
_TEST = re.compile("^runs *:", re.MULTILINE)
"""A test file may have parameters too."""
_SIGNS_OF_REFERENCE = ("get_file", *TEMPLATE_ENDINGS, "\\", "!")
"""A text with none of these need not be parsed. An escape or a tag could spell any of the others."""


def looks_like_template(text: str) -> bool:
    """Judged without parsing, so that a template with broken YAML is still one."""
    return bool(_TEMPLATE.search(text))


def looks_like_environment(text: str) -> bool:
    pattern = _ENVIRONMENT.search if "\n" in text else _ENVIRONMENT.match  # JSON may be one long line.
    return bool(pattern(text)) and not looks_like_template(text) and not _TEST.search(text)


def as_text(content: bytes) -> str:
    """Decode a template or environment. The first bad byte becomes a NUL, which YAML reports by line."""
    encoding = json.detect_encoding(content).removesuffix("-sig")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        before, after = content[: error.start], content[error.end :]
        return f"{before.decode(encoding)}\0{after.decode(encoding, 'replace')}"


def as_payload(content: bytes) -> str:
    """Decode a file for `get_file`. Like Heat's client, give anything but UTF-8 in Base64."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return base64.b64encode(content).decode()


def collect(
    read: Read,
    template: str | None,
    environments: Iterable[str],
    limits: Limits,
    *,
    known: Mapping[str, str] | None = None,
    relative: bool = True,
    shared: ParsedFiles | None = None,
) -> Bundle:
    """Add to the `known` files. One that is missing or broken is passed over: validation says where."""
    files = dict(known or {})
    bundle = Bundle(files, limits, relative=relative, shared=shared)
    pending = [(name, _registry_references) for name in environments]
    pending += [(template, template_references)] if template else []
    scanned: set[str] = set()
    payloads: dict[str, None] = {}
    size = sum(map(len, files.values()))

    def fetch(name: str, decode: Callable[[bytes], str]) -> bool:
        nonlocal size
        if name not in files and size <= limits.bundle_bytes and (content := read(name)) is not None:
            files[name] = decode(content)
            size += len(files[name])
        return name in files

    while pending or payloads:
        if not pending:  # Payloads come last, so that a file that is also a template is decoded as one.
            name, _ = payloads.popitem()
            if fetch(name, as_payload) and "heat_template_version" in files[name]:
                pending.append((name, template_references))
            scanned.update(() if pending else [name])
            continue
        name, references = pending.pop()
        if name in scanned:
            continue
        scanned.add(name)
        with suppress(ProblemError):
            may_refer = fetch(name, as_text) and any(sign in files[name] for sign in _SIGNS_OF_REFERENCE)
            document = bundle.document(name)[0] if may_refer else None
            for reference, is_template in document.scanned(references, document.data) if document else ():
                if is_template:
                    pending.append((bundle.name_of(reference, name), template_references))
                elif (payload := bundle.name_of(reference, name)) not in scanned:
                    payloads[payload] = None
    return bundle


def template_references(data: Value) -> Iterator[tuple[str, bool]]:
    """Anything that might be a reference, since a type may reach a group by way of a parameter."""
    if isinstance(data, list):
        for item in data:
            yield from template_references(item)
    elif isinstance(data, dict):
        for key, value in data.items():
            if key == "get_file" and isinstance(value, str):
                yield value, False
            elif key == "type" and isinstance(value, str) and is_template_name(value):
                yield value, True
            else:
                yield from template_references(value)


def _registry_references(data: Value) -> Iterator[tuple[str, bool]]:
    def targets(section: Value, base: Value) -> Iterator[tuple[str, bool]]:
        if isinstance(section, dict):
            base = section.get("base_url", base)
            for value in section.values():
                if isinstance(value, str) and is_template_name(value):
                    yield with_base(value, base), True
                else:
                    yield from targets(value, base)

    return targets(data.get("resource_registry") if isinstance(data, dict) else None, None)
