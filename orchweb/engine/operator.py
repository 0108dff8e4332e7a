"""The operator's global environments, which lie under those of every stack."""

from dataclasses import replace
from pathlib import Path

from orchweb.engine.blueprint import Blueprint
from orchweb.hot.collect import collect
from orchweb.hot.limits import Limits

PREFIX = "/operator/"
"""Stands for the folder's parent in the names of files, so that users do not see the server's paths."""


def with_operator_environments(blueprint: Blueprint, folder: Path | None, limits: Limits) -> Blueprint:
    """Copy in the folder's environments, in the order of their names, with the templates that they map to.

    Those templates may lie anywhere under the folder's parent.
    """
    files = users_files(blueprint)
    names: list[str] = []
    if folder:
        top = folder.resolve().parent

        def read(name: str) -> bytes | None:
            path = top / name.removeprefix(PREFIX)
            return path.read_bytes() if name.startswith(PREFIX) and path.is_file() else None

        found = (path for path in folder.resolve().iterdir() if path.suffix in (".yaml", ".yml"))
        names = sorted(f"{PREFIX}{path.relative_to(top)}" for path in found)
        files |= collect(read, None, names, limits).files
    return replace(blueprint, files=files, operator_environments=names)


def users_files(blueprint: Blueprint) -> dict[str, str]:
    theirs = bool(blueprint.operator_environments)
    return {name: text for name, text in blueprint.files.items() if not (theirs and name.startswith(PREFIX))}
