"""The grammar of a template."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import truediv

from msgspec.structs import replace

from orchweb.authoring.assist import declarations, forms
from orchweb.authoring.assist.forms import (
    BOOLEAN,
    Candidate,
    Form,
    NameKind,
    Offer,
    Shape,
    Symbol,
    blank,
    each,
    either,
    record,
    scalar,
    words,
)
from orchweb.authoring.assist.library import Library
from orchweb.authoring.assist.nesting import (
    CHAIN,
    MEMBER_PROPERTIES,
    STACK,
    Nesting,
    WrittenResource,
    unknown,
)
from orchweb.authoring.assist.syntax import Element
from orchweb.authoring.assist.vocabulary import ARGUMENT_KEYS, ARGUMENTS, MEANINGS, keys_of
from orchweb.engine.plan.prepare import DELETION_POLICIES
from orchweb.hot.constraints import AllowedValues
from orchweb.hot.conversions import PARAMETER_CONVERSIONS
from orchweb.hot.custom_constraints import CLOUD_CONSTRAINTS, FORMATS
from orchweb.hot.functions import FUNCTIONS
from orchweb.hot.functions.lookups import FACADE_PARTS
from orchweb.hot.schema import Property, Schema
from orchweb.hot.secrets.documents import is_hidden
from orchweb.hot.template.expression_parser import is_allowed, is_recognised
from orchweb.hot.template.parameters import CONSTRAINT_KEYS, PARAMETER_KEYS, PSEUDO_PARAMETERS
from orchweb.hot.template.reader import OUTPUT_KEYS, RESOURCE_KEYS, SECTIONS
from orchweb.hot.template.shapes import always
from orchweb.hot.versions import SPELLINGS, WALLABY

VERSION = "heat_template_version"


def choices_of(parameter: Element) -> Offer:
    """The values that a parameter's declaration allows. A secret would be among those of a hidden one."""
    if (parameter / "type").text == "boolean":
        return BOOLEAN(parameter).values
    constraints = () if is_hidden(parameter.data) else (parameter / "constraints").items or ()
    allowed = (
        item.text for constraint in constraints for item in (constraint / "allowed_values").items or ()
    )
    return words(list(filter(None, allowed)))


def settings(library: Library, parameters: Offer) -> Shape:
    """A map that gives values to these parameters."""

    def values(name: str | int) -> Shape:
        symbols = (symbol for found in forms.named(parameters, str(name)) for symbol in found.symbols)
        written = (reduce(truediv, symbol.path, library.syntax(symbol.file).root) for symbol in symbols)
        return forms.one_or_more(either(*map(choices_of, written)))

    return lambda element: Form(parameters, below=values)


