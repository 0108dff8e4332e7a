from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from datetime import UTC
from typing import Any

from orchweb.cloud.protocol import CloudAction, CloudObject
from orchweb.hot import codes
from orchweb.hot.custom_constraints import moment
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, conceal, is_known
from orchweb.resources import barbican, fields
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.families import Family
from orchweb.resources.fields import absent, choice, given, integer, text

TEXT, BYTES = "text/plain", "application/octet-stream"
TYPE, ENCODING = "payload_content_type", "payload_content_encoding"


def _in_utc(time: str) -> str:
    return time and moment(time).astimezone(UTC).isoformat(timespec="seconds")


class BarbicanSecret(ObjectType):
    """A secret in the key manager. `get_resource` gives its URL. Any change replaces it."""

    name = "OS::Barbican::Secret"
    family = Family.KEY
    object_kind = barbican.SECRET
    properties = {
        "name": text("Its name, which need not be unique."),
        "payload": text(
            "The secret itself. It is masked like a hidden parameter.", is_secret=True, shown_as=None
        ),
        TYPE: choice("The payload's format. By default, text.", TEXT, BYTES),
        ENCODING: choice("How a payload of bytes is written.", "base64"),
        "secret_type": choice(
            "What it is.",
            "symmetric",
            "public",
            "private",
            "certificate",
            "passphrase",
            "opaque",
            default="opaque",
        ),
        "expiration": text("When Barbican is to forget it, in ISO 8601.", "expiration", normal=_in_utc),
        "algorithm": text("A note of the algorithm that it is for."),
        "bit_length": integer("A note of its length.", 0),
        "mode": text("A note of the algorithm's mode."),
    }
    attributes = {
        "status": "Its status.",
        "decrypted_payload": "The payload, as a secret. Bytes that are not UTF-8 are given in base64.",
    }
    fetched_attributes = ("decrypted_payload",)
    holds_data = True

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        payload, content_type = values["payload"], values[TYPE]
        if given(content_type) and absent(payload):
            yield _needs(TYPE, "a payload")
        elif content_type == BYTES and absent(values[ENCODING]):
            yield _needs(TYPE, f"{ENCODING}: base64")
        elif content_type == BYTES and is_known(payload) and not _is_base64(payload):
            yield codes.CONSTRAINT("The payload is not base64.", at=("properties", "payload"))
        elif given(values[ENCODING]) and is_known(content_type) and content_type != BYTES:
            yield _needs(ENCODING, f"{TYPE}: {BYTES}")

    def request(self, step: StepContext) -> dict[str, Any]:
        """An empty payload is sent, for Barbican to refuse: it is a parameter that was forgotten."""
        payload = {} if step["payload"] is None else {"payload": step["payload"], TYPE: TEXT}
        return payload | fields.request(self.properties, step.values)

    def fetch(self, step: StepContext, found: CloudObject, name: str) -> Value:
        if not (content_type := (found.get("content_types") or {}).get("default")):
            return None
        answer = step.cloud.act(
            self.object_kind, found["id"], CloudAction.READ_PAYLOAD, {"type": content_type}
        )
        try:
            return conceal(answer["payload"].decode())
        except UnicodeError:
            return conceal(b64encode(answer["payload"]).decode())


def _needs(name: str, other: str) -> Problem:
    return codes.CONSTRAINT(f"This {{name}} needs {other}.", name=name, at=("properties", name))


def _is_base64(payload: str) -> bool:
    try:
        return bool(b64decode(payload))
    except ValueError:
        return False
