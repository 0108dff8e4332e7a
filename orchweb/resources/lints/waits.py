"""Wait conditions on a handle that is not the one that their signals are sent to."""

from collections.abc import Iterator, Sequence

from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.spelling import nearest
from orchweb.hot.problems import Problem
from orchweb.resources.heat.software_config import SoftwareConfig
from orchweb.resources.heat.wait_condition import WaitCondition
from orchweb.resources.heat.wait_handles import (
    Handle,
    UpdateWaitConditionHandle,
    WaitConditionHandle,
    find_handle,
)
from orchweb.resources.lints.order import BuildOrder
from orchweb.resources.resource import Resource
from orchweb.resources.survey import Findings, Survey

_AT = ("properties", "handle")


def review(survey: Survey) -> Findings:
    order = BuildOrder(survey)
    handles: dict[Address, Resource] = {}
    conditions: dict[Address, list[Resource]] = {}
    for condition in survey.samples(WaitCondition.name):
        handle = find_handle(condition.properties["handle"], survey.find)
        if handle is None or not isinstance(handle.resource_type, Handle):
            return  # It may be waiting on any of them.
        handles.setdefault(handle.address, handle)
        conditions.setdefault(handle.address, []).append(condition)
    spares: dict[tuple[str, ...], list[str]] = {}
    """By stack: the handles that something is given, and that nothing waits on."""
    for handle in survey.samples(WaitConditionHandle.name, UpdateWaitConditionHandle.name):
        if handle.address not in conditions and (survey.is_in_output(handle) or order.waiters(handle)):
            spares.setdefault(handle.address.names[:-1], []).append(handle.name)
    for address, handle in handles.items():
        unawaited = spares.get(address.names[:-1], [])
        yield from _on_handle(survey, order, handle, conditions[address], unawaited)


def _on_handle(
    survey: Survey, order: BuildOrder, handle: Resource, conditions: list[Resource], spares: Sequence[str]
) -> Findings:
    users = [
        waiter
        for waiter in order.waiters(handle)
        if waiter.resource_type.name != WaitCondition.name and handle in survey.needs(waiter).referred
    ]
    is_published = survey.is_in_output(handle)
    if spares and conditions[1:]:
        by_name = {condition.name: condition for condition in conditions}
        culprit = by_name.get(nearest(spares[0], by_name, cutoff=0) or "", conditions[-1])
        yield culprit, _other_handle("which another wait condition has too", culprit, handle, spares)
    elif spares and not (users or is_published):
        yield conditions[0], _other_handle("which nothing is given", conditions[0], handle, spares)
    elif users and not is_published:
        for condition in conditions:
            yield from ((condition, problem) for problem in _too_late(order, condition, handle, users))


def _other_handle(why: str, condition: Resource, handle: Resource, spares: Sequence[str]) -> Problem:
    spare = nearest(condition.name, spares, cutoff=0) or spares[0]
    return codes.WRONG_HANDLE(
        "{name} waits on {handle}, {why}, while nothing waits on {spare}.",
        name=condition.name,
        handle=handle.name,
        why=why,
        spare=spare,
        at=_AT,
        hint=f"Did you mean {spare}?",
    )


def _too_late(
    order: BuildOrder, condition: Resource, handle: Resource, users: list[Resource]
) -> Iterator[Problem]:
    """Configs and values only pass a handle on, to whatever uses them."""
    senders = [
        resource
        for resource in (*users, *order.after(filter(_is_passive, users)))
        if not _is_passive(resource) and resource.resource_type.name != WaitCondition.name
    ]
    if senders and all(order.is_after(sender, condition) for sender in senders):
        yield codes.WRONG_HANDLE(
            "{name} waits on {handle}, which only {sender} is given, and that waits for {name}.",
            name=condition.name,
            handle=handle.name,
            sender=min(sender.name for sender in senders),
            at=_AT,
            hint="Wait on the handle that an earlier resource signals, or take the dependency out.",
        )


def _is_passive(resource: Resource) -> bool:
    return (
        isinstance(resource.resource_type, SoftwareConfig) or resource.resource_type.name == "OS::Heat::Value"
    )
