"""The queries behind lists and shows. Each costs the same however many rows it finds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any
from uuid import UUID

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, When

from orchweb.database.sql_text import IdText, TimeText
from orchweb.engine.state import Status
from orchweb.stacks.models import Edge, Event, Operation, Resource, SoftwareDeployment, Stack

HIDDEN_TAG = "hidden"
_STACK_FILTERS = {
    "id": "pk",
    "name": "name",
    "stack_name": "name",
    "action": "action",
    "stack_action": "action",
    "stack_status_reason": "reason",
    "tenant": "project_id",
    "username": "username",
    "stack_owner": "username",
    "owner_id": "parent_id",
    "parent": "parent_id",
    "disable_rollback": "disable_rollback",
    "timeout_mins": "root__timeout_mins",
}
_RESOURCE_FILTERS = {"id": "pk", "name": "name", "action": "action", "physical_resource_id": "physical_id"}
_EVENT_FILTERS = {
    "resource_name": "name",
    "resource_action": "action",
    "resource_type": "type",
    "operation": "operation_id",
}


def _any_of(query: Mapping[str, Any], filters: Mapping[str, str]) -> Q:
    alternatives: dict[str, list[Any]] = defaultdict(list)
    for name, field in filters.items():
        alternatives[f"{field}__in"] += query.get(name, ())
    return Q(**{lookup: values for lookup, values in alternatives.items() if values})


def _in_state(states: Iterable[str]) -> Q:
    """Each state is a status, such as FAILED, or has an action too, such as CREATE_FAILED."""
    found = Q()
    for state in states:
        action, _, status = state.partition("_")
        found |= Q(status=state) if state in tuple(Status) else Q(action=action, status=status)
    return found


def _annotated(stacks: QuerySet[Stack]) -> QuerySet[Stack]:
    """Add the name of whoever made the root, and the settings that only a root holds."""
    creation = Operation.objects.filter(stack=OuterRef("root")).order_by("pk")
    return stacks.annotate(
        username=Subquery(creation.values("user__username")[:1]),
        root_cloud=F("root__cloud"),
        root_timeout_mins=F("root__timeout_mins"),
        root_rehearse=F("root__rehearse"),
        has_drift=Resource.objects.drift_in_root(),
        root_origin=F("root__origin"),
    )


@cache
def _all_annotated() -> QuerySet[Stack]:
    """To annotate takes a quarter of a poll's time, and to copy this next to none."""
    return _annotated(Stack.objects.all())


def stack_at(project_id: str, name: str, stack_id: UUID, *, in_full: bool = False) -> QuerySet[Stack]:
    """The stack that a URL names, if the project has it."""
    stacks = _all_annotated() if in_full else Stack.objects.defer("parameters")
    return stacks.filter(project_id=project_id, name=name, pk=stack_id)


def matching_stacks(visible: QuerySet[Stack], query: Mapping[str, Any]) -> QuerySet[Stack]:
    stacks = _annotated(visible).filter(
        _any_of(query, _STACK_FILTERS), _in_state([*query.get("status", ()), *query.get("stack_status", ())])
    )
    if not query.get("show_deleted"):
        stacks = stacks.filter(deleted_at=None)
    if not query.get("show_nested"):
        stacks = stacks.filter(parent=None)
    # SQLite cannot look inside a JSON list, so the tags of the stacks that have any are matched here.
    tagged = dict(stacks.exclude(tags=[]).values_list("pk", "tags"))
    if _tags_match([], query):
        return stacks.exclude(pk__in=[pk for pk, tags in tagged.items() if not _tags_match(tags, query)])
    return stacks.filter(pk__in=[pk for pk, tags in tagged.items() if _tags_match(tags, query)])


def _tags_match(tags: Sequence[str], query: Mapping[str, Any]) -> bool:
    def has(name: str) -> list[bool]:
        return [tag in tags for tag in query.get(name, ())]

    return (
        (query.get("show_hidden") or HIDDEN_TAG not in tags)
        and all(has("tags"))
        and any(has("tags_any") or [True])
        and not all(has("not_tags") or [False])
        and not any(has("not_tags_any"))
    )


def _under(stack: Stack, levels: int) -> Q:
    """Whatever belongs to a stack, or to one at most `levels` below it."""
    if not levels:
        return Q(stack=stack)
    if stack.is_root:
        return Q(root=stack, stack__depth__lte=levels)
    ids = {stack.pk}
    family = Stack.objects.filter(root_id=stack.root_id, depth__range=(stack.depth, stack.depth + levels))
    for pk, parent_id in family.order_by("depth").values_list("pk", "parent_id"):
        if parent_id in ids:
            ids.add(pk)
    return Q(stack__in=ids)


def resources(stack: Stack, query: Mapping[str, Any]) -> QuerySet[Resource]:
    """A match is found whatever its parents are like. One that was replaced comes before its successor."""
    types = Q(*(Q(type__contains=part) for part in query.get("type", ())), _connector=Q.OR)
    nested = Stack.objects.filter(owner=OuterRef("pk"))
    pending = SoftwareDeployment.objects.filter(resource_id=OuterRef("pk"), status=Status.IN_PROGRESS)
    return (
        Resource.objects.filter(_under(stack, query.get("nested_depth", 0)))
        .filter(_any_of(query, _RESOURCE_FILTERS), _in_state(query.get("status", ())), types)
        .annotate(
            id_text=IdText("id"),
            created_text=TimeText("created_at"),
            updated_text=TimeText("updated_at"),
            stack_id_text=IdText("stack_id"),
            stack_name=F("stack__name"),
            parent_name=F("stack__owner__name"),
            nested_id_text=Subquery(nested.values_list(IdText("id"))[:1]),
            nested_name=Subquery(nested.values("name")[:1]),
            wait_note=Case(When(~Q(waiting_for=""), then=Subquery(pending.values("note")[:1]))),
        )
        .order_by("stack__depth", "stack__address", "position", "-retired")
    )


def live_resources() -> QuerySet[Resource]:
    """The resources of any project, for a guest whose credential names one."""
    return Resource.objects.filter(stack__deleted_at=None).exclude(action="DELETE", status="COMPLETE")


def dependants(needed: QuerySet[Resource]) -> dict[str, list[str]]:
    """The names of the resources that need each of these, by its `id_text`."""
    edges = Edge.objects.filter(needs__in=needed.order_by().values("pk")).order_by("resource__position")
    found = defaultdict(list)
    for needed_id, name in dict.fromkeys(edges.values_list(IdText("needs_id"), "resource__name")):
        found[needed_id].append(name)
    return found


def events(stack: Stack, query: Mapping[str, Any]) -> QuerySet[Event]:
    return (
        Event.objects.filter(_under(stack, query.get("nested_depth", 0)))
        .filter(_any_of(query, _EVENT_FILTERS), _in_state(query.get("resource_status", ())))
        .annotate(
            id_text=IdText("uuid"),
            time_text=TimeText("time"),
            stack_id_text=IdText("stack_id"),
            stack_name=F("stack__name"),
        )
    )
