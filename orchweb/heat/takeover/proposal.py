"""Makes of a reading what an adoption needs: the blueprint that Heat has, and the export that it refuses."""

import json
import re
from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import diagnose, unlocated, without_secrets
from orchweb.engine.state import PSEUDO_PARAMETERS, Action, ResourceState, StackState, Status
from orchweb.heat.inspection.reading import Json, Reading, entries, text
from orchweb.heat.inspection.result import deployed_sources
from orchweb.heat.inspection.sources.checkout import Checkout
from orchweb.heat.inspection.sources.deployed import SETTINGS, Deployed, free_name
from orchweb.heat.inspection.state import HeatStack
from orchweb.heat.inspection.tree import RebuiltTree
from orchweb.heat.plan.before import rebuild, record_of, removed_names
from orchweb.heat.plan.existing import own_settings
from orchweb.heat.takeover.holding import MEND_IT, Holder, held, loose_ends, polls_swift
from orchweb.heat.takeover.remarks import RENEWED, not_kept
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.diagnostics.spelling import listed
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem
from orchweb.hot.values import MASK, Value, section_of
from orchweb.resources.base import NestingType
from orchweb.resources.heat.random_string import RandomString
from orchweb.resources.heat.software_deployment import OUTPUT_VALUES
from orchweb.resources.heat.test_resource import TestResource
from orchweb.resources.heat.wait_handles import Handle
from orchweb.resources.nesting.groups import GroupType
from orchweb.resources.nova.key_pair import KeyPair
from orchweb.resources.software import own_agent_settings

_DATA = {
    RandomString: ("value", "value"),
    TestResource: ("value", "output"),
    KeyPair: ("private_key", "private_key"),
}
"""For a type: the key in an export's `resource_data`, and the attribute that shows the same."""


class Proposal(Struct, frozen=True):
    holder: Holder
    blueprint: Blueprint
    exported: dict[str, Value]
    resources: list[ResourceState]
    """At every depth, as Heat has them."""
    diagnostics: list[Diagnostic]
    """With an error among them, the stack cannot be taken over."""


def keeps_id(state: ResourceState) -> bool:
    return not isinstance(state.resource_type, (*RENEWED, NestingType))


def propose(
    reading: Reading, own: Blueprint | None, parameters: Mapping[str, Value], limits: Limits
) -> Proposal:
    """`own` are the user's files, and `parameters` the values of what Heat masks."""
    filled = _with_secrets(_with_provided(reading), own, parameters, limits)
    deployed = Deployed(filled, limits)
    checkout = Checkout(own, deployed, limits) if own else None
    blueprint, spell = deployed_sources(filled, deployed, checkout)
    rebuilt = rebuild(filled, limits, sources=(blueprint, spell))
    found = [unlocated(problem) for problem in _refusals(reading, deployed, parameters)]
    found = found or list(loose_ends(rebuilt.node))
    found += (diagnose(problem, rebuilt.root) for problem in (checkout.problems if checkout else ()))
    resources = [state for state in rebuilt.root.walk() if not state.untried]
    for state in resources:
        found += (diagnose(problem, state.stack, state) for problem in not_kept(state))
        if isinstance(state.resource_type, RandomString) and state.served and not _data(state, rebuilt):
            found.append(
                held(
                    state,
                    "Heat does not give the value of {name}.",
                    "Try again, with a member's credentials.",
                )
            )
    if reading.provided:
        message = "The templates for {names} are those of Heat's operator. The stack gets copies of them."
        hint = "Map those types in your own environment before you deploy."
        found.append(unlocated(codes.NOT_KEPT(message, names=listed(sorted(reading.provided)), hint=hint)))
    secrets = rebuilt.tree.secrets
    secrets.add(
        [
            deployed.environment[section][name]
            for section, names in Deployed(reading, limits).masked.items()
            for name in names
        ]
    )
    masked = [without_secrets(diagnostic, secrets) for diagnostic in found]
    return Proposal(Holder.of(reading), blueprint, _stack(rebuilt.root, rebuilt), resources, masked)


