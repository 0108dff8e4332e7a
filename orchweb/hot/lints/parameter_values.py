"""Values for parameters that come to nothing."""

import re
from collections.abc import Collection, Iterator, Mapping

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import Correction, Extras
from orchweb.hot.diagnostics.spelling import Typos
from orchweb.hot.environment.binding import REQUEST, Setting
from orchweb.hot.problems import Problem


def lint_defaults(defaults: Mapping[str, Setting], declared: Collection[str]) -> Iterator[Problem]:
    """An environment is often shared with other templates, so a name that is merely unused is no mistake."""
    if not (unused := [name for name in defaults if name not in declared]):
        return
    unset = Typos(name for name in declared if name not in defaults)
    for name in unused:
        meant, source = unset.meant(name), defaults[name].source
        # Names that differ in a number, such as Disk1Size and Disk2Size, are siblings.
        if meant and source and re.findall(r"\d+", name) == re.findall(r"\d+", meant):
            message = "No template has a parameter {name}, so this default does nothing."
            hint, extras = f"Did you mean {meant}?", Extras(correction=Correction(name, meant, is_key=True))
            yield codes.UNUSED_DEFAULT(message, name=name, at=source, hint=hint, extras=extras)


def lint_overridden(parameters: Mapping[str, Setting]) -> Iterator[Problem]:
    for name, setting in parameters.items():
        first = setting
        while first.overrides:
            first = first.overrides
        if setting.source and first.source and first.source.file == REQUEST and first.value != setting.value:
            message = "This wins over the value that the request gave for {name}, as it does in Heat."
            hint = "Move it under parameter_defaults, which a request's values beat."
            yield codes.OVERRIDDEN_PARAMETER(message, name=name, at=setting.source, hint=hint)
