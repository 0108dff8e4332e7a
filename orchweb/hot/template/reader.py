"""A template, read once and shared by every stack that is made from it."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.source import Document, SourceRef
from orchweb.hot.diagnostics.spelling import listed, misspelling, nearest, suggest
from orchweb.hot.evaluation.expressions import Call, Expression
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.template.expression_parser import parse
from orchweb.hot.template.indentation import Item, mend_resources, mend_sections
from orchweb.hot.template.parameters import Parameter, check_groups, read_parameter
from orchweb.hot.template.shapes import Reader, always
from orchweb.hot.values import BROKEN, MASK, Value
from orchweb.hot.versions import NEWTON, SPELLINGS, WALLABY

MEMBER_DEFINITIONS = ("resource_def", "resource")
"""The properties in which a group says what its members are, and not how many."""
MAX_NAME_LENGTH = 255
SECTIONS = always(
    "heat_template_version", "description", "parameter_groups", "parameters", "resources", "outputs"
) | {"conditions": NEWTON}
RESOURCE_KEYS = always(
    "type", "properties", "metadata", "depends_on", "deletion_policy", "update_policy", "description"
) | {"condition": NEWTON, "external_id": NEWTON}
OUTPUT_KEYS = always("value", "description") | {"condition": NEWTON}


class ResourceDefinition(Struct, frozen=True):
    name: str
    type: str | None
    """None if the definition is too broken to have one."""
    source: SourceRef
    properties: Expression = field(default_factory=dict)
    metadata: Expression = field(default_factory=dict)
    update_policy: Expression = field(default_factory=dict)
    deletion_policy: Expression = None
    external_id: Expression = None
    condition: Expression = True
    depends_on: tuple[tuple[str, SourceRef], ...] = ()
    description: str = ""
    type_is_secret: bool = False
    """The type of a group's member can come from a hidden parameter."""

    @property
    def shown_type(self) -> str:
        return MASK if self.type_is_secret else self.type or ""


class OutputDefinition(Struct, frozen=True):
    name: str
    value: Expression
    source: SourceRef
    description: str = ""
    condition: Expression = True


class Template(Struct, frozen=True):
    source: SourceRef
    """The top of its file; for the members of a group, the place that defines them."""
    version: str
    resources: Mapping[str, ResourceDefinition]
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    conditions: Mapping[str, tuple[Expression, SourceRef]] = field(default_factory=dict)
    outputs: Mapping[str, OutputDefinition] = field(default_factory=dict)
    description: str = ""
    parameter_groups: Value = None
    problems: tuple[Problem, ...] = ()
    """What is wrong with the template, whatever its parameters."""
    lost_sections: frozenset[str] = frozenset()
    """The sections that were misspelt or misshapen, so that what they declare is missing."""


def read_template(document: Document, warnings: list[Problem]) -> Template:
    """Raises `ProblemError` only if the document cannot be taken as a template at all."""
    top = document.top
    reader = Reader()
    reader.version = _version(document, reader)
    sections = reader.definition(document.data, top, SECTIONS)
    misshapen = {name for name, data in sections.items() if data and not isinstance(data, dict)}
    misspelt = {nearest(key, SECTIONS) or key for key in document.data.keys() - sections.keys()}

    def section(name: str) -> list[Item]:
        entries = reader.map(sections.get(name) or {}, top / name)
        return [(key, item, top / name / key) for key, item in entries.items()]

    if not (conditions := sections.get("conditions", {})):  # This section alone cannot be left blank.
        reader.map(conditions, top / "conditions")
    items = {name: section(name) for name in ("parameters", "resources", "outputs")}
    mend_sections(items, reader)
    resources = mend_resources(items["resources"], RESOURCE_KEYS, reader)
    parameters = {
        name: read_parameter(name, data, source, reader) for name, data, source in items["parameters"]
    }
    if groups := sections.get("parameter_groups"):
        check_groups(groups, top / "parameter_groups", parameters, reader)
    return Template(
        top,
        reader.version,
        resources={name: _resource(name, data, source, reader) for name, data, source in resources},
        parameters=parameters,
        conditions={
            name: (_condition(data, source, reader), source) for name, data, source in section("conditions")
        },
        outputs={name: _output(name, data, source, reader) for name, data, source in items["outputs"]},
        description=str(sections.get("description") or ""),
        parameter_groups=groups,
        problems=(*warnings, *reader.problems),
        lost_sections=frozenset(misshapen | misspelt),
    )


