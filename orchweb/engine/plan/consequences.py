"""Leaves out the diagnostics that only follow from another."""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.related import Related, Relation
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.template.reader import Template

_USERS = {
    codes.UNKNOWN_PARAMETER.name: "parameters",
    codes.UNKNOWN_PROPERTY.name: "parameters",
    codes.UNKNOWN_RESOURCE.name: "resources",
    codes.BAD_CONDITION.name: "conditions",
    codes.UNKNOWN_OUTPUT.name: "outputs",
}
"""For each code, the section of a template that was to declare the name that it finds missing."""
MAX_USES = 20
_MISREADINGS = (codes.FUNCTION_AS_DATA.name, codes.YAML_SURPRISE.name)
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
    mismatches = [
        diagnostic.arguments for diagnostic in found if diagnostic.code == codes.FACADE_MISMATCH.name
    ]
    unoffered = {(mismatch["file"], name) for mismatch in mismatches for name in mismatch["names"]}
    strays: dict[str | None, list[str]] = {}
    for diagnostic in found:
        if diagnostic.code == codes.UNKNOWN_PROPERTY.name:
            strays.setdefault(diagnostic.resource, []).append(str(diagnostic.arguments.get("name")))
    return _explain(
        [
            diagnostic
            for diagnostic in found
            if not _needs_lost_section(diagnostic, templates)
            and not (environment_lost and _needs_environment(diagnostic))
            and not (diagnostic.code in _USERS and _subject(diagnostic) in unoffered)
            and not _is_given_misspelt(diagnostic, strays.get(diagnostic.resource, ()))
        ]
    )


def one_for_each_value(found: list[Diagnostic]) -> list[Diagnostic]:
    """A value that is refused in several places is one mistake. The later places join the first."""
    uses: dict[tuple[object, ...], dict[tuple[object, ...], Diagnostic]] = {}
    for diagnostic in found:
        if key := _value_of(diagnostic):
            uses.setdefault(key, {}).setdefault(_place_of(diagnostic), diagnostic)
    kept = []
    for diagnostic in found:
        first, *later = uses[key].values() if (key := _value_of(diagnostic)) else [diagnostic]
        if _place_of(first) == _place_of(diagnostic):
            others = (_use(other, first) for other in later[:MAX_USES])
            kept.append(replace(diagnostic, related=(*diagnostic.related, *others)) if later else diagnostic)
    return kept


def _value_of(diagnostic: Diagnostic) -> tuple[object, ...] | None:
    """Outputs each keep their own errors, for whatever reads them."""
    suppliers = [place for place in diagnostic.related if place.relation is Relation.VALUE]
    is_placed = diagnostic.file and diagnostic.line and not diagnostic.output
    return (diagnostic.severity, *suppliers) if suppliers and is_placed else None


def _place_of(diagnostic: Diagnostic) -> tuple[object, ...]:
    return diagnostic.file, diagnostic.line, diagnostic.column


def _use(other: Diagnostic, first: Diagnostic) -> Related:
    assert other.file
    message = "The same value is refused here too." + (
        "" if other.message == first.message else f" {other.message}"
    )
    return Related(other.file, other.line or 1, other.column or 1, message, Relation.USE, other.snippet)


def _subject(diagnostic: Diagnostic) -> tuple[str, str]:
    return diagnostic.extras.file, str(diagnostic.arguments.get("name"))


def _needs_lost_section(diagnostic: Diagnostic, templates: Mapping[str, Template]) -> bool:
    if diagnostic.code == codes.UNKNOWN_PROPERTY.name and not diagnostic.extras.file:
        return False
    template = templates.get(diagnostic.extras.file or diagnostic.file or "")
    return template is not None and _USERS.get(diagnostic.code) in template.lost_sections


def _is_given_misspelt(diagnostic: Diagnostic, strays: Iterable[str]) -> bool:
    """Whether it asks for one of several properties, and an unknown property was meant for one of them."""
    names = diagnostic.arguments.get("names") if diagnostic.code == codes.MISSING_PROPERTY.name else None
    return isinstance(names, list) and any(nearest(stray, names) for stray in strays)


def _needs_environment(diagnostic: Diagnostic) -> bool:
    if diagnostic.code == codes.UNKNOWN_TYPE.name:
        return not diagnostic.extras.misspelt
    is_of_template = diagnostic.code == codes.MISSING_PROPERTY.name and bool(diagnostic.extras.file)
    return is_of_template or diagnostic.code == codes.MISSING_PARAMETER.name


def _explain(found: list[Diagnostic]) -> list[Diagnostic]:
    """A value that is misread, and is then refused, is one mistake. The warning becomes the error's hint."""
    errors: dict[tuple[str | None, str | None], list[int]] = {}
    for position, diagnostic in enumerate(found):
        if diagnostic.is_error and diagnostic.code in _EXPLAINED:
            errors.setdefault((diagnostic.file, diagnostic.path), []).append(position)
    result: list[Diagnostic | None] = list(found)
    for position, diagnostic in enumerate(found):
        if diagnostic.code not in _MISREADINGS or not (path := diagnostic.path):
            continue
        ends = [len(path), *reversed([step.start() for step in re.finditer(r"[.\[]", path)])]
        for levels, end in enumerate(ends if diagnostic.code == codes.FUNCTION_AS_DATA.name else ends[:1]):
            for error in errors.get((diagnostic.file, path[:end]), ()):
                if levels <= _EXPLAINED[found[error].code]:
                    hint, told = f"{diagnostic.message} {diagnostic.hint}", diagnostic.extras
                    place = diagnostic.line or 1, diagnostic.column or 1
                    correction = told.correction and replace(told.correction, place=place)
                    extras = replace(found[error].extras, correction=correction, since=told.since)
                    result[error] = replace(found[error], hint=hint, extras=extras)
                    result[position] = None
    return [diagnostic for diagnostic in result if diagnostic]
