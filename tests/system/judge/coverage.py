"""Which properties of the cloud types the cases leave untried. `python -m` prints them."""

import json
from fnmatch import fnmatchcase

from orchweb.resources.catalogue import built_in, find_type
from orchweb.resources.cloud_types.base import CloudType
from tests.system.judge import cases


def _declared(schema, path):
    for name, field in schema.items():
        inner = field.items or field
        yield f"{path}.{name}", bool(field.constraints or inner.constraints or getattr(inner, "names", None))
        yield from _declared(inner.keys or {}, f"{path}.{name}")


def _written(value, path):
    if isinstance(value, list):
        for item in value:
            yield from _written(item, path)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield f"{path}.{name}"
            yield from _written(item, f"{path}.{name}")


def _paths(definitions):
    return {
        path
        for type_name, properties in definitions
        if (resource_type := find_type(type_name))
        for path in _written(properties, resource_type.name.removeprefix("OS::"))
    }


def _definitions(request):
    children = (json.loads(text) for text in request["files"].values() if text.startswith('{"heat_template'))
    for template in (request["template"], *children):
        yield from ((body["type"], body["properties"]) for body in template["resources"].values())


def gaps(documents):
    """Each is `good Type.property`, or `bad Type.property` if that has a constraint or names an object."""
    trials = [trial for pair in documents.items() for trial in cases.trials_in(*pair)]
    requests = (step.request for trial in trials for step in trial.steps if step.is_good and step.request)
    good = _paths(definition for request in requests for definition in _definitions(request))
    bad = _paths(definition for trial in trials for definition in trial.spoilt)
    for name, resource_type in built_in().items():
        if isinstance(resource_type, CloudType):
            for path, can_be_bad in _declared(resource_type.properties, name.removeprefix("OS::")):
                yield from [f"good {path}"] * (path not in good)
                yield from [f"bad {path}"] * (can_be_bad and path not in bad)


def excuses(documents):
    return [pattern for document in documents.values() for pattern in document.get("untried", {})]


def is_excused(gap, pattern):
    return fnmatchcase(gap, pattern) or fnmatchcase(gap.partition(" ")[2], pattern)


def unexcused(documents):
    patterns = excuses(documents)
    return [gap for gap in gaps(documents) if not any(is_excused(gap, pattern) for pattern in patterns)]


if __name__ == "__main__":
    print(*unexcused(cases.documents()), sep="\n")