class TemplateGrammar:
    def __init__(self, library: Library, file: str) -> None:
        self._library, self._file, self._nesting = library, file, Nesting(library)
        self._top = library.syntax(file).root
        self._version = SPELLINGS.get((self._top / VERSION).text or "", WALLABY)

    def _declared(self, section: str) -> Offer:
        return declarations.declared(self._library, [self._file], section)

    def _keys(self, since: dict[str, str]) -> Offer:
        return keys_of(since, self._version)

    def top(self, element: Element) -> Form:
        itself = Candidate(VERSION, NameKind.KEY, "", (MEANINGS[VERSION],), (Symbol(self._file),), True)
        others = self._keys({name: since for name, since in SECTIONS.items() if name != VERSION})
        group_keys = words(("label", "description", "parameters"), NameKind.KEY)
        output = record(self._keys(OUTPUT_KEYS), value=self._expression(blank), condition=self._condition)
        return record(
            either(lambda wanted: [itself], others),
            heat_template_version=scalar(words(sorted(SPELLINGS, key=SPELLINGS.__getitem__, reverse=True))),
            parameter_groups=each(record(group_keys, parameters=each(scalar(self._declared("parameters"))))),
            parameters=each(self._parameter, self._declared("parameters")),
            resources=lambda _: Form(self._declared("resources"), below=self._resource),
            outputs=each(output, self._declared("outputs")),
            conditions=each(self._expression(blank, is_condition=True), self._declared("conditions")),
        )(element)

    def _parameter(self, element: Element) -> Form:
        bounds = record(words(("min", "max"), NameKind.KEY))
        constraint = record(
            self._keys(CONSTRAINT_KEYS),
            range=bounds,
            length=bounds,
            modulo=record(words(("step", "offset"), NameKind.KEY)),
            custom_constraint=scalar(words(sorted({*FORMATS, *CLOUD_CONSTRAINTS}))),
        )
        return record(
            self._keys({name: since for name, since in PARAMETER_KEYS.items() if name != "schema"}),
            type=scalar(words(list(PARAMETER_CONVERSIONS))),
            default=lambda _: Form(values=choices_of(element)),
            hidden=BOOLEAN,
            immutable=BOOLEAN,
            constraints=each(constraint),
        )(element)

    # Resources

    def _resource(self, name: str | int, keys: dict[str, str] = RESOURCE_KEYS) -> Shape:
        """With no name, it is the member of a group."""

        def shape(element: Element) -> Form:
            resource = WrittenResource.of(self._file, str(name), element)
            form = record(
                self._keys(keys),
                type=scalar(declarations.types(self._library, self._file, resource.name)),
                properties=self._expression(lambda _: self.properties([resource])),
                update_policy=self._expression(lambda _: self._update_policy(resource)),
                metadata=self._expression(blank),
                external_id=self._expression(blank),
                deletion_policy=self._expression(scalar(words(DELETION_POLICIES))),
                depends_on=forms.one_or_more(self._declared("resources")),
                condition=self._condition,
            )(element)
            return replace(form, unspelt=unknown) if self._function_of(element, False) else form

        return shape

    def _update_policy(self, resource: WrittenResource) -> Form:
        built_in = (found.built_in for found in self._nesting.providers(resource) if found.built_in)
        return _by_schema(next((found.update_policy for found in built_in), {}))

    def properties(self, resources: Sequence[WrittenResource]) -> Form:
        found = [form for resource in resources for form in self._forms_of_properties(resource)]

        def below(step: str | int) -> Shape:
            knowing = (form for form in found if forms.named(form.keys, str(step)))
            return next((form.below(step) for form in knowing), blank)

        return Form(either(*(form.keys for form in found)), below=below)

    def _forms_of_properties(self, resource: WrittenResource) -> Iterator[Form]:
        for provider in self._nesting.providers(resource):
            if provider.file:
                parameters = declarations.declared(self._library, [provider.file], "parameters")
                yield settings(self._library, parameters)(resource.fields)
            elif built_in := provider.built_in:
                special = self._passed_down(resource, built_in.name)
                yield _by_schema(built_in.properties or {}, special, is_top=True)
            else:
                yield Form(unknown)

    def _passed_down(self, resource: WrittenResource, type_name: str) -> dict[str, Shape]:
        """The properties of a type that define what it holds."""
        if type_name in MEMBER_PROPERTIES:
            return {
                MEMBER_PROPERTIES[type_name]: self._resource("", always("type", "properties", "metadata"))
            }
        if type_name == CHAIN:
            return {
                "resources": each(scalar(declarations.types(self._library, self._file))),
                "resource_properties": lambda _: self.properties(list(self._nesting.members(resource))),
            }
        if type_name == STACK:
            return {"parameters": settings(self._library, self._nesting.in_stack(resource, "parameters"))}
        return {}

    # Expressions

    def _function_of(self, element: Element, is_condition: bool) -> str | None:
        name = next(iter(element.entries)) if len(element.entries) == 1 else ""
        is_call = name in FUNCTIONS and is_recognised(FUNCTIONS[name], self._version, condition=is_condition)
        return name if is_call else None

    def _functions(self, is_condition: bool, wanted: str | None) -> Iterator[Candidate]:
        for name, function in FUNCTIONS.items():
            if is_recognised(function, self._version, condition=is_condition) and wanted in (None, name):
                is_offered = is_allowed(function, self._version, condition=is_condition)
                detail = ARGUMENTS.get(name, "")
                yield Candidate(name, NameKind.FUNCTION, detail, (function.summary,), is_offered=is_offered)

    def _expression(self, shape: Shape, is_condition: bool = False) -> Shape:
        """What has a shape, or is a call that gives it. The same goes for each of its parts."""

        def with_calls(element: Element) -> Form:
            if (form := shape(element)).is_expression:
                return form
            calls = partial(self._functions, is_condition) if len(element.entries) < 2 else forms.nothing
            whole = replace(
                form, keys=either(form.keys, calls), is_expression=True, is_condition=is_condition
            )
            if (function := self._function_of(element, is_condition)) is None:
                return replace(whole, below=lambda step: self._expression(form.below(step), is_condition))
            argument = self._argument(function, shape)
            spells_out = function in ("if", "map_merge")
            unspelt = forms.nothing if spells_out else either(form.keys, form.values, form.unspelt)
            below = self._expression(argument, is_condition)
            return replace(whole, below=lambda step: below, function=function, unspelt=unspelt)

        return with_calls

    def _condition(self, element: Element) -> Form:
        """A call gives a truth, unless it gives a parameter's text, which is then a condition's name."""
        parameter = self._top / "parameters" / ((element / "get_param").text or "")
        is_name = element.pairs is None or (parameter / "type").text == "string"
        return self._expression(
            scalar(self._declared("conditions")) if is_name else blank, is_condition=True
        )(element)

    def _argument(self, function: str, result: Shape) -> Shape:
        match function:
            case "get_param":
                return self._parameter_path
            case "get_attr":
                return self._attribute_path
            case "get_resource":
                return scalar(self._declared("resources"))
            case "Ref":
                return scalar(either(self._declared("resources"), self._declared("parameters")))
            case "get_file":
                return scalar(declarations.files(self._library, self._file))
            case "resource_facade":
                return scalar(words(FACADE_PARTS))
            case "if":
                return lambda _: Form(below=lambda step: result if step else self._condition)
            case "map_merge":
                return partial(_merged, result)
            case "not":
                return self._condition
            case "and" | "or":
                return each(self._condition)
        return record(words(ARGUMENT_KEYS.get(function, ()), NameKind.KEY))

    def _parameter_path(self, element: Element) -> Form:
        names = either(self._declared("parameters"), words(PSEUDO_PARAMETERS, NameKind.VALUE))

        def below(step: str | int) -> Shape:
            if not isinstance(step, int) or step == 0:
                return scalar(names)
            name, *keys = ((item.text or "") for item in (element.items or ())[:step])
            parameter = self._top / "parameters" / name
            part = reduce(truediv, keys, parameter / "default")
            return blank if is_hidden(parameter.data) else scalar(words(list(part.entries)))

        return Form(values=names, below=below)

    def _attribute_path(self, element: Element) -> Form:
        steps = [item.text for item in element.items or ()]
        form = Form(values=self._declared("resources"))
        if not steps:
            return form
        resources = self._nesting.resources([self._file], lambda name: steps[0] in (None, name))
        path = [form, self._nesting.attributes(resources)]
        for step in steps[1:]:
            path.append(path[-1].after(step or ""))
        gives_id = len(steps) > 1 and (steps[-1] or "").startswith("resource.")
        whole = forms.nothing if gives_id else path[-1].values
        return Form(below=lambda step: lambda _: path[int(step)], unspelt=whole)


def _merged(result: Shape, maps: Element) -> Form:
    if maps.items is not None:
        return Form(below=lambda step: result)
    return Form(unspelt=either(result(maps).keys, result(maps).unspelt))


def _by_schema(schema: Schema, special: dict[str, Shape] | None = None, *, is_top: bool = False) -> Form:
    def keys(wanted: str | None) -> Iterator[Candidate]:
        for name in schema if wanted is None else schema.keys() & {wanted}:
            yield declarations.property_candidate(name, schema[name], is_top=is_top)

    def below(step: str | int) -> Shape:
        return (special or {}).get(str(step)) or (
            _by_property(schema[str(step)]) if step in schema else blank
        )

    return Form(keys, below=below)


def _by_property(expected: Property) -> Shape:
    if (keys := expected.keys) is not None:
        return lambda _: _by_schema(keys)
    if expected.items:
        return each(_by_property(expected.items))
    allowed = [
        value for rule in expected.constraints if isinstance(rule, AllowedValues) for value in rule.allowed
    ]
    return BOOLEAN if expected.type == "boolean" else forms.one_or_more(words(allowed))
