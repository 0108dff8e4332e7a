import string
from collections.abc import Iterable, Mapping
from random import SystemRandom
from typing import Literal

from orchweb.hot import codes
from orchweb.hot.constraints import Length
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.values import Secret, Unknown, Value, is_known, reveal
from orchweb.resources import fields
from orchweb.resources.base import ResourceType, Step
from orchweb.resources.families import Family
from orchweb.resources.resource import RESTORED, Context, PlanContext, Resource

CLASSES = {
    "lettersdigits": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "lowercase": string.ascii_lowercase,
    "uppercase": string.ascii_uppercase,
    "digits": string.digits,
    "hexdigits": "0123456789ABCDEF",
    "octdigits": string.octdigits,
}
_MINIMUM = fields.integer("", 1, 512, default=1)


class RandomString(ResourceType):
    """A generated secret, such as a password."""

    name = "OS::Heat::RandomString"
    family = Family.KEY
    properties = {
        "length": fields.integer("How many characters.", 1, 512, default=32),
        "character_classes": fields.records(
            "Classes of characters to draw from, each with a minimum. By default, letters and digits.",
            {"class": fields.choice("", *CLASSES, default="lettersdigits"), "min": _MINIMUM},
        ),
        "character_sequences": fields.records(
            "Further characters to draw from, each with a minimum.",
            {"sequence": Property("string", required=True, constraints=[Length(min=1)]), "min": _MINIMUM},
        ),
        "sequence": fields.choice("An old way to name one class of characters.", *CLASSES),
        "salt": fields.text("Change this to get a new string."),
    }
    attributes = {"value": "The string. `get_resource` gives it too."}
    holds_data = True
    restores = ("value",)

    def restoration(self, old: Resource, saved: Mapping[str, Value]) -> Literal["keep", "replace"]:
        """The data that is restored beside it was made with the password of that time."""
        return "keep" if old.data.get("value") == saved.get("value") else "replace"

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        if not is_known(resource.properties):
            return
        if (least := sum(least for _, least in _pools(resource))) > (length := resource["length"]):
            message = "The length, {length}, is less than the {least} characters that the minimums add up to."
            yield codes.CONSTRAINT(message, length=length, least=least, at=("properties", "length"))

    def comparable(self, properties: Mapping[str, Value], old: Resource) -> Mapping[str, Value]:
        return {**properties, "character_classes": _classes(properties), "sequence": None}

    def create(self, resource: Resource, context: Context) -> Step:
        random, pools = SystemRandom(), _pools(resource)
        chosen = [character for pool, least in pools for character in random.choices(pool, k=least)]
        everything = sorted({character for pool, _ in pools for character in pool})
        chosen += random.choices(everything, k=resource["length"] - len(chosen))
        random.shuffle(chosen)
        resource.data["value"] = resource.data.pop(RESTORED, {}).get("value", "".join(chosen))
        resource.physical_id = resource.physical_name
        return self.adopt(resource, context)

    def adopt(self, resource: Resource, context: Context) -> Step:
        resource.attributes = {"value": Secret(resource.data.get("value", ""))}
        return None

    def reference(self, resource: Resource) -> Value:
        return resource.attributes.get("value")


def _classes(properties: Mapping[str, Value]) -> Value:
    """The property `character_classes`, with its default and with the class that `sequence` names."""
    classes, sequence = reveal([properties.get("character_classes"), properties.get("sequence")])
    if isinstance(classes, Unknown) or (classes is not None and not sequence):
        return classes
    return [*(classes or ()), {"class": sequence or "lettersdigits", "min": 1}]


def _pools(resource: Resource) -> list[tuple[str, int]]:
    """Each set of characters, and how many must come from it."""
    pools = [(CLASSES[item["class"]], item["min"]) for item in _classes(resource.properties)]
    pools += ((item["sequence"], item["min"]) for item in resource["character_sequences"] or ())
    return pools or [(CLASSES["lettersdigits"], 0)]
