"""Completion, hover and quick fixes for the text in a page's editor, which may be ahead of the draft."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import Lock
from typing import Any

from cachetools import TTLCache, cached
from django.conf import settings
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from orchweb.authoring.assist.completion import complete
from orchweb.authoring.assist.findings import quick_fixes, underlined
from orchweb.authoring.assist.hover import Hovering
from orchweb.authoring.assist.library import Library, RootFiles
from orchweb.authoring.assist.text import Extent, Lines, characters_in, units_in
from orchweb.authoring.fixes import fixes_of
from orchweb.engine.plan.validate import Validation, validate
from orchweb.hot.bundle import Bundle
from orchweb.hot.collect import looks_like_environment
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.secrets import Secrets
from orchweb.web.editing import placeholders
from orchweb.web.editing.versions import Version

Json = dict[str, Any]
KEPT_VALIDATIONS, KEPT_SECONDS = 3, 300


class _KeptValidation(Struct):
    """Evaluating in a validation changes it, so its requests take turns."""

    lock: Lock = field(default_factory=Lock)
    validation: Validation | None = None


@cached(TTLCache(KEPT_VALIDATIONS, KEPT_SECONDS), lock=Lock())
def _kept(fingerprint: str) -> _KeptValidation:
    return _KeptValidation()


class Assistant:
    """Offsets count in UTF-16, as a browser does. `hidden` is what the placeholders in the text stand for."""

    def __init__(
        self, version: Version, file: str, typed: str, offset: int, hidden: Mapping[str, str], known: Secrets
    ) -> None:
        self._version, self._file, self._typed = version, file, typed
        self._offset = characters_in(typed, offset)
        self._restored = placeholders.restore(typed, hidden)
        self._secrets = known | Secrets()
        self._secrets.add(list(hidden.values()))

    def _library(self) -> Library:
        version, blueprint = self._version, self._version.blueprint
        environments = (*blueprint.operator_environments, *blueprint.environments)
        unused = [name for name, text in version.files.items() if looks_like_environment(text)]
        templates = {blueprint.template, *version.bundle.template_names}.difference(environments, unused)
        return Library(
            lambda name: (
                self._typed if name == self._file else version.text(name) or blueprint.files.get(name)
            ),
            [RootFiles(blueprint.template, environments, {*templates, *environments})],
            names=list(version.files),
            templates=sorted(templates & version.files.keys()),
            environments=[*environments, *unused],
            name_of=version.bundle.name_of,
        )

    @contextmanager
    def _validation(self) -> Iterator[Validation]:
        """A pointer rests on one name after another of the same text, and a large stack takes seconds."""
        blueprint = self._version.blueprint
        blueprint = replace(blueprint, files={**blueprint.files, self._file: self._restored})
        kept = _kept(placeholders.fingerprint(asdict(blueprint)))
        with kept.lock:
            kept.validation = kept.validation or validate(blueprint, settings.LIMITS)
            yield kept.validation

    def _range(self, extent: Extent) -> Json:
        return {"start": units_in(self._typed[: extent.start]), "end": units_in(self._typed[: extent.end])}

    def completions(self) -> Json:
        found = complete(self._library(), self._file, self._offset)
        items = [
            {
                "name": item.candidate.name,
                "detail": item.candidate.detail,
                "about": list(item.candidate.about[:2]),
                "text": item.text,
                "closer": item.closer,
                "isName": item.is_name,
            }
            for item in found.items
            if not self._secrets.holds_secret(item.text)
        ]
        return self._range(found.extent) | {"items": self._masked(items)}

    def hover(self) -> Json:
        hovering = Hovering(self._library(), self._file, self._offset)
        if hovering.wants_values:
            with self._validation() as validation:
                hover = hovering.answer([validation], self._secrets)
        else:
            hover = hovering.answer()
        if hover is None:
            return {}
        said = {"title": hover.title, "about": list(hover.about), "values": list(map(asdict, hover.values))}
        return {**self._range(hover.extent), **self._masked(said)}

    def _masked(self, said: Any) -> Any:
        return self._secrets.mask_value(said, keys=False)

    def fixes(self) -> Json:
        """Those for the line of the cursor. One that a placeholder covers, or has moved, is left out."""
        typed, restored = Lines(self._typed), Lines(self._restored)
        line = typed.position(self._offset)[0]
        document = Bundle({self._file: self._restored}, settings.LIMITS).parsed(self._file)
        with self._validation() as validation:
            diagnostics, items = validation.diagnostics, {}
        for diagnostic in diagnostics:
            for fix in quick_fixes(diagnostic, document, typed) if diagnostic.file == self._file else ():
                edited_line, end = typed.position(fix.extent.end)
                before = (
                    lines.text[lines.offset(edited_line, 0) : lines.offset(edited_line, end)]
                    for lines in (typed, restored)
                )
                is_here = line in (edited_line, typed.position(underlined(diagnostic, typed).start)[0])
                if is_here and len(set(before)) == 1 and not self._secrets.holds_secret(fix.title):
                    items[fix.title, fix.extent] = self._range(fix.extent) | {
                        "name": fix.title,
                        "text": fix.text,
                    }
        return {"items": list(items.values())}


def fix_titles(version: Version, diagnostic: Diagnostic) -> list[str]:
    if diagnostic.file not in version.files:
        return []
    fixes = fixes_of(diagnostic, version.bundle.parsed(diagnostic.file))
    return [fix.title for fix in fixes if not version.holds_secret(fix.title)]
