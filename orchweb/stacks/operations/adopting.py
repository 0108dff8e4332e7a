"""What is checked before a stack takes over the objects of an export."""

from collections.abc import Iterator, Mapping

from django.db.models import F

from orchweb.database import bulk
from orchweb.engine.diagnose import unlocated
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.values import Value, section_of
from orchweb.stacks.models import Resource, Stack
from orchweb.stacks.operations.errors import ProtectedError


def _ids_in(exported: Mapping[str, Value]) -> Iterator[str]:
    for entry in section_of(exported, "resources").values():
        if isinstance(entry, dict):
            yield from [resource] if isinstance(resource := entry.get("resource_id"), str) else ()
            yield from _ids_in(entry)


def require_unguarded(stack: Stack, exported: Mapping[str, Value], *, or_held: bool = False) -> None:
    """A second owner could delete what the first protects. With `or_held`, any first owner is in the way."""
    neighbours = Stack.objects.filter(project_id=stack.project_id, cloud=stack.cloud).roots().live()
    guarded = neighbours if or_held else neighbours.exclude(protected=[])
    for ids in bulk.batches(list(_ids_in(exported)), bulk.MAX_PARAMETERS):
        held = Resource.objects.filter(root__in=guarded, physical_id__in=ids, external=False)
        # Where Heat has no id the name stands in for one, and is the same in every stack of that template.
        held = held.exclude(physical_id=F("name"), kind__startswith="OS::Heat::")
        for name, address in held.values_list("root__name", "address")[:1]:
            why = "holds it already" if or_held else "is protected and still holds it"
            message = f"The export names {address} of the stack {name}, which {why}."
            raise ProtectedError(message, [Diagnostic(Severity.ERROR, codes.PROTECTED.name, message)])


def not_adopted(exported: Mapping[str, Value]) -> list[Diagnostic]:
    entries = exported.get("left_over")
    message = "An earlier {name}, {id}, is not adopted."
    hint = "An update had replaced or dropped it. Delete it on the cloud, once you need nothing from it."
    return [
        unlocated(
            codes.LEFT_BEHIND(message, name=entry.get("address"), id=entry.get("resource_id"), hint=hint)
        )
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict)
    ]
