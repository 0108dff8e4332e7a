"""The bundled example stacks: a folder each."""

from functools import cache
from pathlib import Path

from msgspec import Struct

from orchweb.engine.blueprint.model import Blueprint

FOLDER = Path(__file__).parent


class Example(Struct, frozen=True):
    name: str
    """Of its folder, and of the stack."""
    title: str
    summary: str
    environments: tuple[str, ...] = ()

    def blueprint(self) -> Blueprint:
        folder = FOLDER / self.name
        paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.match("*.test.yaml"))
        files = {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}
        return Blueprint(files, "main.yaml", self.environments)


EXAMPLES = {
    example.name: example
    for example in (
        Example(
            "message-queue",
            "A cluster that fails",
            "Three brokers, three templates deep. The install script fails on two of them.",
        ),
        Example(
            "static-site",
            "A script with outputs",
            "One script builds a site and a second checks it. What they find becomes the stack's outputs.",
        ),
        Example(
            "monitoring",
            "A broken output",
            "Every resource completes, yet an output is null. The mistake is two templates down.",
        ),
        Example(
            "web-shop",
            "An environment",
            "A registry chooses the templates, and turns a resource off, at every depth.",
            ("environments/staging.yaml",),
        ),
    )
}


@cache
def scripts() -> frozenset[str]:
    """The text of every bundled script. These alone may run where no sandbox works.

    So each must write only to its working directory, and never let an input choose a command or a path.
    """
    return frozenset(path.read_bytes().decode() for path in FOLDER.rglob("*.sh"))
