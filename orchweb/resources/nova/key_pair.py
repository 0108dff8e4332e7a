from collections.abc import Iterator, Mapping
from typing import Any, Literal

from orchweb.cloud import compute_rules
from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.constraints import Length
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value, conceal
from orchweb.resources import nova
from orchweb.resources.base import Step, Wait
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.cloud_types.versions import Feature
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, absent, choice, flag, refused, sure_refusals, text
from orchweb.resources.resource import RESTORED, Resource


class KeyPair(ExclusiveType):
    """A key that servers let in. With no `public_key`, orchweb generates a 3072-bit RSA pair."""

    name = "OS::Nova::KeyPair"
    family = Family.KEY
    headlines = ("{name}",)
    object_kind = nova.KEY_PAIR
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
    unique = ("name",)
    holds_data = True
    restores = ("public_key", "private_key")

    def restoration(self, old: Resource, saved: Mapping[str, Value]) -> Literal["keep", "replace"]:
        return "keep" if old.data.get("public_key") == saved.get("public_key") else "replace"

    def is_own(self, step: StepContext, found: CloudObject) -> bool:
        """A key pair's id is its name, which its successor has too."""
        present: str = found["public_key"]
        return present.strip() == str(step.data.get("public_key", present)).strip()

    def inherit(self, step: StepContext, rival: Resource) -> None:
        step.data |= {key: rival.data[key] for key in self.restores if key in rival.data}
        super().inherit(step, rival)

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        yield from sure_refusals(compute_rules.in_key_name(values["name"]), "name")
        if values["type"] == "x509" and absent(values["public_key"]):
            message = "orchweb generates only SSH keys, so an x509 key pair needs a public_key."
            yield codes.UNSUPPORTED_FEATURE(message, at=("properties", "type"))

    def features(self, resource: Resource) -> Iterator[Feature]:
        if isinstance(name := resource["name"], str) and set(name) & set(".@") and not resource.physical_id:
            yield Feature("A name with . or @", nova.SERVICE, "2.92", ("properties", "name"))
        if resource["type"] in ("ssh", "x509"):
            yield Feature("The property type", nova.SERVICE, "2.2", ("properties", "type"))

    def begin(self, step: StepContext) -> Step:
        """The key is stored before it is sent, so that a crash loses neither it nor track of it."""
        if "public_key" in step.data:
            return super().begin(step)
        if (other := step.cloud.get(self.object_kind, step["name"])) and other["public_key"]:  # Else assumed.
            message = "The cloud already has a key pair named {value}."
            name = step.resource.properties["name"]
            raise ProblemError(codes.NAME_TAKEN(message, value=name, at=("properties", "name")))
        if saved := step.data.pop(RESTORED, None):
            public, private = saved["public_key"], saved.get("private_key", "")
        else:
            public, private = (step["public_key"], "") if step["public_key"] else _generate()
        step.data["public_key"] = public
        if private and step["save_private_key"]:
            step.data["private_key"] = conceal(private)
        return Wait("its key to be stored", 0)

    def request(self, step: StepContext) -> dict[str, Any]:
        return super().request(step) | {"public_key": step.data["public_key"]}

    def expected(self, step: StepContext) -> dict[str, Value]:
        generated = {"public_key": step.data["public_key"]} if "public_key" in step.data else {}
        return generated | super().expected(step)

    def find(self, step: StepContext) -> CloudObject | None:
        found = step.cloud.get(self.object_kind, step["name"]) if "public_key" in step.data else None
        return found if found and self.is_own(step, found) else None

    def describe(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        step.data.setdefault("public_key", found["public_key"])
        if private := step.data.get("private_key", ""):
            private = step.data["private_key"] = conceal(private)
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
