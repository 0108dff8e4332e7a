"""Writes the page of all diagnostic codes: `python -m orchweb.hot.codes_page > docs/codes.md`."""

from importlib.resources import files

import yaml
from msgspec import Struct, field

from orchweb.hot.codes import CATALOGUE
from orchweb.hot.problems import Code

_INTRODUCTION = """\
# Diagnostic codes

<!-- Generated from codes.py and examples.yaml by `python -m orchweb.hot.codes_page`. -->

An **error** stopped, or would stop, an operation. A **warning** is something that Heat lets through,
although it is almost surely a mistake. A **note** says what was not checked. A mistake that may never be
reached is a warning, whatever its code: see [Diagnostics](language.md#diagnostics), which also shows how to
silence one.

In the examples, lines marked `-` have the mistake and lines marked `+` are the fix. A template that states
no version starts with `heat_template_version: 2021-04-16`.
"""


class CodeExample(Struct, frozen=True):
    fix: str
    files: dict[str, str] = field(default_factory=dict)
    """Each file as a diff from the mistake to its fix."""
    situation: str = ""
    """What else it takes, if validating the files is not enough to draw the code."""
    deploying: bool = False
    """Validation draws the code only for a deployment."""


def examples() -> dict[str, CodeExample]:
    written = yaml.safe_load(files(__package__).joinpath("examples.yaml").read_text(encoding="utf-8"))
    return {code: CodeExample(**fields) for code, fields in written.items()}


def page() -> str:
    codes, shown = sorted(CATALOGUE.values(), key=lambda code: code.name), examples()
    rows = [f"| [`{code.name}`](#{code.name}) | {code.severity} | {code.summary} |" for code in codes]
    table = "\n".join(["| Code | Severity | Means |", "| --- | --- | --- |", *rows, ""])
    return "\n".join([_INTRODUCTION, table, *(_section(code, shown[code.name]) for code in codes)])


def _section(code: Code, example: CodeExample) -> str:
    parts = [f"## {code.name}", f"{code.summary} {example.situation}".strip()]
    parts += (f"```diff\n # {name}\n{diff}```" for name, diff in example.files.items())
    return "\n\n".join([*parts, f"**Fix:** {example.fix}\n"])


if __name__ == "__main__":
    print(page(), end="")
