"""A handle keeps the signals that it is sent, by their ids, for the wait conditions that name it."""

import hashlib
import json
import shlex
from collections.abc import Mapping
from itertools import count

from orchweb.hot import codes
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import ProblemError
from orchweb.hot.values import Secret, Value, reveal, section_of
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.families import Family
from orchweb.resources.resource import Context, Find, Resource
from orchweb.resources.software import SIGNAL_TRANSPORTS, TEMP_URL_SIGNAL
from orchweb.resources.swift import mailboxes
from orchweb.resources.swift.mailboxes import Mailbox

SUCCESS, FAILURE = "SUCCESS", "FAILURE"
SIGNAL_KEYS = ["id", "status", "reason", "data"]
MAX_SIGNALS = 10_000
LONGEST_REASON = 2_000


class Handle(ResourceType):
    family = Family.MESSAGE
    takes_signals = True

    def read_signal(self, payload: Value, number: int) -> dict[str, Value]:
        """The signal's `id`, `status`, `reason` and `data`. `number` is an id that no other signal has."""
        raise NotImplementedError

    def signal(self, resource: Resource, payload: Value, context: Context) -> str | None:
        signals = signals_of(resource)
        number = next(number for number in count(len(signals) + 1) if str(number) not in signals)
        signal = self.read_signal(payload, number)
        if signal["status"] not in (SUCCESS, FAILURE):
            raise _refusal("The status must be SUCCESS or FAILURE, not {value}.", value=signal["status"])
        signals[str(signal.pop("id"))] = signal
        if len(signals) > MAX_SIGNALS:
            raise _refusal("A handle keeps at most {most} signals.", most=MAX_SIGNALS)
        resource.data["signals"] = signals
        return context.secrets.mask(f"status:{signal['status']} reason:{signal['reason']}")[:LONGEST_REASON]

    def after_signals(self, resource: Resource, context: Context) -> None:
        for condition in filter(None, map(context.find, resource.data.get("conditions", ()))):
            show_data(condition, resource, context)
            context.save(condition)

    def open(self, resource: Resource, context: Context) -> Value:
        """The secret URL at which the handle takes signals."""
        if not (context.on_real_cloud and self.uses_swift(resource)):
            return context.signal_url(resource)
        return mailboxes.open_for(resource, context, Mailbox(resource.token, "signal", keeps_all=True))

    def collect(self, resource: Resource, condition: Resource, context: Context) -> None:
        """In a step of a wait condition: take in what has been written to the handle's temporary URL."""
        if (mailbox := Mailbox.of(resource)) is None:
            return
        seen = set(resource.data.get("seen", ()))
        letters = mailboxes.letters(condition, context, mailbox, seen)
        try:
            for stamp, body in letters.items():
                if stamp not in seen:
                    resource.data["seen"] = [*resource.data.get("seen", ()), stamp]
                    context.save(resource)
                    if mailboxes.is_signal(body):
                        self.signal(resource, mailboxes.payload_of(body), context)
        finally:
            if not seen.issuperset(letters):
                self.after_signals(resource, context)

    def delete(self, resource: Resource, context: Context) -> Step:
        mailboxes.close_for(resource, context)
        return None

    def uses_swift(self, resource: Resource) -> bool:
        return bool(reveal(resource.properties.get("signal_transport")) == TEMP_URL_SIGNAL)

    def needs_guest(self, resource: Resource) -> bool:
        return reveal(resource.properties.get("signal_transport")) != "NO_SIGNAL" and not self.uses_swift(
            resource
        )

    def guest_transport(self, resource: Resource) -> str | None:
        return "signal_transport"

    def read_export(self, resource: Resource, exported: Mapping[str, Value]) -> None:
        """Heat keeps the signals in the handle's metadata. Heat's credentials are of no use here."""
        data = section_of(exported, "resource_data")
        signals = section_of(data, "signals") or section_of(exported, "metadata")
        resource.data["signals"] = {
            key: {part: _lower(signal).get(part) for part in ("status", "reason", "data")}
            for key, signal in signals.items()
            if isinstance(signal, dict) and _lower(signal).get("status") in (SUCCESS, FAILURE)
        }

    def adopt(self, resource: Resource, context: Context) -> Step:
        return self.create(resource, context)


