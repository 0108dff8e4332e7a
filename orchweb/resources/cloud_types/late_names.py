"""The names that validation leaves for a run to look up, since the stack itself may make what they name."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec import Struct

from orchweb.cloud.facts import Choices, RealCloud
from orchweb.cloud.protocol import AmbiguousNameError, CloudError, ObjectKind, UnknownNameError
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Schema
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources import fields
from orchweb.resources.cloud_types.base import CloudType
from orchweb.resources.cloud_types.names import problem_of
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.resource import Resource


class Question(Struct, frozen=True):
    among: ObjectKind | Choices
    name: str

    def ask(self, cloud: RealCloud, offered: Callable[[Choices], list[str] | None]) -> CloudError | None:
        """Why the name will not do. What the cloud cannot tell passes."""
        try:
            if isinstance(self.among, ObjectKind):
                cloud.resolve(self.among, self.name)
            elif (known := offered(self.among)) is not None and self.name not in known:
                return UnknownNameError(self.among.noun, self.name, known)
        except CloudError as error:
            return error if isinstance(error, UnknownNameError | AmbiguousNameError) else None
        return None


class Mention(Struct, frozen=True):
    question: Question
    path: Path
    value: Value

    def problem(self, error: CloudError) -> Problem:
        problem, among = problem_of(error, self.value).inside(*self.path), self.question.among
        return problem.as_warning() if isinstance(among, Choices) and not among.is_binding else problem


class OwnNames:
    """What the objects of a stack are called, or will be."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self._names: set[tuple[ObjectKind, str | None]] = set()
        for resource in resources:
            if isinstance(resource_type := resource.resource_type, ObjectType):
                name = reveal(resource.properties.get("name")) or resource.physical_name
                known = (str(name) if is_known(name) else None, resource.physical_id)
                self._names.update((resource_type.object_kind, text) for text in known)

    def mentions(self, resource: Resource) -> Iterator[Mention]:
        """Those that neither the stack nor an earlier run has an answer to."""
        if not isinstance(resource.resource_type, CloudType):
            return
        schema, previous = resource.resource_type.properties, resource.previous or {}
        before = {(path, name) for path, _, name, _ in _names_in(schema, previous)}
        for path, among, name, value in _names_in(schema, resource.properties):
            if (path, name) not in before and not self._names & {(among, name), (among, None)}:
                yield Mention(Question(among, name), path, value)


def _names_in(
    schema: Schema, properties: Mapping[str, Value]
) -> Iterator[tuple[Path, ObjectKind | Choices, str, Value]]:
    for path, field, value in fields.walk(schema, properties):
        if isinstance(name := reveal(value), str):
            # An administrator may write zone:host.
            if field.choices and (zone := name.partition(":")[0]):
                yield path, field.choices, zone, value
            elif field.names and name and not field.constraints:
                yield path, field.names, name, value