def _with_provided(reading: Reading) -> Reading:
    """This server's operator has other global environments, so Heat's templates become the stack's own."""
    files, registry = dict(reading.files), dict(entries(reading.environment.get("resource_registry")))
    for type_name, template in reading.provided.items():
        registry[type_name] = free_name(re.sub(r"[^\w-]+", "-", type_name) + ".yaml", files)
        files[registry[type_name]] = json.dumps(template)
    return replace(
        reading, files=files, environment=reading.environment | {"resource_registry": registry}, provided={}
    )


def _with_secrets(
    reading: Reading, own: Blueprint | None, parameters: Mapping[str, Value], limits: Limits
) -> Reading:
    environment = dict(reading.environment)
    written = own_settings(own, own.bundle(limits)) if own else None
    for section in SETTINGS:
        settings = {} if not written else written.parameters if section == "parameters" else written.defaults
        known = {
            name: setting.value for name, setting in settings.items() if setting.value is not None
        } | dict(parameters)
        environment[section] = {
            name: known.get(name, MASK) if value == MASK else value
            for name, value in entries(environment.get(section)).items()
        }
    return replace(reading, environment=environment)


def _refusals(reading: Reading, filled: Deployed, parameters: Mapping[str, Value]) -> Iterator[Problem]:
    root, shown = reading.root, entries(reading.stack.get("parameters"))
    if reading.gaps or not (reading.id and reading.environment):
        yield codes.HELD_IN_HEAT("The stack has not been read in full. {gaps}", gaps=" ".join(reading.gaps))
    elif reading.stack.get("parent"):
        yield codes.HELD_IN_HEAT(
            "The stack {name} is nested in another.", name=root.name, hint="Name its root."
        )
    elif (
        root.status is not Status.COMPLETE
        or root.action in (Action.DELETE, Action.SUSPEND)
        or reading.is_emptied
    ):
        yield codes.HELD_IN_HEAT(
            "The stack {name} is {status} in Heat.",
            name=root.name,
            status=f"{root.action}_{root.status}",
            hint=MEND_IT,
        )
    for name in sorted({name for names in filled.masked.values() for name in names}):
        message = "Heat masks the hidden parameter {name}, so its value must be given."
        hint = "Give the value that the stack was deployed with: nothing can check it."
        yield codes.MISSING_PARAMETER(message, name=name, hint=hint)
    for name, value in parameters.items():
        deployed = [entries(reading.environment.get(section)).get(name) for section in SETTINGS]
        if MASK not in (*deployed, shown.get(name)) and value not in (*deployed, shown.get(name)):
            message = (
                "The stack was not deployed with this value for {name}, and a take-over changes nothing."
            )
            yield codes.HELD_IN_HEAT(
                message, name=name, hint="Leave it out, and deploy the change afterwards."
            )


def _stack(stack: StackState, rebuilt: RebuiltTree) -> Json:
    assert isinstance(stack, HeatStack)
    return {
        PSEUDO_PARAMETERS: {"OS::stack_id": stack.heat_id, "OS::stack_name": stack.name},
        "resources": {
            name: _resource(state, rebuilt) for name, state in stack.members.items() if not state.untried
        },
    }


def _resource(state: ResourceState, rebuilt: RebuiltTree) -> Json:
    """Where Heat has no id for what exists only in the stack, `get_resource` gives the name."""
    resource_type, record = state.resource_type, record_of(state)
    is_named = not (resource_type.may_lack_id or resource_type.calls_cloud)
    exported = {
        "resource_id": state.physical_id or (state.name if is_named else None),
        "resource_data": _data(state, rebuilt),
    }
    if record and isinstance(resource_type, Handle):
        exported["metadata"] = entries(record.body.get("metadata"))
    return exported | (_stack(state.nested, rebuilt) if state.nested else {})


def _data(state: ResourceState, rebuilt: RebuiltTree) -> Json:
    record = record_of(state)
    body = record.body if record else {}
    if isinstance(state.resource_type, GroupType):
        return {"members": list(state.resource_type.members(state)), "removed": removed_names(state)}
    if deployment := rebuilt.deployments.get(state.physical_id):
        return {OUTPUT_VALUES: entries(deployment.get("output_values"))}
    if polls_swift(state):
        return {
            "metadata_put_url": text(
                section_of(own_agent_settings(body.get("metadata")), "request").get("metadata_url")
            )
        }
    key, attribute = _DATA.get(type(state.resource_type), ("", ""))
    value = entries(body.get("attributes")).get(attribute)
    return {key: value} if isinstance(value, str) and value else {}
