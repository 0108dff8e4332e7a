"""A form made from the root template's parameters. An empty field leaves a parameter to its environments."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from urllib.parse import quote

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.hot import constraints
from orchweb.hot.conversions import PHRASES
from orchweb.hot.custom_constraints import FORMATS
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.source import Document
from orchweb.hot.environment.binding import Setting
from orchweb.hot.environment.reader import Environment, read_environments
from orchweb.hot.problems import ProblemError
from orchweb.hot.template.parameters import Parameter
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Value
from orchweb.web.display.values import format_value, shortened
from orchweb.web.editing.versions import Version

PREFIX = "parameter."
EMPTY = '""'
"""Typed for the empty text, since an empty field sets nothing."""
KEPT = "Set and hidden. Type to replace it."


def key_of(name: str) -> str:
    return PREFIX + quote(name, safe="")


def typed_value(text: str) -> str | None:
    return "" if text == EMPTY else text.replace("\r\n", "\n") or None


class ParameterField(Struct, frozen=True):
    name: str
    label: str
    type: str
    value: str
    secret: bool
    description: str = ""
    fallback: str = ""
    """The parameter's value when the field is empty."""
    source: str = ""
    """The environment's file and line that `fallback` comes from."""
    required: bool = False
    immutable: bool = False
    choices: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return key_of(self.name)

    @property
    def is_block(self) -> bool:
        return self.type == "json" or "\n" in self.value


class Group(Struct, frozen=True):
    label: str
    description: str
    fields: list[ParameterField]


class ParameterForm:
    def __init__(self, version: Version) -> None:
        self._version, self._given = version, version.blueprint.parameters

    @cached_property
    def template(self) -> Template | None:
        root = self._version.blueprint.template
        with suppress(ProblemError):
            return self._version.bundle.template(root) if root in self._version.files else None
        return None

    @cached_property
    def _environment(self) -> Environment:
        bundle, blueprint = self._version.bundle, self._version.blueprint
        user, operator = map(self._documents, (blueprint.environments, blueprint.operator_environments))
        return read_environments(user, operator, lambda name: bundle.declared_types.get(name))[0]

    def _documents(self, names: Iterable[str]) -> list[Document]:
        """The documents that parse. Validation reports the others."""
        bundle, documents = self._version.bundle, []
        for name in filter(bundle.files.__contains__, names):
            with suppress(ProblemError):
                documents.append(bundle.document(name)[0])
        return documents

    @cached_property
    def fields(self) -> dict[str, ParameterField]:
        declared = self.template.parameters if self.template else {}
        fields = {name: self._field(parameter) for name, parameter in declared.items()}
        for name, value in self._given.items():
            if name not in fields and value is not None:
                note = "The root template does not declare it." if self.template else ""
                fields[name] = ParameterField(name, name, "string", format_value(value), True, note)
        return fields

    @cached_property
    def groups(self) -> list[Group]:
        """The template's own groups, and then the rest. Validation reports what is wrong with them."""
        groups, rest = [], dict(self.fields)
        declared = self.template.parameter_groups if self.template else None
        for group in declared if isinstance(declared, list) else ():
            if isinstance(group, dict) and isinstance(names := group.get("parameters"), list):
                members = [rest.pop(name) for name in map(str, names) if name in rest]
                label, description = (str(group.get(key) or "") for key in ("label", "description"))
                groups.append(Group(label, description, members))
        last = sorted(rest.values(), key=lambda item: (not item.required, not (item.value or item.source)))
        return [group for group in (*groups, Group("Other" if groups else "", "", last)) if group.fields]

    def _field(self, parameter: Parameter) -> ParameterField:
        name, environment, parameter_type = parameter.name, self._environment, parameter.type or "string"
        settings = filter(None, (environment.parameters.get(name), environment.defaults.get(name)))
        setting = next((found for found in settings if found.value is not None), Setting(parameter.default))
        given = self._given.get(name)
        secret = parameter.hidden or any(map(self._version.holds_secret, (given, setting.value)))
        value, source = _text(given, parameter_type), setting.source
        fallback = shortened(" ".join(_text(setting.value, parameter_type).split()), 120)
        choices = [] if secret else _choices(parameter)
        return ParameterField(
            name,
            parameter.label or name,
            parameter_type,
            value,
            secret,
            parameter.description.strip(),
            fallback="hidden" if secret and setting.value is not None else fallback,
            source=f"{source.file}:{source.range.line}" if source else "",
            required=setting.value is None,
            immutable=parameter.immutable,
            choices=choices and list(dict.fromkeys([*choices, *filter(None, [value])])),
            rules=list(_rules(parameter, secret)),
        )

    def read(self, posted: Mapping[str, Value]) -> dict[str, Value]:
        """The value of each field that was sent. A value that reads as it did keeps its type."""
        values = {}
        for name, entry in self.fields.items():
            if entry.key in posted:
                typed = typed_value(posted[entry.key])
                values[name] = self._given.get(name) if typed == typed_value(entry.value) else typed
        return values

    def about(self, diagnostic: Diagnostic) -> str:
        """The name of the parameter whose value a diagnostic is about, if it has a field."""
        section, _, rest = (diagnostic.path or "").partition(".")
        if diagnostic.trace or section not in ("parameters", "parameter_defaults"):
            return ""
        return max((name for name in self.fields if f"{rest}.".startswith(f"{name}.")), key=len, default="")

    def conceal(self) -> dict[str, Value]:
        """Empty the fields of secrets, and return their values."""
        secrets = [name for name, entry in self.fields.items() if entry.secret and entry.value]
        for name in secrets:
            self.fields[name] = replace(self.fields[name], value="", fallback=KEPT, source="", required=False)
        return {name: self._given[name] for name in secrets}


def _text(value: Value, parameter_type: str) -> str:
    if parameter_type == "comma_delimited_list" and isinstance(value, list):
        value = ",".join(map(str, value))
    return "" if value is None else format_value(value)


def _choices(parameter: Parameter) -> list[str]:
    for constraint in parameter.constraints:
        if isinstance(constraint, constraints.AllowedValues) and parameter.type != "comma_delimited_list":
            return [format_value(choice) for choice in constraint.allowed]
    return ["true", "false"] if parameter.type == "boolean" else []


def _rules(parameter: Parameter, secret: bool) -> Iterator[str]:
    if parameter.type in ("number", "json", "comma_delimited_list"):
        phrases = {**PHRASES, "json": "in JSON", "comma_delimited_list": "a list, with commas"}
        yield phrases[parameter.type]
    lists_choices = not secret and not _choices(parameter)
    for constraint in parameter.constraints:
        if rule := constraint.description or _rule(constraint, lists_choices=lists_choices):
            yield rule.strip().removesuffix(".")


def _rule(constraint: constraints.Constraint, *, lists_choices: bool) -> str:
    match constraint:
        case constraints.Range(min=least, max=greatest):
            bounds = f"at least {least}" if greatest is None else f"{least} to {greatest}"
            bounds = f"at most {greatest}" if least is None else bounds
            return f"length {bounds}" if isinstance(constraint, constraints.Length) else bounds
        case constraints.Modulo(step=step, offset=offset):
            return f"a multiple of {step}" + (f", plus {offset}" if offset else "")
        case constraints.AllowedPattern(pattern=pattern):
            return f"matches {pattern}"
        case constraints.AllowedValues(allowed=allowed) if lists_choices:
            return f"any of {', '.join(map(format_value, allowed))}"
        case constraints.Custom(name=name):
            return FORMATS[name][0] if name in FORMATS else f"names a {name}"
    return ""
