"""Writes the update that gives the resources of one stack in Heat the policy Retain, and does nothing else.

Heat takes a new policy for an update of the resource, and goes through every nested stack on the way. So this
also takes out what any update would set off, and has Heat refuse whatever harm is left.
"""

import glob
import json
from collections.abc import Iterator

from msgspec.structs import replace

from orchweb.engine.state import ResourceState, StackState
from orchweb.engine.tree import StackNode
from orchweb.heat.inspection.reading import Json, Reading, entries
from orchweb.heat.inspection.sources.deployed import Deployed
from orchweb.heat.takeover.holding import held
from orchweb.heat.takeover.remarks import RENEWED, is_off_size
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.environment.reader import RULES
from orchweb.hot.limits import Limits
from orchweb.hot.values import Value, reveal
from orchweb.resources.heat.autoscaling_group import AutoScalingGroup
from orchweb.resources.heat.software_deployment import SoftwareDeployment
from orchweb.resources.heat.wait_condition import WaitCondition
from orchweb.resources.neutron.port import Port
from orchweb.resources.nova.server import Server
from orchweb.resources.software import COMPONENT

RETAIN = "Retain"
_RESTLESS = {AutoScalingGroup.name: "desired_capacity", Port.name: "replacement_policy"}
"""With these properties, an update that changes nothing resizes a group, and replaces a port."""
_NO_REBUILD = {
    "image_update_policy": "REPLACE",
    "flavor_update_policy": "REPLACE",
    "user_data_update_policy": "IGNORE",
}
"""Since a replacement is forbidden, the first two turn a rebuild or a resize into a refusal."""
_HARMED_IN_PLACE = (Server, SoftwareDeployment)


def needs_retaining(state: ResourceState) -> bool:
    """Heat may delete its own records, and each nested stack once all that is in it is retained."""
    is_heats = isinstance(state.resource_type, (*RENEWED, WaitCondition))
    return not (state.untried or state.nested or state.external or is_heats)


def exposed(stack: StackState, template: Json) -> list[ResourceState]:
    """The stack's own resources that it would delete with this template."""
    definitions = entries(template.get("resources"))
    return [
        state
        for name, state in stack.members.items()
        if needs_retaining(state)
        and entries(definitions.get(name)).get("deletion_policy") not in (RETAIN, RETAIN.lower())
    ]


def calmed(reading: Reading, limits: Limits) -> Reading:
    """The stack as it is with the files that a release sends."""
    deployed = Deployed(reading, limits)
    templates = {key: deployed.template_at(key) for key in deployed.files}
    changed = {
        key: json.dumps(calm) for key, template in templates.items() if (calm := _calm(template)) != template
    }
    return replace(reading, template=_calm(reading.template), files=reading.files | changed)


def _calm(template: Json) -> Json:
    def calm(definition: Value) -> Value:
        properties = entries(entries(definition).get("properties"))
        if (name := _RESTLESS.get(str(entries(definition).get("type")))) not in properties:
            return definition
        return definition | {"properties": {key: value for key, value in properties.items() if key != name}}

    resources = entries(template.get("resources"))
    return (
        template | {"resources": {name: calm(definition) for name, definition in resources.items()}}
        if resources
        else template
    )


def hazards(root: StackNode) -> Iterator[Diagnostic]:
    """What an update would still harm in a tree that has been `calmed`."""
    for node in root.walk():
        state, written = node.state, node.definition.properties
        if state.untried or state.external:
            continue
        if state.resource_type.is_always_replaced(state.properties):
            yield held(
                state,
                "Heat replaces {name} in any update.",
                "Change that in Heat, and take the stack over anew.",
            )
        if is_off_size(state):
            yield held(
                state,
                "Heat may resize the group {name} in any update.",
                "Take its desired_capacity out in Heat.",
            )
        if isinstance(state.resource_type, _HARMED_IN_PLACE) and not isinstance(written or {}, dict):
            yield held(
                state,
                "One function gives all the properties of {name}.",
                "Write them out one by one in Heat.",
            )


def has_scoped_wildcards(environment: Json) -> bool:
    """For a nested stack, Heat drops what a pattern maps once a name has an entry for that resource."""

    def maps_a_type(scope: Value) -> bool:
        return any(
            maps_a_type(inner) if isinstance(inner, dict) else key not in RULES
            for key, inner in scope.items()
        )

    def search(scopes: Json) -> bool:
        inner = {name: scope for name, scope in scopes.items() if isinstance(scope, dict)}
        return any(
            search(scope)
            or (
                glob.escape(name) != name
                and maps_a_type({key: deeper for key, deeper in scope.items() if isinstance(deeper, dict)})
            )
            for name, scope in inner.items()
        )

    return search(_scopes(environment))


def has_hooks(environment: Json) -> bool:
    """A hook would hold the delete for ever, so even a root with nothing to retain needs an update."""

    def search(scope: Json) -> bool:
        return any(
            search(inner) if isinstance(inner, dict) else key == "hooks" and bool(inner)
            for key, inner in scope.items()
        )

    return search(_scopes(environment))


def update_of(stack: StackNode, template: Json, environment: Json, files: Json) -> Json:
    """The body of the PATCH, which leaves the parameters as they are, the hidden ones too."""
    definitions = dict(entries(_calm(template).get("resources")))
    for name, state in stack.state.members.items():
        if needs_retaining(state):
            definitions[name] = _retained(definitions[name], state, stack)
    scopes = _merged(_without_rules(_scopes(environment)), _restrictions(stack.state, is_updated=True))
    return {
        "template": template | {"resources": definitions},
        "files": files,
        "environment": {"resource_registry": {"resources": scopes}},
        "disable_rollback": True,
    }


def _retained(definition: Json, state: ResourceState, stack: StackNode) -> Json:
    properties = entries(definition.get("properties"))
    if isinstance(state.resource_type, Server):
        definition = definition | {"properties": properties | _NO_REBUILD}
    elif isinstance(state.resource_type, SoftwareDeployment):  # Heat would run its script again.
        config = stack.tree.find(state.properties.get("config"))
        group = reveal(config.properties.get("group", "")) if config else None
        has_own_actions = (
            not isinstance(group, str) or group == COMPONENT or (config and "configs" in config.properties)
        )
        kept = {key: value for key, value in properties.items() if key != "config" or not has_own_actions}
        definition = definition | {"properties": kept | {"actions": []}}
    return definition | {"deletion_policy": RETAIN}


def _scopes(environment: Json) -> Json:
    return entries(entries(environment.get("resource_registry")).get("resources"))


def _without_rules(scopes: Json) -> Json:
    """A hook would hold the update or the delete for ever, and a restriction might forbid the update."""
    return {
        key: _without_rules(inner) if isinstance(inner, dict) else []
        for key, inner in scopes.items()
        if isinstance(inner, dict) or key in RULES
    }


def _restrictions(stack: StackState, *, is_updated: bool) -> Json:
    def of(state: ResourceState) -> Json:
        if state.nested:
            return _restrictions(state.nested, is_updated=False)
        is_frozen = not is_updated and isinstance(state.resource_type, _HARMED_IN_PLACE)
        return {"restricted_actions": ["replace", "update"] if is_frozen else ["replace"]}

    return {glob.escape(name): of(state) for name, state in stack.members.items()}


def _merged(lower: Value, upper: Value) -> Value:
    if not (isinstance(lower, dict) and isinstance(upper, dict)):
        return upper
    return lower | {key: _merged(lower.get(key), value) for key, value in upper.items()}
