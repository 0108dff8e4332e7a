"""Reads the files in `cases`, and spells each case out as trials. docs/testing.md describes the format."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import yaml

from orchweb.resources.catalogue import find_type

FOLDER = Path(__file__).with_name("cases")
ACTIONS = ("suspend", "resume", "check")
REF = "(ref)"
"""Stands among the attributes for what `get_resource` gives."""
_CASE_KEYS = {
    "resources",
    "then",
    "bad",
    "bad_updates",
    "outputs",
    "files",
    "admin",
    "sample",
    "alone",
    "minutes",
}
_REFERENCE = re.compile(r"\$([a-z]\w*)((?:\.[\w:-]+)*)")
_WORDS = {"$null": None, "$project": {"get_param": "OS::project_id"}}
_TYPE_NAME = re.compile(r"(?:OS|AWS)(?:::\w+)+")


@dataclass(frozen=True)
class Step:
    name: str
    verb: str
    """`create`, `update`, `delete`, or one of `ACTIONS`."""
    request: dict | None = None
    is_good: bool | None = True
    """Whether the step is meant to succeed. None where nobody has said."""


@dataclass(frozen=True)
class Trial:
    """The life of one stack."""

    name: str
    steps: list[Step]
    as_admin: bool = False
    in_sample: bool = False
    is_alone: bool = False
    """What it makes is seen by every project, so no other trial may run meanwhile."""
    minutes: int = 5
    """The time-out of each step."""
    spoilt: list[tuple[str, dict]] = field(default_factory=list)
    """Each type that is given bad properties, with those."""

    @property
    def text(self):
        return json.dumps([[step.verb, step.request] for step in self.steps], sort_keys=True, default=str)

    @property
    def type_names(self):
        return set(_TYPE_NAME.findall(self.text))


@dataclass(frozen=True)
class Explanation:
    case: str
    at: str
    between: str
    """`heat`, for Heat and orchweb on the cloud, or `local`, for orchweb there and on the local cloud."""
    row: str
    """The first cell of the row in docs/differences.md that gives the reason."""
    is_occasional: bool = False
    """A race decides whether a run needs it."""

    def covers(self, trial_name, disagreement):
        return (
            selects(self.case, trial_name)
            and self.between == disagreement.between
            and fnmatchcase(disagreement.at, self.at)
        )


def selects(pattern, trial_name):
    return fnmatchcase(trial_name, pattern) or fnmatchcase(trial_name, f"{pattern}/*")


def read(path):
    return yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def documents():
    return {path.stem: read(path) for path in sorted(FOLDER.glob("*.yaml"))}


def trials_in(service, document):
    for name, case in document.get("cases", {}).items():
        if unknown := set(case) - _CASE_KEYS:
            raise ValueError(f"The case {service}/{name} has the unknown keys {sorted(unknown)}.")
        yield from _trials_of(f"{service}/{name}", case)


def explanations_in(service, document):
    """Those of a file without cases name trials in full, and apply to all unless they do."""
    prefix = f"{service}/" if "cases" in document else ""
    for entry in document.get("explained", ()):
        case = prefix + entry.get("case", "*")
        for between in ("heat", "local"):
            places = entry.get(between, [])
            for at in [places] if isinstance(places, str) else places:
                yield Explanation(case, at, between, entry["row"], entry.get("sometimes", False))


def _trials_of(name, case):
    first = resources = case["resources"]
    steps = [Step("create", "create", _request(first, case))]
    manner = [
        *(case.get(key, False) for key in ("admin", "sample", "alone")),
        case.get("minutes", Trial.minutes),
    ]
    for number, change in enumerate(case.get("then", ()), 1):
        if change in ACTIONS:
            steps.append(Step(f"{change}{number}", change))
        else:
            resources = _patched(resources, change)
            steps.append(Step(f"update{number}", "update", _request(resources, case)))
    yield Trial(name, steps, *manner)

    seen = Counter()
    for key, prefix in (("bad", "bad"), ("bad_updates", "bad-update")):
        for patch in case.get(key, ()):
            resources = _patched(first, patch)
            needed = _needed(patch, first, resources)
            before, after = (
                _request({key: body for key, body in chosen.items() if key in needed}, case, outputs=False)
                for chosen in (first, resources)
            )
            steps = [Step("create", "create", after, is_good=False)]
            if key == "bad_updates":
                steps = [Step("create", "create", before), Step("update1", "update", after, is_good=False)]
            spoilt = [
                (_split(resources[key])[0], _split(change)[1] if _type_key(change) else change)
                for key, change in patch.items()
                if change
            ]
            subject = next(iter(spoilt[0][1] if spoilt and spoilt[0][1] else patch))
            seen[label := f"{prefix}-{subject}"] += 1
            label += f"-{seen[label]}" if seen[label] > 1 else ""
            yield Trial(f"{name}/{label}", steps, *manner, spoilt)


def _type_key(body):
    return next((key for key in body if "::" in key or key.endswith(".yaml")), None)


def _split(body):
    """The type, the properties, and the rest of a resource's definition."""
    key = _type_key(body)
    rest = {name: value for name, value in body.items() if name != key}
    return f"OS::{key}" if "::" in key else key, body[key] or {}, rest


def _patched(resources, patch):
    patched = dict(resources)
    for name, change in patch.items():
        if change is None:
            del patched[name]
        elif _type_key(change):
            patched[name] = change
        else:
            key = _type_key(patched[name])
            merged = (patched[name][key] or {}) | change
            patched[name] = patched[name] | {key: {k: v for k, v in merged.items() if v is not None}}
    return patched


def _needed(names, *versions):
    """These resources, and those that they refer to or depend on in any version of the stack."""
    needed, pending = set(), list(names)
    while pending:
        if (name := pending.pop()) not in needed:
            needed.add(name)
            for body in (version[name] for version in versions if name in version):
                after = body.get("depends_on", [])
                pending += [after] if isinstance(after, str) else after
                pending += [match[1] for match in _REFERENCE.finditer(json.dumps(body))]
    return needed


def _expanded(value):
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_expanded, value))
    if not isinstance(value, str) or not (match := _REFERENCE.fullmatch(value)):
        return value
    if value in _WORDS:
        return _WORDS[value]
    path = [int(part) if part.isdigit() else part for part in match[2].split(".")[1:]]
    return {"get_attr": [match[1], *path]} if path else {"get_resource": match[1]}


def _template(resources, outputs, parameters=None):
    definitions = {}
    for name, body in resources.items():
        type_name, properties, rest = _split(body)
        definitions[name] = {"type": type_name, "properties": _expanded(properties), **_expanded(rest)}
    return {
        "heat_template_version": "2021-04-16",
        "parameters": parameters or {},
        "resources": definitions,
        "outputs": {name: {"value": _expanded(value)} for name, value in outputs.items()},
    }


def _attributes(resources):
    """An output for each attribute of each cloud resource. `show` is the object, which is compared anyway."""
    for name, body in resources.items():
        if (resource_type := find_type(_split(body)[0])) and resource_type.calls_cloud:
            yield f"{name}.{REF}", {"get_resource": name}
            for attribute in set(resource_type.attributes) - {"show"}:
                yield f"{name}.{attribute}", {"get_attr": [name, attribute]}


def _request(resources, case, outputs=True):
    shown = dict(sorted(_attributes(resources))) | case.get("outputs", {}) if outputs else {}
    files = {
        name: file
        if isinstance(file, str)
        else json.dumps(_template(file["resources"], file.get("outputs", {}), file.get("parameters")))
        for name, file in case.get("files", {}).items()
    }
    return {"template": _template(resources, shown), "files": files}
