from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.constraints import Length
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.values import Value, is_known
from orchweb.resources import designate
from orchweb.resources.base import Step
from orchweb.resources.cloud_types.exclusive import ExclusiveType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.families import Family
from orchweb.resources.fields import Field, absent, choice, integer, name_of, non_empty, text
from orchweb.resources.resource import Resource

_COMMON = {
    "ttl": integer("For how many seconds an answer may be cached.", 1, 2**31 - 1, updatable=True),
    "description": Field(
        "string", "What it is for.", constraints=[Length(max=designate.LONGEST_DESCRIPTION)], updatable=True
    ),
}
_NO_SECOND_ZONE = codes.CLOUD_ERROR(
    "The zone needs replacing, but two cannot have one name, and deleting it first loses its records.",
    hint="If that is meant, take the zone out of the stack in one update, and put it back in the next.",
)


class _DnsType(ExclusiveType):
    family = Family.DNS
    headlines = ("{name}",)

    def is_busy(self, found: CloudObject) -> bool:
        return found.get("status") == "PENDING"

    def is_going(self, found: CloudObject) -> bool:
        return self.is_busy(found) and found.get("action") == "DELETE"

    def make(self, step: StepContext) -> CloudObject:
        """A description may leave no room for the label. `complete` then writes the whole of it."""
        request = self.request(step) | non_empty(
            {"description": (step["description"] or "")[: designate.LABEL.room]}
        )
        return step.cloud.create(self.object_kind, request, step.resource.token, **self.within(step))

    def complete(self, step: StepContext, found: CloudObject) -> bool:
        if is_cut := bool(step["description"]) and found.get("description") != step["description"]:
            step.cloud.update(
                self.object_kind, step.id, {"description": step["description"]}, **self.within(step)
            )
        return is_cut


class Zone(_DnsType):
    """A DNS zone. Deleting it deletes all its records, even those that were made outside the stack."""

    name = "OS::Designate::Zone"
    object_kind = designate.ZONE
    properties = {
        "name": Field(
            "string", "Its name, with a dot at the end.", required=True, constraints=[Length(max=255)]
        ),
        "type": choice(
            "Whether Designate holds it, or copies it.", "PRIMARY", "SECONDARY", default="PRIMARY"
        ),
        "email": text("Whom its SOA record names. A PRIMARY zone needs this.", updatable=True),
        **_COMMON,
        "primaries": Field(
            "list",
            "The servers to copy it from. A SECONDARY zone needs these.",
            updatable=True,
            sent_as="masters",
        ),
        "masters": Field("list", "An old spelling of primaries.", updatable=True, spells="primaries"),
        "attributes": Field("map", "Hints for the choice of its pool."),
    }
    attributes = {"serial": "Its serial number."}
    changing_attributes = ("serial", "show")
    follows = {"serial": tuple(properties)}
    unique = ("name",)
    holds_data = True
    clues = {"Duplicate Zone": "name", "zone name": "name", "domainname": "name", "'email'": "email"}

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        needed = {"PRIMARY": "email", "SECONDARY": "primaries"}.get(str(values["type"]))
        if needed and absent(values[needed]):
            message = "A {kind} zone needs the property {name}."
            yield codes.MISSING_PROPERTY(message, kind=values["type"], name=needed, at=("properties",))
        if isinstance(name := values["name"], str) and name and not name.endswith("."):
            message = "Designate will refuse a zone whose name does not end with a dot."
            yield codes.CONSTRAINT(message, at=("properties", "name")).as_warning()

    def request(self, step: StepContext) -> dict[str, Any]:
        unused = ("masters",) if step["type"] == "PRIMARY" else ("email", "ttl")
        return {key: value for key, value in super().request(step).items() if value and key not in unused}

    def expected(self, step: StepContext) -> dict[str, Value]:
        unused = ("primaries",) if step["type"] == "PRIMARY" else ("email", "ttl")
        return {name: value for name, value in super().expected(step).items() if value and name not in unused}

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        """Designate leaves the usual port out, and may add attributes."""
        given = {str(server).removesuffix(":53"): server for server in step["primaries"] or ()}
        primaries = [given.get(server, server) for server in found.get("masters") or ()]
        hints = {key: (found.get("attributes") or {}).get(key) for key in step["attributes"] or ()}
        return super().shown(step, found) | {"primaries": primaries, "attributes": hints}

    def foresee_failure(self, resource: Resource) -> Problem | None:
        if resource.previous is None and is_known(resource.properties):
            twins = (old for old in resource.predecessors if old.resource_type is self and old.served)
            if any(old["name"] == resource["name"] and _kind(old) != _kind(resource) for old in twins):
                return _NO_SECOND_ZONE
        return super().foresee_failure(resource)

    def clear_away(self, step: StepContext, theirs: StepContext, found: CloudObject) -> Step:
        if theirs.resource.served:
            raise ProblemError(_NO_SECOND_ZONE)
        return super().clear_away(step, theirs, found)


def _kind(zone: Resource) -> list[Value]:
    return [zone["type"], zone["attributes"]]


class RecordSet(_DnsType):
    """The records of one name and type in a zone."""

    name = "OS::Designate::RecordSet"
    object_kind = designate.RECORD_SET
    properties = {
        "zone": name_of(designate.ZONE, required=True, sent_as=None),
        "name": Field(
            "string",
            "Its name. Without a dot at the end, the zone's name is added. By default, one is made up.",
            constraints=[Length(max=255)],
        ),
        "type": choice(
            "The type of its records.",
            *(
                "A",
                "AAAA",
                "CNAME",
                "MX",
                "SRV",
                "TXT",
                "SPF",
                "NS",
                "PTR",
                "SSHFP",
                "SOA",
                "CAA",
                "CERT",
                "NAPTR",
            ),
            required=True,
        ),
        "records": Field("list", "The data of each record.", required=True, updatable=True),
        **_COMMON,
    }
    unique = ("zone", "name", "type")
    makes_up_names = True
    clues = {"Duplicate RecordSet": "name", "not contained within": "name", "CNAME recordsets": "name"}

    def parent(self, step: StepContext) -> str:
        return str(step["zone"])

    def request(self, step: StepContext) -> dict[str, Any]:
        request = super().request(step)
        if not request["name"].endswith(".") and (zone := step.cloud.get(designate.ZONE, step["zone"])):
            request["name"] += f".{zone['name']}"
        return request

    def shown(self, step: StepContext, found: CloudObject) -> dict[str, Value]:
        shown, name = super().shown(step, found), step["name"] or ""
        is_completed = not name.endswith(".") and found["name"].lower().startswith(f"{name.lower()}.")
        return shown | ({"name": name} if is_completed else {})
