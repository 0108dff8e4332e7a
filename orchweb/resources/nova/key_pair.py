from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudObject, Kind
from orchweb.hot import codes
from orchweb.hot.constraints import Length
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value, conceal
from orchweb.resources.base import Step, Wait
from orchweb.resources.clouds.fields import Field, absent, choice, flag, refused, text
from orchweb.resources.clouds.objects import ObjectType
from orchweb.resources.clouds.work import Work


class KeyPair(ObjectType):
    """A key that servers let in. With no `public_key`, orchweb generates a 3072-bit RSA pair."""

    name = "OS::Nova::KeyPair"
    kind = Kind.KEY_PAIR
    properties = {
        "name": Field(
            "string", "Its name, which is also its id.", required=True, constraints=[Length(1, 255)]
        ),
        "public_key": text("The key to import."),
        "save_private_key": flag("Keep the generated private key.", default=False, sent_as=None),
        "type": choice("The kind of key. x509 needs a public_key.", "ssh", "x509"),
        "user": refused("string", "Only the cloud's administrator may make a key for another user."),
    }
    attributes = {
        "public_key": "The public key.",
        "private_key": "The private key if it was saved, or empty.",
    }
    kept_data = ("private_key",)

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if values["type"] == "x509" and absent(values["public_key"]):
            message = "orchweb generates only SSH keys, so an x509 key pair needs a public_key."
            yield codes.UNSUPPORTED_FEATURE(message, at=("properties", "type"))

    def build(self, work: Work) -> Step:
        """The key is stored before it is sent, so that a crash loses neither it nor track of it."""
        if "public_key" in work.data:
            return super().build(work)
        if work.cloud.get(self.kind, work["name"]):
            message = "The cloud already has a key pair named {value}."
            name = work.resource.properties["name"]
            raise ProblemError(codes.NAME_TAKEN(message, value=name, at=("properties", "name")))
        public, private = (work["public_key"], "") if work["public_key"] else _generate()
        work.data["public_key"] = public
        if private and work["save_private_key"]:
            work.data["private_key"] = conceal(private)
        return Wait("its key to be stored", 0)

    def request(self, work: Work) -> dict[str, Any]:
        return super().request(work) | {"public_key": work.data["public_key"]}

    def find(self, work: Work) -> CloudObject | None:
        found = work.cloud.get(self.kind, work["name"]) if "public_key" in work.data else None
        return found if found and found["public_key"].strip() == work.data["public_key"].strip() else None

    def describe(self, work: Work, found: CloudObject) -> dict[str, Value]:
        if private := work.data.get("private_key", ""):
            private = work.data["private_key"] = conceal(private)
        return {"public_key": found["public_key"], "private_key": private}


def _generate() -> tuple[str, str]:
    from cryptography.hazmat.primitives import serialization  # slow to import, and validation never needs it
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(public_exponent=65537, key_size=3072)
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    return public.decode(), private.decode()