class WaitConditionHandle(Handle):
    """Takes signals for a WaitCondition. Each may be a JSON map with `status`, `reason`, `data` and `id`."""

    name = "OS::Heat::WaitConditionHandle"
    properties = {
        "signal_transport": fields.choice(
            "Which attributes are set. With any but TEMP_URL_SIGNAL, signals go to the same secret URL.",
            *SIGNAL_TRANSPORTS,
            "TOKEN_SIGNAL",
            default="TOKEN_SIGNAL",
        )
    }
    attributes = {
        "curl_cli": "With TOKEN_SIGNAL: a command that signals success. Add `--data-binary` to say more.",
        "endpoint": "With TOKEN_SIGNAL: the secret URL to POST to.",
        "token": "With TOKEN_SIGNAL: a value for `X-Auth-Token`. The URL alone is enough.",
        "signal": "With other transports: JSON text of a map whose `alarm_url` is the URL. "
        "With HEAT_SIGNAL the map has credentials too.",
    }

    def create(self, resource: Resource, context: Context) -> Step:
        resource.physical_id, url = resource.id.hex, reveal(self.open(resource, context))
        if (transport := resource["signal_transport"]) != "TOKEN_SIGNAL":
            credentials = reveal(context.sign_in_for(resource)) if transport == "HEAT_SIGNAL" else {}
            details = Secret(json.dumps(credentials | {"alarm_url": url}))
            resource.attributes = {"signal": "{}" if transport == "NO_SIGNAL" else details}
            return None
        token = url.rpartition("/")[2]
        headers = (f"X-Auth-Token: {token}", "Content-Type: application/json", "Accept: application/json")
        command = ["curl", "-i", "-X", "POST", *(word for header in headers for word in ("-H", header)), url]
        resource.attributes = {
            "curl_cli": Secret(shlex.join(command)),
            "endpoint": Secret(url),
            "token": Secret(token),
            "signal": "null",
        }
        return None

    def read_signal(self, payload: Value, number: int) -> dict[str, Value]:
        return with_defaults(payload, number)


class UrlHandle(Handle):
    """A handle of CloudFormation's kind, which is known by its URL."""

    def create(self, resource: Resource, context: Context) -> Step:
        resource.data["url"] = context.signal_url(resource)
        resource.physical_id = id_of(resource.data["url"])
        return None

    def reference(self, resource: Resource) -> Value:
        return resource.data.get("url", resource.physical_id)

    def read_signal(self, payload: Value, number: int) -> dict[str, Value]:
        keys = ["Status", "Reason", "Data", "UniqueId"]
        if missing := [key for key in keys if key not in _checked(payload or {}, keys)]:
            raise _refusal("The signal lacks {missing}.", missing=missing)
        signal = _lower(payload)
        return {"id": signal.pop("uniqueid"), **signal}


class UpdateWaitConditionHandle(UrlHandle):
    """A handle that every update replaces, so that its wait condition waits anew.

    `get_resource` gives its secret URL. A signal is a JSON map of `Status`, `Reason`, `Data` and `UniqueId`.
    """

    name = "OS::Heat::UpdateWaitConditionHandle"

    def is_always_replaced(self, properties: Mapping[str, Value]) -> bool:
        return True


def find_handle(reference: Value, find: Find) -> Resource | None:
    """By its id or by its URL, whichever `get_resource` gave."""
    found = find(reference) or find(id_of(reference))
    return found if found and isinstance(found.resource_type, Handle) else None


def with_defaults(payload: Value, number: int) -> dict[str, Value]:
    defaults = {"id": number, "status": SUCCESS, "reason": f"Signal {number} received", "data": None}
    return defaults | _checked(payload or {}, SIGNAL_KEYS)


def signals_of(handle: Resource) -> dict[str, dict[str, Value]]:
    return dict(handle.data.get("signals", {}))


def show_data(condition: Resource, handle: Resource, context: Context) -> None:
    text = json.dumps({key: signal["data"] for key, signal in signals_of(handle).items()})
    condition.attributes = {"data": Secret(text) if context.secrets.holds_secret(text) else text}


def id_of(url: Value) -> str:
    """An id is shown to everyone, so it must not give the URL away."""
    return hashlib.sha256(str(reveal(url)).encode()).hexdigest()[:32]


def _lower(signal: dict[str, Value]) -> dict[str, Value]:
    return {key.lower(): value for key, value in signal.items()}


def _checked(payload: Value, keys: list[str]) -> dict[str, Value]:
    if not isinstance(payload, dict):
        raise _refusal("A signal must be a map, not {value}.", value=payload)
    for key in (key for key in payload if key not in keys):
        choices = suggest(key, keys, "keys")
        raise _refusal("A signal has no key {value}. {choices}", value=key, choices=choices)
    return payload


def _refusal(message: str, **arguments: Value) -> ProblemError:
    return ProblemError(codes.BAD_ARGUMENT(message, **arguments))
