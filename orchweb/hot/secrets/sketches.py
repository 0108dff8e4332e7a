"""Stacks as they would be if every resource were built, for the evaluator to look things up in.

Nothing is checked, and nothing is evaluated before it is read.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.conversions import PARAMETER_CONVERSIONS, from_parent
from orchweb.hot.diagnostics.source import Document, SourceRef
from orchweb.hot.environment.reader import Environment
from orchweb.hot.environment.registry import RegistryEntry, is_template_name
from orchweb.hot.evaluation.evaluator import Scope
from orchweb.hot.evaluation.expressions import INDEX
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.limits import Limits
from orchweb.hot.loading.loader import load
from orchweb.hot.problems import ProblemError
from orchweb.hot.secrets.properties import CHAIN, GROUP, GROUPS, REMOTE
from orchweb.hot.secrets.terms import NOTHING, Index, Term
from orchweb.hot.template.expression_parser import parse
from orchweb.hot.template.parameters import PSEUDO_PARAMETERS
from orchweb.hot.values import NOT_YET, Value, is_known, section_of
from orchweb.hot.versions import SPELLINGS, WALLABY

_MAX_REPEATS = 2
"""How often a template is entered within itself."""


class Allowance(Struct, frozen=True):
    """Bounds the work on templates that are not built, which no condition or count keeps small."""

    steps: Iterator[int]
    """The steps that are left. A whole walk shares them."""
    deadline: float
    levels: int
    above: tuple[str, ...] = ()

    @classmethod
    def of(cls, limits: Limits) -> Self:
        """A tree at the limit takes a few steps for each resource: itself, its stack and its secrets."""
        deadline = time.monotonic() + limits.validation_seconds
        return cls(iter(range(4 * limits.resources)), deadline, limits.nesting_depth)

    def take(self) -> bool:
        """Whether there is room for one more step."""
        return next(self.steps, None) is not None and time.monotonic() < self.deadline

    def inside(self, file: str) -> Self | None:
        """None if the template is not to be entered."""
        fits = len(self.above) < self.levels and self.above.count(file) < _MAX_REPEATS
        return replace(self, above=(*self.above, file)) if fits and self.take() else None


_VALUE = "OS::Heat::Value"


class _OnDemand(Mapping[str, Value]):
    """Works each value out once. One that depends on itself is unknown."""

    def __init__(self, written: Mapping[str, Value], work_out: Callable[[str], Value]) -> None:
        self._written, self._work_out = written, work_out
        self._values: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._written:
            raise KeyError(name)
        if name not in self._values:
            self._values[name] = NOT_YET
            self._values[name] = self._work_out(name)
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._written

    def __iter__(self) -> Iterator[str]:
        return iter(self._written)

    def __len__(self) -> int:
        return len(self._written)


class StackSketch:
    def __init__(
        self,
        bundle: Bundle,
        allowance: Allowance,
        document: Document,
        environment: Environment,
        given: Mapping[str, Term],
        *,
        nested: bool = False,
    ) -> None:
        self.bundle, self.document, self.environment, self.given = bundle, document, environment, given
        self._allowance, self._nested = allowance, nested
        self.declared = section_of(document.data, "parameters")
        pseudo = dict.fromkeys(PSEUDO_PARAMETERS)
        self.parameters = _OnDemand(pseudo | self.declared, self._parameter)
        self.resources = _OnDemand(section_of(document.data, "resources"), self._resource)
        self.outputs = _OnDemand(section_of(document.data, "outputs"), self._output)

    @cached_property
    def _scope(self) -> Scope:
        data, top = self.document.data, self.document.top
        version = SPELLINGS.get(str(data.get("heat_template_version")), WALLABY)
        written = section_of(data, "conditions")

        def condition(name: str) -> Value:
            source = top / "conditions" / name
            return parse(written[name], source, version, condition=True), source

        return Scope(version, self.parameters, _OnDemand(written, condition), self, self.bundle)

    def _term(self, section: str, name: str) -> Term:
        return Term(self.document.data[section][name], (self.document.top / section / name, self._scope))

    def _parameter(self, name: str) -> Value:
        fields = section_of(self.declared, name)
        value = self.given.get(name, NOTHING).value()
        is_from_parent = self._nested and value is not None
        if value is None and (setting := self.environment.defaults.get(name)):
            value = setting.value
        if value is None:
            value = fields.get("default")
        if value is None:
            return NOT_YET
        if (type_name := str(fields.get("type"))) in PARAMETER_CONVERSIONS and is_known(value):
            with suppress(ValueError):
                plain = from_parent(type_name, value) if is_from_parent else value
                return PARAMETER_CONVERSIONS[type_name](plain)
        return value

    def _resource(self, name: str) -> "ResourceSketch":
        fields = self._term("resources", name).entries()
        type_name, properties = fields.get("type", NOTHING).value(), fields.get("properties", NOTHING)
        return ResourceSketch(
            self.bundle, self._allowance, self.document.top, self.environment, name, type_name, properties
        )

    def _output(self, name: str) -> Value:
        return self._term("outputs", name).get("value").value()

    def reference(self, resource: str) -> Value:
        if resource not in self.resources:  # `Ref` then takes it for a parameter.
            raise ProblemError(codes.UNKNOWN_RESOURCE("There is no resource {name}.", name=resource))
        return NOT_YET

    def attribute(self, resource: str, name: str, selector: Selector) -> Value:
        found = self.resources.get(resource)
        known = found.attributes if isinstance(found, ResourceSketch) else {}
        return selector.select(known[name]) if name in known else NOT_YET

    def attributes(self, resource: str) -> Value:
        found = self.resources.get(resource)
        return dict(found.attributes) if isinstance(found, ResourceSketch) and found.attributes else NOT_YET


class ResourceSketch(Struct, dict=True):
    bundle: Bundle
    allowance: Allowance
    source: SourceRef
    """Any place in the file that names the resource's type."""
    environment: Environment
    name: str
    type: Value
    properties: Term

    @cached_property
    def _resolved(self) -> tuple[str, RegistryEntry | None]:
        """What the registry makes of its type, and the entry that does so."""
        if isinstance(self.type, str):
            with suppress(ProblemError):
                found = self.environment.registry.resolve(
                    self.type, self.name, lambda name: name.startswith("OS::Heat::")
                )
                return found.name, found.via[-1] if found.via else None
        return "", None

    @cached_property
    def _below(self) -> Environment:
        return self.environment.below(self.name, self._resolved[1])

    @cached_property
    def _document(self) -> Document | None:
        (type_name, entry), bundle = self._resolved, self.bundle
        if is_template_name(type_name):
            return bundle.parsed(bundle.name_of(type_name, (entry.source if entry else self.source).file))
        if type_name == REMOTE and isinstance(text := self.properties.get("template").value(), str):
            for file in (name for name, content in bundle.files.items() if content == text):
                return bundle.parsed(file)
            with suppress(ProblemError):
                return load(f"{self.source.file} ({self.name})", text, bundle.limits)[0]
        return None

    def given(self) -> Iterator[dict[str, Term]]:
        """What its template would get, or whichever template it may stand for."""
        type_name, entry = self._resolved
        for properties in self.properties.branches():
            if type_name == REMOTE:
                yield from (branch.entries() for branch in properties.get("parameters").branches())
            elif type_name not in GROUPS and (entry or not type_name.startswith("OS::")):
                yield properties.entries()

    def stack(self, given: Mapping[str, Term]) -> StackSketch | None:
        if self._document is None or not (allowance := self.allowance.inside(self._document.name)):
            return None
        nested = self._resolved[0] != REMOTE
        return StackSketch(self.bundle, allowance, self._document, self._below, given, nested=nested)

    def members(self) -> Iterator["ResourceSketch"]:
        """A group has at least one. It has the next only if something has read the index of the last."""
        type_name = self._resolved[0]
        for properties in self.properties.branches() if type_name in GROUPS else ():
            fields = properties.entries()
            if type_name == CHAIN:
                types = fields.get("resources", NOTHING).value()
                for number, member_type in enumerate(types if isinstance(types, list) and types else [None]):
                    yield self._member(str(number), member_type, fields.get("resource_properties", NOTHING))
                continue
            member = fields.get("resource_def" if type_name == GROUP else "resource", NOTHING)
            for definition in member.branches():
                yield from self._alike(definition.entries(), fields)

    def _alike(self, definition: dict[str, Term], fields: dict[str, Term]) -> Iterator["ResourceSketch"]:
        variable, properties = fields.get("index_var", NOTHING).value(), definition.get("properties", NOTHING)
        for type_name in definition.get("type", NOTHING).branches():
            for number in range(self.bundle.limits.resources):
                index = Index(variable if isinstance(variable, str) and variable else INDEX, str(number))
                yield self._member(index.name, type_name.value(), properties.within(index))
                count = str(fields.get("count", NOTHING).value()) if index.used else ""
                if not (count.isdecimal() and len(count) < 10 and number + 1 < int(count)):
                    break

    def _member(self, name: str, type_name: Value, properties: Term) -> "ResourceSketch":
        return replace(self, environment=self._below, name=name, type=type_name, properties=properties)

    @cached_property
    def attributes(self) -> Mapping[str, Value]:
        """The attributes that follow from the templates alone."""
        if (type_name := self._resolved[0]) == _VALUE:
            return _OnDemand({"value": None}, lambda name: self.properties.get(name).value())
        given = self.properties.get("parameters") if type_name == REMOTE else self.properties
        if self._document is None or (stack := self.stack(given.entries())) is None:
            return {}
        outputs = stack.outputs
        return _OnDemand({"outputs": None}, lambda _: dict(outputs)) if type_name == REMOTE else outputs
