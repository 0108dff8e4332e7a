"""Barbican's secrets. The ledger encrypts them, as it does every object."""

from base64 import b64decode

from orchweb.cloud.local import kinds
from orchweb.cloud.local.services.manager import Manager
from orchweb.cloud.protocol import CloudError, CloudObject, Fields


class StoredSecrets(Manager):
    kind = kinds.SECRET
    defaults = {"status": "ACTIVE"}

    def build(self, body: CloudObject) -> None:
        if not body.get("payload", "none").strip():
            raise CloudError("A payload cannot be empty.")
        if not 0 < body.get("bit_length", 1) < 2**15:
            raise CloudError("The bit_length must be from 1 to 32767.")
        body["name"] = body["name"] or body["id"]
        body["id"] = body["secret_ref"] = f"https://key-manager.invalid/v1/secrets/{body['id']}"

    def make_up(self, body: CloudObject) -> None:
        body |= {"payload": "assumed-payload", "payload_content_type": "text/plain"}

    def read_payload(self, body: CloudObject, fields: Fields) -> CloudObject:
        payload = body["payload"].strip()
        return {"payload": b64decode(payload) if "payload_content_encoding" in body else payload.encode()}

    def show(self, body: CloudObject) -> CloudObject:
        types = {"content_types": {"default": body["payload_content_type"]}} if "payload" in body else {}
        return {key: value for key, value in body.items() if not key.startswith("payload")} | types
