"""A template used as a resource type."""

from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from orchweb.hot import codes
from orchweb.hot.diagnostics.extras import Extras
from orchweb.hot.diagnostics.spelling import misspelling, suggest
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Value
from orchweb.resources.base import ID_OUTPUT, Child, NestingType
from orchweb.resources.resource import ChildStack, Member, PlanContext, Resource


class NestedTemplate(NestingType):
    """The properties are the template's parameters, and the attributes are its outputs."""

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
        problem = codes.UNKNOWN_OUTPUT(
            "{file} has no output {name}.", file=child.file, name=name, resource=resource.name, hint=hint
        )
        extras = misspelling(name, child.output_names, position=1, declared=True)
        raise ProblemError(replace(problem, extras=replace(extras, file=child.file)))


def reach_into(child: ChildStack, owner: str, name: str, selector: Selector) -> Value:
    """`resource.NAME` is the id of a resource in the child, and `resource.NAME.X` its attribute X."""
    member_name = name.split(".")[1]
    if (member := child.members.get(member_name)) is None:
        raise no_such_member(owner, member_name, suggest(member_name, child.members, "resources in it"))
    return ask_member(member, name, selector)


def no_such_member(owner: str, name: str, hint: str | None) -> ProblemError:
    message = "{resource} holds no resource named {name}."
    return ProblemError(
        codes.UNKNOWN_OUTPUT(message, resource=owner, name=name, extras=Extras(member=True), hint=hint)
    )


def ask_member(member: Member, name: str, selector: Selector) -> Value:
    if attribute := name.split(".", 2)[2:]:
        return member.attribute(attribute[0], selector)
    return member.attribute(str(selector.steps[0]), selector.rest()) if selector.steps else member.reference()
