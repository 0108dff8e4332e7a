"""Turns the fields of a request into a blueprint: a whole one, or a patch on the one that a stack has."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings
from msgspec.structs import replace

from orchweb.api.errors import ApiError
from orchweb.engine.blueprint import remote_files
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import users_files
from orchweb.heat.export import environment_of
from orchweb.hot.bundle import OPERATOR, Bundle
from orchweb.hot.collect import as_text
from orchweb.hot.environment.binding import REQUEST
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.echoes import holds_mask
from orchweb.stacks.models import Revision

Fields = Mapping[str, Any]
_OPTIONAL = ("template_name", "files", "environment", "environment_files", "parameters", "strict", "ignore")
_INHERITED = "inherited-environment.json"
"""What the environments before a patch came to."""


def bundle_of(blueprint: Blueprint) -> Bundle:
    return blueprint.bundle(settings.LIMITS)


def sent_files(blueprint: Blueprint) -> list[str]:
    """The names of the files that came as `files`, rather than as `template` or `environment`."""
    inline = (_INHERITED,) if blueprint.relative else (_INHERITED, "environment.yaml", REQUEST)
    made_up = {blueprint.template, *(name for name in blueprint.environments if name.lstrip("_") in inline)}
    return [name for name in users_files(blueprint) if name not in made_up]


def whole(fields: Fields) -> Blueprint:
    if "template" not in fields:
        url = fields.get("template_url")
        fields = {**fields, "template": _fetched(url), "template_name": url}
    given = {name: fields[name] for name in _OPTIONAL if name in fields}
    return Blueprint.of_request(fields["template"], **given)


def for_create(fields: Fields) -> Blueprint:
    """An export brings its template, its files and its environment, and the request patches the last two."""
    if exported := fields.get("adopt_stack_data"):
        if _has_masked_data(exported):
            raise ApiError("The export has its secrets masked, as a reader gets it. Export it as a member.")
        brought = {name: exported[name] for name in ("template", "files", "environment") if name in exported}
        return patched(whole(brought), {name: fields[name] for name in _OPTIONAL if name in fields})
    return whole(fields)


def _has_masked_data(exported: Any) -> bool:
    """What a resource stored, such as a generated password, would be adopted as asterisks."""
    resources = exported.get("resources") if isinstance(exported, dict) else None
    return any(
        isinstance(resource, dict)
        and (holds_mask(resource.get("resource_data")) or _has_masked_data(resource))
        for resource in (resources.values() if isinstance(resources, dict) else ())
    )


def _fetched(url: str | None) -> str:
    if not url:
        raise ApiError("No template specified")
    if (content := remote_files.fetch(url, settings.LIMITS)) is None:
        allowed = remote_files.is_allowed(url)
        why = "The server's log says why." if allowed else f"Its host is not in {remote_files.HOSTS}."
        raise ApiError(f"Could not retrieve template. {why} Send the template itself.")
    return as_text(content)


def patched(old: Blueprint, fields: Fields) -> Blueprint:
    """What the request leaves out stays as it is, but for parameters that are cleared or no longer exist."""
    files = {name: old.files[name] for name in sent_files(old)} | fields.get("files", {})
    kept: dict[str, Any] = {"strict": old.strict, "ignore": old.ignore}
    if not fields.keys() & {"template", "template_url"}:
        kept["template"] = files.get(old.template, old.files[old.template])
        kept["template_name"] = old.template if old.relative else None
    new = whole({**kept, **fields, "files": files})
    inherited = environment_of(old, bundle_of(old))
    nulled = (name for name, value in new.parameters.items() if value is None)
    dropped = {*_undeclared(inherited["parameters"], new), *fields.get("clear_parameters", ()), *nulled}
    if not (dropped or new.environments or fields.get("files", {}).keys() & set(old.environments)):
        # The environments are kept as they were written, so that diagnostics still point into them.
        files = {name: old.files[name] for name in old.environments} | dict(new.files)
        parameters = {**old.parameters, **new.parameters}
        return replace(new, files=files, environments=old.environments, parameters=parameters)
    inherited["parameters"] = {
        name: value for name, value in inherited["parameters"].items() if name not in dropped
    }
    name = _INHERITED
    while name in new.files:
        name = f"_{name}"
    files = {**new.files, name: json.dumps(inherited)}
    return replace(new, files=files, environments=[name, *new.environments])


def uploaded_by_patch(old: Revision, new: Blueprint, fields: Fields) -> set[str]:
    """The names of the files that a patch sent, made or dropped. The others stay the stack's own."""
    template = [new.template] if fields.keys() & {"template", "template_url"} else []
    made_or_dropped = (name for name in old.files.keys() ^ new.files.keys() if not name.startswith(OPERATOR))
    return {*fields.get("files", {}), *template, *made_or_dropped}


def _undeclared(names: Collection[str], blueprint: Blueprint) -> set[str]:
    with suppress(ProblemError):  # Validation reports a template that cannot be read.
        return set(names) - bundle_of(blueprint).template(blueprint.template).parameters.keys()
    return set()
