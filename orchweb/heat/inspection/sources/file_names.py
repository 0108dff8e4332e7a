"""Heat's clients name files by URLs on the machine that deployed. We name them from the root's folder."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from orchweb.hot.bundle import is_remote
from orchweb.hot.environment.registry import is_template_name
from orchweb.hot.values import Value

Rename = Callable[[str], str]


def renamed(data: Value, rename: Rename, *, in_registry: bool = False) -> Value:
    """A template or an environment, with each reference to a file passed through `rename`."""
    if isinstance(data, list):
        return [renamed(item, rename) for item in data]
    if not isinstance(data, dict):
        return data

    def entry(key: str, value: Value) -> Value:
        if not isinstance(value, str):
            return renamed(value, rename, in_registry=in_registry or key == "resource_registry")
        is_template = (in_registry or key == "type") and is_template_name(value)
        return rename(value) if is_template or key == "get_file" else value

    return {key: entry(key, value) for key, value in data.items()}


def references(data: Value) -> list[str]:
    found: list[str] = []

    def note(name: str) -> str:
        found.append(name)
        return name

    renamed(data, note)
    return found


def written_in(file: str, name: str) -> str:
    """How `file` refers to the file called `name`."""
    if "://" in name or name.startswith("/") or "://" in file:
        return name
    floor = "/_" * (file.count("../") + name.count("../"))
    return posixpath.relpath(f"{floor}/{name}", posixpath.dirname(f"{floor}/{file}") or "/")


def _path(key: str) -> str:
    return posixpath.normpath("/" + unquote(key.removeprefix("file:")).lstrip("/"))


def short_names(keys: Collection[str], of_root: Collection[str]) -> dict[str, str]:
    """With no checkout, names start from a folder that holds most files, and all that the root names."""
    paths = {key: _path(key) for key in keys if key.startswith("file:")}
    folders = Counter(str(folder) for path in paths.values() for folder in PurePosixPath(path).parents)
    base = max((folder for folder in folders if 4 * folders[folder] > 3 * len(paths)), key=len, default="/")
    if named := [posixpath.dirname(path) for key, path in paths.items() if key in of_root]:
        base = min(base, posixpath.commonpath(named), key=len)
    names = {key: posixpath.relpath(path, base) for key, path in paths.items()}
    return {key: name for key, name in names.items() if name not in keys}


def matched(
    keys: Collection[str], names: Collection[str], pairs: Collection[tuple[str, str]]
) -> dict[str, str]:
    """The name that each key has in a checkout, which may lie anywhere. `pairs` are known to correspond."""
    paths = {key: _path(key) for key in keys if not is_remote(key)}
    namesakes: dict[str, list[str]] = {}
    for name in names:
        namesakes.setdefault(posixpath.basename(name), []).append(name)
    candidates = [
        (key, name) for key, path in paths.items() for name in namesakes.get(posixpath.basename(path), ())
    ]
    voters = [(paths[key], name) for key, name in (*pairs, *pairs, *candidates) if key in paths]
    votes = Counter(base for path, name in voters for base in _bases(path, name))
    if not votes:
        return short_names(keys, ())
    support = {base: sum(count for pattern, count in votes.items() if _fits(base, pattern)) for base in votes}
    base = max(votes, key=lambda folder: (support[folder], len(folder)))
    found = {key: posixpath.relpath(path, base) for key, path in paths.items()}
    # An environment, with the templates that it maps to, often moves apart from the rest.
    unclaimed = set(names) - set(found.values())
    unmatched = Counter(posixpath.basename(name) for name in found.values() if name not in names)
    for key, name in found.items():
        free = [file for file in namesakes.get(posixpath.basename(name), ()) if file in unclaimed]
        if name not in names and len(free) == unmatched[posixpath.basename(name)] == 1:
            found[key] = free[0]
    return found


def _bases(path: str, name: str) -> Iterator[str]:
    """The root's folder, if `name` is this path. It has a ? for each folder that `name` climbs out of."""
    tail = name.replace("../", "")
    if path.endswith(f"/{tail}"):
        yield (path.removesuffix(f"/{tail}") + "/?" * name.count("../")) or "/"


def _fits(base: str, pattern: str) -> bool:
    steps, expected = base.split("/"), pattern.split("/")
    pairs = zip(steps, expected, strict=True)
    return len(steps) == len(expected) and all(asked in (step, "?") for step, asked in pairs)
