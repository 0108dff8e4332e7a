from collections.abc import Iterable

from orchweb.hot import codes
from orchweb.hot.constraints import Length
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property
from orchweb.hot.values import Value, is_known, reveal
from orchweb.resources.heat.software_config import INPUTS, OPTIONS, OUTPUTS, SoftwareConfig
from orchweb.resources.resource import Context, PlanContext, Resource
from orchweb.resources.software import COMPONENT


class SoftwareComponent(SoftwareConfig):
    """A config for each action in the life of a piece of software. It overrides a deployment's `actions`."""

    name = "OS::Heat::SoftwareComponent"
    properties = {
        "configs": Property(
            "list",
            "The configs. No two may share an action.",
            required=True,
            constraints=[Length(min=1)],
            items=Property(
                "map",
                keys={
                    "actions": Property(
                        "list",
                        "When to apply it.",
                        default=["CREATE", "UPDATE"],
                        constraints=[Length(min=1)],
                        items=Property("string"),
                    ),
                    "config": Property("string", "The script or manifest."),
                    "tool": Property("string", "The hook that applies it, such as script.", required=True),
                },
            ),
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
                at = ("properties", "configs", index, "actions")
                yield codes.CONSTRAINT(
                    "An earlier config has the action {value} too.", value=repeated[0], at=at
                )
            taken.update(reveal(known))

    def content(self, resource: Resource, context: Context) -> Value:
        return {"configs": resource.properties["configs"]}

    def group(self, resource: Resource) -> str:
        return COMPONENT
