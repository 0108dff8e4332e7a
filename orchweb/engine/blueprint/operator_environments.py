"""The operator's global environments, which lie under those of every stack."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.hot.bundle import OPERATOR, OPERATOR_DISK
from orchweb.hot.collect import collect
from orchweb.hot.limits import Limits


def with_operator_environments(blueprint: Blueprint, folder: Path | None, limits: Limits) -> Blueprint:
    """Copy in the folder's environments, in the order of their names, with the templates that they map to."""
    files = users_files(blueprint)
    names: list[str] = []
    if folder:
        top = folder.resolve().parent
        found = (path for path in folder.resolve().iterdir() if path.suffix in (".yaml", ".yml"))
        names = sorted(f"{OPERATOR}{path.relative_to(top).as_posix()}" for path in found)
        files |= _gather(top, names, limits)
    return replace(blueprint, files=files, operator_environments=names)


def _gather(top: Path, environments: list[str], limits: Limits) -> dict[str, str]:
    """Reads only under `top`, and under the folder of each template that a registry names by absolute path.

    Users can read what is gathered, and any text that ends in .yaml may be taken for a reference.
    """
    allowed = {top}

    def path_of(name: str) -> Path:
        if name.startswith(OPERATOR_DISK):
            return Path("/", name.removeprefix(OPERATOR_DISK))
        return top / name.removeprefix(OPERATOR)

    def read(name: str) -> bytes | None:
        path = path_of(name)
        with suppress(OSError):
            if name.startswith(OPERATOR) and allowed.intersection(path.parents) and path.is_file():
                return path.read_bytes()
        return None

    def note_targets(name: str) -> bytes | None:
        if name.startswith(OPERATOR_DISK):
            allowed.add(path_of(name).parent)
        return read(name) if name in environments else None

    known = collect(note_targets, None, environments, limits).files
    return dict(collect(read, None, environments, limits, known=known).files)


def users_files(blueprint: Blueprint) -> dict[str, str]:
    theirs = bool(blueprint.operator_environments)
    return {
        name: text for name, text in blueprint.files.items() if not (theirs and name.startswith(OPERATOR))
    }
