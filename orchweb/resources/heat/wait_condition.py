import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import ClassVar

from orchweb.hot import codes
from orchweb.hot.constraints import Range
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.schema import Property
from orchweb.hot.values import Value
from orchweb.resources import fields
from orchweb.resources.base import LogCall, ResourceType, Step, Wait
from orchweb.resources.families import Family
from orchweb.resources.heat import console_logs
from orchweb.resources.heat.wait_handles import (
    FAILURE,
    LONGEST_REASON,
    MAX_SIGNALS,
    SUCCESS,
    Handle,
    WaitConditionHandle,
    find_handle,
    show_data,
    signals_of,
)
from orchweb.resources.id_checks import check_reference
from orchweb.resources.resource import MOCKED, Context, PlanContext, Resource, now
from orchweb.resources.swift import mailboxes

_ASSUMED_SIGNAL = {"status": SUCCESS, "reason": "Assumed by the rehearsal", "data": None}


class WaitCondition(ResourceType):
    """Waits until its handle has been sent enough signals of success, and fails on a signal of failure."""

    name = "OS::Heat::WaitCondition"
    family = Family.WAIT
    speaks_for_guest = True
    properties = {
        "handle": fields.text("The handle, from get_resource.", required=True),
        "timeout": Property(
            "number", "How many seconds to wait.", required=True, constraints=[Range(1, 43_200)]
        ),
        "count": fields.integer("How many signals to wait for.", 1, default=1, updatable=True),
    }
    attributes = {"data": "JSON text of a map: the data of each signal, by its id."}
    may_lack_id = True
    handle_name: ClassVar[str] = WaitConditionHandle.name

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        return check_reference(resource, context, "handle", Handle, self.handle_name)

    def create(self, resource: Resource, context: Context) -> Step:
        handle = self._attach(resource, context)
        if context.rehearsing:
            handle.data["signals"] = _rehearsed_signals(resource)
            context.save(handle)
        assert isinstance(handle.resource_type, Handle)
        handle.resource_type.collect(handle, resource, context)
        signals = _current_signals(resource, handle, context)
        show_data(resource, handle, context)
        if failures := [str(sent["reason"]) for sent in signals.values() if sent["status"] == FAILURE]:
            reason = context.secrets.mask(";".join(failures))[:LONGEST_REASON]
            message = "The handle {handle} was sent a failure: {reason}"
            raise ProblemError(codes.WAIT_FAILED(message, handle=handle.name, reason=reason))
        received, count, timeout = len(signals), resource["count"], resource["timeout"]
        if received >= count:
            return None
        if (left := timeout - (now() - resource.started_at).total_seconds()) > 0:
            left = (
                min(left, mailboxes.until_next_look(resource)) if mailboxes.MAILBOX in handle.data else left
            )
            return Wait(f"signals to the handle {handle.name} ({received} of {count} received)", left, handle)
        message = "The handle {handle} got {received} of {count} signals within the timeout of {timeout} s."
        hint = "Check that whatever is to signal has run, and can reach the handle's URL."
        facts = {"timeout": timeout, "handle": handle.name, "received": received, "count": count}
        raise ProblemError(codes.WAIT_TIMED_OUT(message, at=("properties", "timeout"), hint=hint, **facts))

    update = create

    def adopt(self, resource: Resource, context: Context) -> Step:
        show_data(resource, self._attach(resource, context), context)
        return None

    def console_log(self, resource: Resource, others: Iterable[Resource], context: Context) -> LogCall:
        handle = find_handle(resource.properties["handle"], context.find)
        servers = console_logs.awaited_servers(resource, handle, others, context) if handle else {}
        return console_logs.of(context.cloud, servers)

    def assumptions(self, resource: Resource) -> Iterable[Problem]:
        if resource.physical_id and MOCKED not in resource.data:
            yield codes.ASSUMED("The signals that {name} waits for are assumed to come.", name=resource.name)

    def mocked_attributes(self, resource: Resource) -> Mapping[str, Value]:
        if resource.unresolved:  # Its count may be unknown.
            return {}
        return {"data": json.dumps({key: sent["data"] for key, sent in _rehearsed_signals(resource).items()})}

    def check_mock(self, resource: Resource, name: str, value: Value) -> None:
        if name not in _ASSUMED_SIGNAL:
            hint = suggest(name, _ASSUMED_SIGNAL, "keys")
            raise ProblemError(codes.UNKNOWN_KEY("A signal has no key {name}.", name=name, hint=hint))
        if name == "status" and value not in (SUCCESS, FAILURE):
            raise ProblemError(
                codes.CONSTRAINT("The status must be SUCCESS or FAILURE, not {value}.", value=value)
            )

    def _attach(self, resource: Resource, context: Context) -> Resource:
        """Find the handle, and have it keep the attribute `data` up to date."""
        value = resource.properties["handle"]
        if (handle := find_handle(value, context.find)) is None:
            message = "{value} is not a wait condition handle."
            at, hint = ("properties", "handle"), f"Use get_resource on an {self.handle_name}."
            raise ProblemError(codes.UNKNOWN_OBJECT(message, value=value, at=at, hint=hint))
        resource.physical_id = resource.physical_name
        if resource.physical_id not in (attached := handle.data.get("conditions", [])):
            handle.data["conditions"] = [*attached, resource.physical_id]
            context.save(handle)
        return handle

    def delete(self, resource: Resource, context: Context) -> Step:
        if handle := find_handle(resource.properties["handle"], context.find):
            others = [
                waiter for waiter in handle.data.get("conditions", ()) if waiter != resource.physical_id
            ]
            handle.data["conditions"] = others
            if not others:
                handle.data["signals"] = {}
            context.save(handle)
        return None

    def reference(self, resource: Resource) -> Value:
        return resource.name


def _rehearsed_signals(condition: Resource) -> dict[str, dict[str, Value]]:
    """A mock's `data` is that of every signal, unless it is a map by id or, as the attribute, its JSON."""
    signal = _ASSUMED_SIGNAL | condition.data.get(MOCKED, {})
    by_id, signals = signal["data"], {}
    with suppress(ValueError, TypeError):
        by_id = json.loads(by_id)
    if isinstance(by_id, dict):
        signals, signal = (
            {key: signal | {"data": data} for key, data in by_id.items()},
            signal | {"data": None},
        )
    wanted = min(condition["count"] or 1, MAX_SIGNALS)
    free = [key for key in map(str, range(1, wanted + 1)) if key not in signals]
    return signals | dict.fromkeys(free[: max(wanted - len(signals), 0)], signal)


def _current_signals(condition: Resource, handle: Resource, context: Context) -> dict[str, dict[str, Value]]:
    """Forget the failures that an earlier attempt has reported, so that a retry can succeed."""
    began, moment = condition.started_at.timestamp(), now().timestamp()
    signals = {
        key: {"reported": moment} | signal if signal["status"] == FAILURE else signal
        for key, signal in signals_of(handle).items()
        if signal.get("reported", began) >= began
    }
    if signals != signals_of(handle):
        handle.data["signals"] = signals
        context.save(handle)
    return signals
