"""Follows resources into what they hold: a template's declarations, or a group's members."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct, field

from orchweb.authoring.assist.declarations import declared, plain
from orchweb.authoring.assist.forms import BLANK, Candidate, Form, NameKind, Offer, Symbol, either, named
from orchweb.authoring.assist.library import Library, Provider
from orchweb.authoring.assist.syntax import NOTHING, Element
from orchweb.resources.base import ResourceType

CHAIN, STACK = "OS::Heat::ResourceChain", "OS::Heat::Stack"
_GROUP, _SCALING = "OS::Heat::ResourceGroup", "OS::Heat::AutoScalingGroup"
MEMBER_PROPERTIES = {_GROUP: "resource_def", _SCALING: "resource"}
"""The property in which a group defines its members."""
_GATHERING = {
    (_GROUP, "attributes"),
    (CHAIN, "attributes"),
    (_SCALING, "outputs"),
    (_SCALING, "outputs_list"),
}
"""The attributes that are followed by an attribute of the members."""
_INTO = "resource"


class WrittenResource(Struct, frozen=True):
    file: str
    name: str
    type: str | None
    """None unless it is written out."""
    fields: Element = field(default_factory=lambda: NOTHING)

    @classmethod
    def of(cls, file: str, name: str, fields: Element) -> "WrittenResource":
        return cls(file, name, (fields / "type").text, fields)


def unknown(wanted: str | None) -> Iterable[Candidate]:
    return [] if wanted is None else [Candidate(wanted, NameKind.UNKNOWN)]


class Nesting:
    def __init__(self, library: Library) -> None:
        self._library = library

    def resources(self, files: Iterable[str], is_wanted: Callable[[str], bool]) -> list[WrittenResource]:
        return [
            WrittenResource.of(file, name, fields)
            for file in files
            for name, (_, fields) in (self._library.syntax(file).root / "resources").entries.items()
            if is_wanted(name)
        ]

    def providers(self, resource: WrittenResource) -> list[Provider]:
        return self._library.providers(resource.type, resource.name, resource.file)

    def templates(self, resources: Iterable[WrittenResource]) -> list[str]:
        return [file for resource in resources for file in self._templates(resource)]

    def _templates(self, resource: WrittenResource) -> Iterator[str]:
        reference = (resource.fields / "properties" / "template" / "get_file").text
        for provider in self.providers(resource):
            if provider.file:
                yield provider.file
            elif reference and provider.built_in and provider.built_in.name == STACK:
                yield self._library.name_of(reference, resource.file)

    def members(self, group: WrittenResource) -> Iterator[WrittenResource]:
        properties = group.fields / "properties"
        for name in (found.built_in.name for found in self.providers(group) if found.built_in):
            if name in MEMBER_PROPERTIES:
                yield WrittenResource.of(group.file, "", properties / MEMBER_PROPERTIES[name])
            elif name == CHAIN:
                listed = (properties / "resources").items
                yield from (WrittenResource(group.file, "", item.text) for item in listed or [NOTHING])

    def in_stack(self, stack: WrittenResource, section: str) -> Offer:
        """What the template of an OS::Heat::Stack declares. One that is inline is in no other file."""
        is_inline = (stack.fields / "properties" / "template").text
        files = self.templates([stack])
        return declared(self._library, files, section) if files or is_inline else unknown

    def attributes(self, resources: Sequence[WrittenResource]) -> Form:
        """For what follows a resource in `get_attr`."""

        def then(name: str) -> Form:
            if name == _INTO:
                return self.inside(resources, self.attributes)
            for resource in resources:
                for type_name in (
                    found.built_in.name for found in self.providers(resource) if found.built_in
                ):
                    if (type_name, name) in _GATHERING:
                        return self.attributes(list(self.members(resource)))
                    if (type_name, name) == (STACK, "outputs"):
                        return Form(values=self.in_stack(resource, "outputs"))
            return BLANK

        def offer(wanted: str | None) -> Iterator[Candidate]:
            for resource in resources:
                yield from self._attributes(resource, wanted)

        return Form(values=offer, splits=lambda text: text.startswith(f"{_INTO}."), then=then)

    def inside(
        self,
        holders: Sequence[WrittenResource],
        follow: Callable[[Sequence[WrittenResource]], Form],
        roots: Sequence[str] = (),
    ) -> Form:
        """For the name of something in these resources, or root templates. `follow` gives what comes next."""
        files = [*roots, *self.templates(holders)]
        is_unknown = any(Provider() in self.providers(holder) for holder in holders)
        members = [member for holder in holders for member in self.members(holder)]
        members += [WrittenResource("", "", None)] * is_unknown
        names = either(declared(self._library, files, "resources"), *[unknown] * is_unknown)
        return Form(
            values=names,
            splits=lambda text: not any(found.symbols for found in named(names, text)),
            then=lambda name: follow([*self.resources(files, name.__eq__), *members]),
        )

    def _attributes(self, resource: WrittenResource, wanted: str | None) -> Iterator[Candidate]:
        for provider in self.providers(resource):
            if provider.file:
                yield from declared(self._library, [provider.file], "outputs")(wanted)
                yield Candidate(f"{_INTO}.", NameKind.KEY, about=("Reaches a resource inside the stack.",))
            elif provider.built_in:
                yield from self._of_type(resource, provider.built_in, wanted)
            else:
                yield from unknown(wanted)

    def _of_type(
        self, resource: WrittenResource, built_in: ResourceType, wanted: str | None
    ) -> Iterator[Candidate]:
        for name, about in built_in.attributes.items():
            yield Candidate(name, NameKind.ATTRIBUTE, f"of {built_in.name}", plain(about))
        if built_in.name in (_GROUP, CHAIN):
            passed_on = (
                found for member in self.members(resource) for found in self._attributes(member, wanted)
            )
            yield from (found for found in passed_on if found.name not in built_in.attributes)
        elif config := (resource.fields / "properties" / "config" / "get_resource").text:
            outputs = (
                self._library.syntax(resource.file).root / "resources" / config / "properties" / "outputs"
            )
            for index, output in enumerate(outputs.items or ()):
                if name := (output / "name").text or "":
                    symbol = Symbol(
                        resource.file, ("resources", config, "properties", "outputs", index, "name")
                    )
                    about_output = plain((output / "description").text)
                    yield Candidate(
                        name, NameKind.ATTRIBUTE, f"of the script {config}", about_output, (symbol,)
                    )
