"""Leaves out the diagnostics that only follow from another."""

import re
from collections.abc import Mapping
from dataclasses import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.template.reader import Template

_USERS = {
    codes.UNKNOWN_PARAMETER.name: "parameters",
    codes.UNKNOWN_PROPERTY.name: "parameters",
    codes.UNKNOWN_RESOURCE.name: "resources",
    codes.BAD_CONDITION.name: "conditions",
    codes.UNKNOWN_OUTPUT.name: "outputs",
}
"""For each code, the section of a template that was to declare the name that it finds missing."""
_EXPLAINED = {
    codes.WRONG_TYPE.name: 2,
    codes.CONSTRAINT.name: 1,
    codes.UNKNOWN_PROPERTY.name: 1,
    codes.BAD_DEFINITION.name: 2,
    codes.BAD_CONDITION.name: 3,
    codes.BAD_ARGUMENT.name: 4,
    codes.MALFORMED_CALL.name: 4,
}
"""The errors that a misread value can cause, and how many levels above that value they are placed."""


def without_consequences(
    found: list[Diagnostic], templates: Mapping[str, Template], *, environment_lost: bool
) -> list[Diagnostic]:
    mismatches = [one.arguments for one in found if one.code == codes.FACADE_MISMATCH.name]
    unoffered = {(one["file"], name) for one in mismatches for name in one["names"]}
    return _explain(
        [
            one
            for one in found
            if not _needs_lost_section(one, templates)
            and not (environment_lost and _needs_environment(one))
            and not (one.code in _USERS and _subject(one) in unoffered)
        ]
    )


def _subject(one: Diagnostic) -> tuple[str, str]:
    return one.extras.file, str(one.arguments.get("name"))


def _needs_lost_section(one: Diagnostic, templates: Mapping[str, Template]) -> bool:
    if one.code == codes.UNKNOWN_PROPERTY.name and not one.extras.file:
        return False
    template = templates.get(one.extras.file or one.file or "")
    return template is not None and _USERS.get(one.code) in template.lost_sections


def _needs_environment(one: Diagnostic) -> bool:
    if one.code == codes.UNKNOWN_TYPE.name:
        return not one.extras.misspelt
    is_of_template = one.code == codes.MISSING_PROPERTY.name and bool(one.extras.file)
    return is_of_template or one.code == codes.MISSING_PARAMETER.name


def _explain(found: list[Diagnostic]) -> list[Diagnostic]:
    """A value that is misread, and is then refused, is one mistake. The warning becomes the error's hint."""
    errors: dict[tuple[str | None, str | None], list[int]] = {}
    for position, one in enumerate(found):
        if one.is_error and one.code in _EXPLAINED:
            errors.setdefault((one.file, one.path), []).append(position)
    result: list[Diagnostic | None] = list(found)
    for position, one in enumerate(found):
        if one.code not in (codes.FUNCTION_AS_DATA.name, codes.YAML_SURPRISE.name) or not one.path:
            continue
        ends = [len(one.path), *reversed([step.start() for step in re.finditer(r"[.\[]", one.path)])]
        for levels, end in enumerate(ends if one.code == codes.FUNCTION_AS_DATA.name else ends[:1]):
            for error in errors.get((one.file, one.path[:end]), ()):
                if levels <= _EXPLAINED[found[error].code]:
                    result[error], result[position] = (
                        replace(found[error], hint=f"{one.message} {one.hint}"),
                        None,
                    )
    return [one for one in result if one]
