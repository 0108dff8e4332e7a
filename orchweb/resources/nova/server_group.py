from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudObject
from orchweb.hot import codes
from orchweb.hot.constraints import AllowedValues
from orchweb.hot.problems import Problem
from orchweb.resources import nova
from orchweb.resources.cloud_types.objects import ObjectType
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.fields import Field, integer, text, texts

_POLICIES = ("anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity")


class ServerGroup(ObjectType):
    """Keeps servers together or apart. A server joins through `scheduler_hints`."""

    name = "OS::Nova::ServerGroup"
    object_kind = nova.SERVER_GROUP
    quota = nova.SERVER_GROUPS
    properties = {
        "name": text("How its name starts. A suffix always follows, by which it is found after a crash."),
        "policies": texts("Its one policy.", default=[_POLICIES[0]], constraints=[AllowedValues(_POLICIES)]),
        "rules": Field("map", "Limits for anti-affinity.", keys={"max_server_per_host": integer("")}),
    }

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if isinstance(values["policies"], list) and len(values["policies"]) > 1:
            message = "Nova takes one policy, so only the first counts."
            yield codes.CONSTRAINT(message, at=("properties", "policies")).as_warning()

    def request(self, step: StepContext) -> dict[str, Any]:
        request = super().request(step) | {"name": _name(step)}
        request["policy"] = (request.pop("policies") or _POLICIES)[0]
        return request

    def find(self, step: StepContext) -> CloudObject | None:
        return next(iter(step.cloud.objects(self.object_kind, name=_name(step))), None)


def _name(step: StepContext) -> str:
    generated = step.resource.physical_name
    return f"{step['name'][:240]}-{generated.rpartition('-')[2]}" if step["name"] else generated
