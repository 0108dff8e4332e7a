"""Makes sure that an id which a user gave is the very id of an object that their project may manage."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from orchweb.cloud.protocol import CloudError, CloudObject
from orchweb.hot.values import is_known
from orchweb.resources.cloud_types.links import LinkType
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.resource import Context, Resource

Given = Mapping[str, Sequence[CloudObject]]
"""By kind: objects that name no owner, and that a cloud lends to every project."""
_OWNER_FIELDS = ("project_id", "tenant_id", "os-vol-tenant-attr:tenant_id")


class WrongObjectError(Exception):
    def __init__(self, why: str, hint: str | None = None) -> None:
        self.why, self.hint = why, hint


def identified(draft: Resource, context: Context, given: Given) -> CloudObject:
    """The object of a resource's `physical_id`, which is empty for a link. Raises `CloudError` too."""
    draft.properties = {name: value if is_known(value) else None for name, value in draft.properties.items()}
    resource_type, step = draft.resource_type, StepContext(draft, context)
    step.look_up_names(lenient=True)
    if isinstance(resource_type, LinkType):
        if not resource_type.exists(step, step.values):
            raise WrongObjectError(f"the cloud has no such {resource_type.phrase}")
        _require_id(step, resource_type.identify(step))
    elif isinstance(resource_type, ObjectType):
        return _object(resource_type, step, given)
    return {}


def _object(resource_type: ObjectType, step: StepContext, given: Given) -> CloudObject:
    kind = resource_type.object_kind
    if (found := resource_type.get(step)) is None:
        hint = None
        with suppress(CloudError):
            if (named := step.cloud.resolve(kind, step.id)) != step.id:
                hint = f"The {kind} of that name has the id {named}."
        raise WrongObjectError(f"the cloud has no {kind} with that id", hint)
    _require_id(step, found["id"])
    owner = next(filter(None, map(found.get, _OWNER_FIELDS)), None)
    is_given = any(offered["id"] == step.id for offered in given.get(kind, ()))
    if is_given or owner not in (None, step.cloud.project_id, step.values.get("tenant_id")):
        hint = "To use it without owning it, give the resource an external_id."
        raise WrongObjectError(f"the {kind} belongs to another project on the cloud", hint)
    return found


def _require_id(step: StepContext, object_id: str) -> None:
    """Another spelling would hide that a stack has the object already."""
    if object_id != step.id:
        raise WrongObjectError(f"the id of that is written {object_id}")
