from collections.abc import Iterable, Sequence
from typing import ClassVar

from orchweb.hot.diagnostics.source import Path
from orchweb.hot.evaluation.selector import Selector
from orchweb.hot.problems import Problem
from orchweb.hot.schema import Property, Schema
from orchweb.hot.secrets.aliases import Aliases
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.hot.values import Unknown, Value, opened
from orchweb.resources.heat.software_deployment import SoftwareDeployment
from orchweb.resources.heat.structured_deployment import StructuredDeployment
from orchweb.resources.nesting import groups
from orchweb.resources.nesting.hidden_names import by_original_name, member_names
from orchweb.resources.resource import PlanContext, Resource
from orchweb.resources.software import SCRIPT_OUTPUTS

_PLURALS = {f"{name}s": name for name in SCRIPT_OUTPUTS}


def _for_many_servers(schema: Schema) -> Schema:
    servers = Property("map", "The id of each server, by a name for it.", required=True, updatable=True)
    return {"servers": servers} | {name: field for name, field in schema.items() if name != "server"}


class SoftwareDeploymentGroup(groups.GroupType):
    """One SoftwareDeployment for each of a number of servers."""

    name = "OS::Heat::SoftwareDeploymentGroup"
    speaks_for_guest = True
    former_names = ("OS::Heat::SoftwareDeployments",)
    member_type: ClassVar[str] = SoftwareDeployment.name
    properties = _for_many_servers(SoftwareDeployment.properties)
    update_policy = {
        "batch_create": groups.BATCH_CREATE,
        "rolling_update": Property("map", "Applies any change in batches.", keys=groups.BATCH),
    }
    attributes = {
        "deploy_stdouts": "What each script printed, by name. Each output of the config is such a map too.",
        "deploy_stderrs": "What each script printed to standard error, by name.",
        "deploy_status_codes": "Each script's exit status, by name.",
    }

    def plan(self, resource: Resource, context: PlanContext) -> Iterable[Problem]:
        redefined = any(groups.has_changed(resource, name) for name in resource.properties)
        groups.begin_rollout(resource, redefined=redefined)
        servers = resource["servers"]
        problems = groups.check_names(servers) if isinstance(servers, dict) else []
        is_named = isinstance(servers, dict) and not problems
        resource.data["members"] = (
            member_names(resource, resource.properties["servers"]) if is_named else None
        )
        return [problem.inside("properties", "servers") for problem in problems]

    def define(
        self, resource: Resource, context: PlanContext, names: Sequence[str]
    ) -> list[ResourceDefinition]:
        shared = dict(resource.properties)
        servers = Aliases.kept_in(resource.data).in_keys(opened(shared.pop("servers")))
        servers, unknown = servers if isinstance(servers, dict) else {}, Unknown("the id of a server")
        return [
            ResourceDefinition(
                name, self.member_type, context.source, shared | {"server": servers.get(name, unknown)}
            )
            for name in names
        ]

    def member_property(self, member: str, path: Path) -> Path:
        return ("servers", member) if path[0] == "server" else path

    def attribute(self, resource: Resource, name: str, selector: Selector) -> Value:
        own = _PLURALS.get(name, name)
        answers = groups.by_member(resource, lambda member: member.attribute(own, Selector()))
        return selector.select(by_original_name(resource, answers))


class StructuredDeploymentGroup(SoftwareDeploymentGroup):
    """One StructuredDeployment for each of a number of servers."""

    name = "OS::Heat::StructuredDeploymentGroup"
    former_names = ("OS::Heat::StructuredDeployments",)
    member_type = StructuredDeployment.name
    properties = _for_many_servers(StructuredDeployment.properties)
