from collections.abc import Iterator, Mapping
from typing import Any

from orchweb.cloud.protocol import CloudAction
from orchweb.hot import codes
from orchweb.hot.problems import Problem
from orchweb.resources import cinder
from orchweb.resources.cloud_types.offerings import PROJECTS, SPECS, Audience, OfferingType, Specs
from orchweb.resources.cloud_types.step import StepContext
from orchweb.resources.families import Family
from orchweb.resources.fields import flag, given, text

_PUBLIC = "os-volume-type-access:is_public"


class VolumeType(OfferingType):
    """A class of storage, which volumes ask for by their `volume_type`."""

    name = "OS::Cinder::VolumeType"
    family = Family.POLICY
    object_kind = cinder.VOLUME_TYPE
    unique = passed_on = ("name",)
    specs = Specs("metadata", CloudAction.SET_TYPE_SPECS, CloudAction.UNSET_TYPE_SPEC)
    audience = Audience(
        "projects", cinder.VOLUME_TYPE_ACCESS, CloudAction.GRANT_TYPE, CloudAction.REVOKE_TYPE, "project"
    )
    properties = {
        "name": text("Its name.", required=True, updatable=True),
        "description": text("What it is for.", updatable=True, reset=""),
        "is_public": flag("Whether every project may use it.", default=True, updatable=True, sent_as=_PUBLIC),
        "metadata": SPECS,
        "projects": PROJECTS,
    }
    clues = {"already exists": "name", "extra_specs": "metadata", "extra spec": "metadata"}

    def check_values(self, values: Mapping[str, Any]) -> Iterator[Problem]:
        if values["is_public"] is True and given(values["projects"]):
            message = "projects needs is_public to be false."
            yield codes.CONSTRAINT(message, at=("properties", "projects"))

    def request(self, step: StepContext) -> dict[str, Any]:
        return super().request(step) | {"name": step["name"]}

    def changes(self, step: StepContext) -> dict[str, Any]:
        return {"is_public" if key == _PUBLIC else key: value for key, value in super().changes(step).items()}
