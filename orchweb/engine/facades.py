"""Checks that a template can stand in for the type that the registry maps to it."""

from collections.abc import Collection, Iterable

from orchweb.hot import codes
from orchweb.hot.conversions import PHRASES, PROPERTY_TYPE_OF
from orchweb.hot.diagnostics.extras import Extras
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Value
from orchweb.resources.base import ResourceType


def as_facade(type_name: str, template: Template, defaulted: Collection[str]) -> ResourceType:
    """The type that a template defines, for checking another that takes its place in one resource."""
    schema = {
        name: Property(
            PROPERTY_TYPE_OF[parameter.type], required=parameter.default is None and name not in defaulted
        )
        for name, parameter in template.parameters.items()
        if parameter.type
    }
    traits = {"name": type_name, "properties": schema, "attributes": dict.fromkeys(template.outputs, "")}
    return type("Facade", (ResourceType,), traits)()  # type: ignore[no-any-return]


def check_facade(template: Template, facade: ResourceType, defaulted: Collection[str]) -> Iterable[Problem]:
    """A template that stands in for a built-in type must be usable wherever that type is."""

    def mismatch(complaint: str, section: str, *names: str, lacks: bool = False) -> Problem:
        about: dict[str, Value] = {
            "file": template.source.file,
            "type": facade.name,
            "section": section,
            "name": names[0],
            "names": list(names),
        }
        extras = Extras(file=template.source.file, lacks=lacks)
        at = template.source / section / names[0]
        return codes.FACADE_MISMATCH(
            "{file} stands in for {type}, but " + complaint, at=at, extras=extras, **about
        )

    if facade.ignores_properties:
        return
    schema = facade.properties or {}
    if lacking := [
        name for name, expected in schema.items() if expected.required and name not in template.parameters
    ]:
        yield mismatch(
            "lacks parameters for its required properties: {names}.", "parameters", *lacking, lacks=True
        )
    for name, parameter in template.parameters.items():
        if name not in schema:
            if parameter.default is None and name not in defaulted:
                yield mismatch("requires the parameter {name}, which that type lacks.", "parameters", name)
        elif parameter.type:
            expected = schema[name].type
            if expected.replace("integer", "number") not in ("any", PROPERTY_TYPE_OF[parameter.type]):
                yield mismatch(
                    f"its parameter {{name}} does not take {PHRASES[expected]}.", "parameters", name
                )
    if lacking := [name for name in facade.attributes if name not in template.outputs]:
        yield mismatch("lacks outputs for its attributes: {names}.", "outputs", *lacking, lacks=True)
