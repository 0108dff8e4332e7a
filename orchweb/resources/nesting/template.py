"""A template used as a resource type."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from orchweb.hot import codes
from orchweb.hot.conversions import PHRASES, PROPERTY_TYPE_OF
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.template.reader import Template
from orchweb.hot.values import Value
from orchweb.resources.base import Child, NestingType, ResourceType
from orchweb.resources.resource import ChildStack, Member, PlanContext, Resource

ID_OUTPUT = "OS::stack_id"


class NestedTemplate(NestingType):
    """Its properties are the template's parameters, and its attributes the template's outputs."""

    name = "template"
    properties = None

    def child(self, resource: Resource, context: PlanContext) -> Child | None:
        return Child(context.bundle.template(resource.data["file"]), resource.properties)

    def reference(self, resource: Resource) -> Value:
        if resource.child and ID_OUTPUT in resource.child.output_names:
            with suppress(ProblemError):
                return resource.child.output(ID_OUTPUT)
        return resource.child.arn if resource.child else resource.physical_id

    def attribute_names(self, resource: Resource) -> Collection[str]:
        return resource.child.output_names if resource.child else ()

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        child = resource.child
        if child is None:
            return resource.unresolved
        if name in child.output_names:
            return selector.select(child.output(name))
        if name.startswith("resource."):
            return reach_into(child, resource.name, name, selector) if child.members else None
        hint = suggest(name, child.output_names, "outputs") or "It declares no outputs."
        message = "{file} has no output {name}."
        raise ProblemError(
            codes.UNKNOWN_OUTPUT(message, file=child.file, name=name, resource=resource.name, hint=hint)
        )


def reach_into(child: ChildStack, owner: str, name: str, selector: Selector) -> Value:
    """`resource.NAME` is the id of a resource in the child, and `resource.NAME.X` its attribute X."""
    member_name = name.split(".")[1]
    if (member := child.members.get(member_name)) is None:
        raise no_such_member(owner, member_name, suggest(member_name, child.members, "resources in it"))
    return ask_member(member, name, selector)


def no_such_member(owner: str, name: str, hint: str | None) -> ProblemError:
    message = "{resource} holds no resource named {name}."
    return ProblemError(codes.UNKNOWN_OUTPUT(message, resource=owner, name=name, member=True, hint=hint))


def ask_member(member: Member, name: str, selector: Selector) -> Value:
    if attribute := name.split(".", 2)[2:]:
        return member.attribute(attribute[0], selector)
    return member.attribute(str(selector.steps[0]), selector.rest()) if selector.steps else member.reference()


def as_facade(type_name: str, template: Template, defaulted: Collection[str]) -> ResourceType:
    """The type that a template defines, for checking another that takes its place in one resource."""
    schema = {
        name: Property(PROPERTY_TYPE_OF[one.type], required=one.default is None and name not in defaulted)
        for name, one in template.parameters.items()
        if one.type
    }
    traits = {"name": type_name, "properties": schema, "attributes": dict.fromkeys(template.outputs, "")}
    return type("Facade", (NestedTemplate,), traits)()  # type: ignore[no-any-return]


def check_facade(template: Template, facade: ResourceType, defaulted: Collection[str]) -> Iterable[Problem]:
    """A template that stands in for a built-in type must be usable wherever that type is."""

    def mismatch(complaint: str, section: str, *names: str) -> Problem:
        about: dict[str, Value] = {
            "file": template.source.file,
            "type": facade.name,
            "section": section,
            "name": names[0],
            "names": list(names),
            "lacks": complaint.startswith("lacks"),
            "of_template": isinstance(facade, NestedTemplate),
        }
        at = template.source / section / names[0]
        return codes.FACADE_MISMATCH("{file} stands in for {type}, but " + complaint, at=at, **about)

    schema = facade.properties or {}
    if lacking := [name for name, one in schema.items() if one.required and name not in template.parameters]:
        yield mismatch("lacks parameters for its required properties: {names}.", "parameters", *lacking)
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
        yield mismatch("lacks outputs for its attributes: {names}.", "outputs", *lacking)