def _version(document: Document, reader: Reader) -> str:
    """In place of a version that does not exist, the likeliest, so that the rest can be checked."""
    data, key = document.data, "heat_template_version"
    if not isinstance(data, dict):
        reader.wrong(document.top, "a map of sections", data, f"A template starts with {key}: {WALLABY}")
        raise ProblemError(*reader.problems)
    for dialect in data.keys() & {"AWSTemplateFormatVersion", "HeatTemplateFormatVersion"}:
        message = "This is a CloudFormation template, which is not supported: orchweb runs HOT only."
        raise ProblemError(codes.UNSUPPORTED_FORMAT(message, at=document.top / dialect))
    if key not in data:
        typo = nearest(key, data)
        hint = f"Is {typo} a misspelling of it?" if typo else f"Start the file with {key}: {WALLABY}"
        if data.keys() & {"resource_registry", "parameter_defaults"}:
            hint = "This looks like an environment, not a template."
        elif "Resources" in data:
            hint = "This looks like a CloudFormation template, which is not supported."
        at = document.top / typo if typo else document.top
        message, extras = "The template has no heat_template_version.", misspelling(typo, [key], is_key=True)
        raise ProblemError(codes.BAD_VERSION(message, at=at, hint=hint, extras=extras))
    if not isinstance(data[key], str) or data[key] not in SPELLINGS:
        hint = f"{suggest(data[key], SPELLINGS) or ''} The versions are: {', '.join(SPELLINGS)}.".lstrip()
        message = "There is no version {value}."
        at, extras = document.top / key, misspelling(data[key], SPELLINGS)
        reader.report(codes.BAD_VERSION(message, value=data[key], at=at, hint=hint, extras=extras))
        return SPELLINGS[nearest(data[key], SPELLINGS, cutoff=0.85) or WALLABY]
    return SPELLINGS[data[key]]


def _check_name(name: str, source: SourceRef, reader: Reader, forbidden: str = "") -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(character in name for character in f"\0{forbidden}"):
        rule = f"must have 1 to {MAX_NAME_LENGTH} characters" + (f", and no {forbidden}" if forbidden else "")
        reader.report(codes.BAD_NAME("The name {value} {rule}.", value=name, rule=rule, at=source))


def _condition(data: Value, source: SourceRef, reader: Reader) -> Expression:
    expression = parse(data, source, reader.version, condition=True)
    if isinstance(expression, bool | Call):
        return expression
    reader.wrong(source, "true, false or a condition function such as equals", data)
    return BROKEN


def _resource(name: str, data: Value, source: SourceRef, reader: Reader) -> ResourceDefinition:
    _check_name(name, source, reader, forbidden="/")
    given = reader.definition(data, source, RESOURCE_KEYS, required=["type"])
    fields: dict[str, Any] = {}
    for key, shape, phrase in (
        ("properties", dict | Call, "a map"),
        ("metadata", dict | Call, "a map"),
        ("update_policy", dict | Call, "a map"),
        ("deletion_policy", str | Call, "text"),
        ("external_id", str | Call, "text"),
        ("condition", str | bool | Call, "the name of a condition, a boolean or a condition function"),
        ("type", str, "text"),
        ("description", str, "text"),
    ):
        if key in given:
            expression = parse(given[key], source / key, reader.version, condition=key == "condition")
            if not isinstance(expression, shape):
                reader.wrong(source / key, phrase, given[key])
                expression = None if shape is str else BROKEN
            fields[key] = expression
    refused = data.keys() - given.keys() if isinstance(data, dict) else ()
    meant = (nearest(key, RESOURCE_KEYS) for key in refused)
    if "properties" not in given and any(key in ("properties", None) for key in meant):
        fields["properties"] = BROKEN  # The properties are under a misspelt key, or beside the type.
    if "depends_on" in given:
        fields["depends_on"] = _depends_on(given["depends_on"], source / "depends_on", reader)
    return ResourceDefinition(name, fields.pop("type", None), source, **fields)


def _depends_on(data: Value, source: SourceRef, reader: Reader) -> tuple[tuple[str, SourceRef], ...]:
    if isinstance(data, str):
        return ((data, source),)

    def refuse(at: SourceRef, expected: str, value: Value) -> None:
        hint = "Write the name alone. No function works here." if isinstance(value, dict) else None
        reader.wrong(at, expected, value, hint)

    if not isinstance(data, list):
        refuse(source, "the name of a resource, or a list of names", data)
        return ()
    for index, name in enumerate(data):
        if not isinstance(name, str):
            refuse(source / index, "the name of a resource", name)
    return tuple((name, source / index) for index, name in enumerate(data) if isinstance(name, str))


def _output(name: str, data: Value, source: SourceRef, reader: Reader) -> OutputDefinition:
    _check_name(name, source, reader)
    before = len(reader.problems)
    given = reader.definition(data, source, OUTPUT_KEYS, required=["value"])
    if "value" in given:  # Heat ignores an output's other keys.
        reader.problems[before:] = [problem.as_warning() for problem in reader.problems[before:]]
    elif len(reader.problems) > before + 1 and reader.problems[-1].code is codes.MISSING_KEY:
        hint = f"Put {listed(key for key in data if key not in given)} under it."
        reader.problems[before:] = [replace(reader.problems[-1], hint=hint)]
    return OutputDefinition(
        name,
        parse(given.get("value", BROKEN), source / "value", reader.version),
        source,
        str(given.get("description") or ""),
        parse(given.get("condition", True), source / "condition", reader.version, condition=True),
    )
