"""The answers to previews: Heat's lists of resources, and beside them each change in full."""

from orchweb.api.responses.links import Urls, link
from orchweb.api.responses.stacks import parameters_as_text
from orchweb.api.responses.validation import warnings_of
from orchweb.engine.plan.compare import ChangeAction
from orchweb.engine.plan.model import Plan
from orchweb.engine.plan.planner import preview
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import Action, ResourceState, StackState
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat import wording
from orchweb.hot.values import Value, settled
from orchweb.stacks.operations import Options

NO_ID = "None"
"""What Heat gives as the id of a stack that is not stored."""
_LISTS = {
    ChangeAction.KEEP: "unchanged",
    ChangeAction.UPDATE: "updated",
    ChangeAction.REPLACE: "replaced",
    ChangeAction.ADD: "added",
    ChangeAction.DELETE: "deleted",
}


def of_create(validation: Validation, options: Options, urls: Urls, username: str) -> dict[str, Value]:
    root = validation.root
    assert validation.node
    description = root.description or wording.NO_DESCRIPTION
    stack = {
        "id": NO_ID,
        "links": [link("self", urls.stack(root.name, NO_ID))],
        "stack_name": root.name,
        "description": description,
        "template_description": description,
        "parameters": parameters_as_text(root, validation.secrets) | {"OS::stack_id": NO_ID},
        "creation_time": root.created_at,
        "stack_owner": username,
        "disable_rollback": options.disable_rollback is not False,
        "timeout_mins": options.timeout_mins,
        "tags": options.tags or [],
        "capabilities": [],
        "notification_topics": [],
        "outputs": [
            {
                "output_key": name,
                "output_value": None,
                "description": output.description or wording.NO_OUTPUT_DESCRIPTION,
            }
            for name, output in root.outputs.items()
        ],
        "resources": _planned(validation, validation.node),
    } | dict.fromkeys(("updated_time", "deletion_time", "parent", "stack_user_project_id"))
    return {"stack": stack} | _keys_beyond_heats(validation, preview(validation, Action.CREATE))


def of_update(validation: Validation, *, nested: bool) -> dict[str, Value]:
    plan = preview(validation)
    states = {state.id: state for state in (*validation.root.walk(), *validation.walk_unopened())}
    lists: dict[str, list[Value]] = {name: [] for name in _LISTS.values()}
    needed_by = _needed_by(validation)
    for change in plan.changes:
        resource = states[change.resource_id]
        if nested or resource.stack.owner is None:
            lists[_LISTS[change.action]].append(_resource(validation, resource, needed_by))
    return {"resource_changes": lists} | _keys_beyond_heats(validation, plan)


def _keys_beyond_heats(validation: Validation, plan: Plan) -> dict[str, Value]:
    shown = plan.to_json()
    keys = {"changes": True, "digest": plan.needs_consent, "failures": plan.failures, "quotas": plan.quotas}
    return {key: shown[key] for key, applies in keys.items() if applies} | warnings_of(validation)


def _needed_by(validation: Validation) -> dict[ResourceState, list[str]]:
    found: dict[ResourceState, list[str]] = {}
    for node in validation.prepared:
        for needed in node.dependencies:
            found.setdefault(needed.state, []).append(node.definition.name)
    return found


def _planned(validation: Validation, root: StackNode) -> list[Value]:
    """A nested stack appears as the list of its own resources."""
    needed_by, secrets = _needed_by(validation), validation.secrets
    masked = secrets.masker(settled)

    def shown_as(node: ResourceNode) -> Value:
        if node.child:
            return [shown_as(inner) for inner in node.child.nodes.values()]
        properties = {secrets.mask(name): masked(value) for name, value in node.state.properties.items()}
        shown = {"properties": properties, "description": node.definition.description}
        return _resource(validation, node.state, needed_by) | shown

    return [shown_as(node) for node in root.nodes.values()]


def _identity(stack: StackState) -> dict[str, str]:
    name, stack_id = stack.name, str(stack.id)
    if stack.action is Action.INIT:
        owner = stack.owner
        name, stack_id = f"{_identity(owner.stack)['stack_name']}-{owner.name}" if owner else name, NO_ID
    return {"tenant": stack.project_id, "stack_name": name, "stack_id": stack_id, "path": ""}


def _resource(
    validation: Validation, resource: ResourceState, needed_by: dict[ResourceState, list[str]]
) -> dict[str, Value]:
    identity, built = _identity(resource.stack), resource.action is not Action.INIT
    shown = {
        "resource_name": resource.name,
        "resource_type": resource.type,
        "resource_identity": identity | {"path": f"/resources/{resource.name}"},
        "stack_identity": identity,
        "stack_name": identity["stack_name"],
        "physical_resource_id": resource.shown_id,
        "resource_action": resource.action.value,
        "resource_status": resource.status.value,
        "resource_status_reason": resource.reason,
        "creation_time": resource.created_at if built else None,
        "updated_time": resource.updated_at if built else None,
        "required_by": needed_by.get(resource, []),
        "description": resource.description,
        "metadata": validation.secrets.mask_value(settled(resource.metadata)),
        "attributes": dict.fromkeys(resource.resource_type.attributes),
    }
    return shown | ({"parent_resource": owner.name} if (owner := resource.stack.owner) else {})
