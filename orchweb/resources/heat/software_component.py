from collections.abc import Iterable

from orchweb.hot import codes
from orchweb.hot.constraints import Length
from orchweb.hot.diagnostics.source import Path
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources import fields
from orchweb.resources.heat.software_config import INPUTS, OPTIONS, OUTPUTS, SoftwareConfig
from orchweb.resources.resource import Context, PlanContext, Resource
from orchweb.resources.software import COMPONENT


class SoftwareComponent(SoftwareConfig):
    """A config for each action in the life of a piece of software. It overrides a deployment's `actions`."""

    name = "OS::Heat::SoftwareComponent"
    properties = {
        "configs": fields.records(
            "The configs. No two may share an action.",
            {
                "actions": fields.texts(
                    "When to apply it.", default=["CREATE", "UPDATE"], constraints=[Length(min=1)]
                ),
                "config": fields.text("The script or manifest."),
                "tool": fields.text("The hook that applies it, such as script.", required=True),
            },
            required=True,
            constraints=[Length(min=1)],
        ),
        "inputs": INPUTS,
        "outputs": OUTPUTS,
        "options": OPTIONS,
    }
    attributes = {"config": "Always null, as in Heat."}
    attribute_sources = {}

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        configs = resource.properties["configs"]
        taken: set[str] = set()
        for index, config in enumerate(configs if isinstance(configs, list) else ()):
            actions = config["actions"] if isinstance(config, dict) else None
            known = [action for action in actions if is_known(action)] if isinstance(actions, list) else []
            if repeated := [action for action in known if reveal(action) in taken]:
                message = "An earlier config has the action {value} too."
                at = ("properties", "configs", index, "actions")
                yield codes.CONSTRAINT(message, value=repeated[0], at=at)
            taken.update(reveal(known))

    def script_path(self, resource: Resource, action: str) -> Path:
        configs = resource["configs"] if is_known(resource["configs"]) else ()
        found = (index for index, config in enumerate(configs or ()) if action in config["actions"])
        return next((("configs", index, "config") for index in found), ())

    def content(self, resource: Resource, context: Context) -> Value:
        return {"configs": resource.properties["configs"]}

    def group(self, resource: Resource) -> str:
        return COMPONENT
