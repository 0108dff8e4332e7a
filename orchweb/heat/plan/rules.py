"""What Heat does to a resource in an update. Where it does not tell enough, the worst is taken."""

import re
from collections.abc import Collection, Mapping
from enum import IntEnum

from orchweb.engine.plan.compare import Change, ChangeAction, DesiredResource
from orchweb.engine.state import Action, ResourceState, StackState, Status
from orchweb.hot.values import NOT_YET, Unknown, Value, is_known, leaves, reveal, section_of
from orchweb.resources.base import NestingType, ResourceType
from orchweb.resources.catalogue import UNCHECKED
from orchweb.resources.heat.software_deployment import SoftwareDeployment
from orchweb.resources.resource import Resource
from orchweb.resources.stand_ins.facts import Facts, facts_of

UNREACHED = "the last update may have missed it"
_ASKS_THE_CLOUD = (
    "OS::Neutron::",
    "OS::Octavia::",
    "OS::Nova::Server",
    "OS::Cinder::Volume",
    "OS::Mistral::Workflow",
)
"""Heat may keep a failed resource whose type begins so, if the cloud says that it is sound."""
_REPLACED_ALL_THE_SAME = {
    "AWS::EC2::EIPAssociation": ("AllocationId", "EIP"),
    "AWS::AutoScaling::LaunchConfiguration": ("metadata",),
    "OS::Mistral::ExternalResource": ("input",),
}
"""The schema calls these updatable, and the type's code replaces the resource for some of their changes."""
_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|\d+")


class Likelihood(IntEnum):
    NO = 0
    PERHAPS = 1
    SURELY = 2


def differs(new: Value, old: Value) -> Likelihood:
    """Both are without secret marks."""
    if isinstance(new, Unknown) or isinstance(old, Unknown):
        identities = {getattr(side, "identity", "") for side in (new, old)}
        return Likelihood.NO if len(identities) == 1 and all(identities) else Likelihood.PERHAPS
    if isinstance(new, dict) and isinstance(old, dict) and new.keys() == old.keys():
        return max((differs(new[key], old[key]) for key in new), default=Likelihood.NO)
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return max(map(differs, new, old), default=Likelihood.NO)
    return Likelihood.NO if new == old else Likelihood.SURELY


def property_facts(resource_type: ResourceType) -> Mapping[str, Facts]:
    return section_of(facts_of(resource_type.name), "properties")


def _outline(state: ResourceState) -> list[Value]:
    """What Heat compares of a definition, beside its values."""
    if (source := state.source) is None:
        return []
    written = source.document.data
    for step in source.path:
        written = section_of(written, str(step))
    return [written.get("depends_on"), written.get("condition"), set(section_of(written, "properties"))]


class HeatRules:
    """Serves as the `rules` of a `Course`. `root` is what Heat holds, before a validation has used it up."""

    def __init__(self, root: StackState, unreached: Collection[ResourceState]) -> None:
        self._unreached = unreached
        self._outlines = {state: _outline(state) for state in root.walk()}
        self._by_id: dict[str, Resource] = {
            state.physical_id: state for state in root.walk() if state.physical_id
        }

    def __call__(self, desired: DesiredResource, existing: ResourceState) -> Change:
        change = self._decide(desired, existing)
        if change.action is ChangeAction.UPDATE:  # Heat reads the attributes again, and not until then.
            resource_type = desired.resource_type
            outdated = [*resource_type.changing_attributes, *resource_type.fetched_attributes]
            outdated += existing.attributes if resource_type.speaks_for_guest else ()
            existing.attributes = existing.attributes | dict.fromkeys(outdated, NOT_YET)
        return change

    def _decide(self, desired: DesiredResource, existing: ResourceState) -> Change:
        resource_type = desired.resource_type
        if existing.untried:
            return Change(ChangeAction.ADD, existing)
        if resource_type.name != existing.resource_type.name:
            return Change(ChangeAction.REPLACE, existing, because="type")
        if resource_type.ignores_properties or existing.external:
            return Change(ChangeAction.KEEP, existing)
        differences = _differences(desired, existing)
        changed = list(differences)
        causes = [
            _ruin(existing),
            ("always", Likelihood(2 * resource_type.is_always_replaced(desired.properties))),
        ]
        causes += (
            (name, min(differences[name], self._replaces(name, desired, existing))) for name in changed
        )
        rest = differs(
            reveal([desired.metadata, desired.update_policy]),
            reveal([existing.metadata, existing.update_policy]),
        )
        if rest and "metadata" in _REPLACED_ALL_THE_SAME.get(resource_type.name, ()):
            causes.append(("metadata", Likelihood.PERHAPS))
        nests = isinstance(resource_type, NestingType)
        if existing in self._unreached and not nests:
            causes.append((UNREACHED, Likelihood.PERHAPS))
        because, likelihood = max(causes, key=lambda cause: cause[1])
        if likelihood:
            return Change(ChangeAction.REPLACE, existing, changed, because, likelihood is Likelihood.SURELY)
        is_reworded = desired.deletion_policy != existing.deletion_policy or (
            _outline(existing) != self._outlines.get(existing) and not existing.stack.is_group
        )
        if likelihood := max(rest, Likelihood(is_reworded or nests), *differences.values()):
            return Change(ChangeAction.UPDATE, existing, changed, certain=likelihood is Likelihood.SURELY)
        return Change(ChangeAction.KEEP, existing)

    def _replaces(self, name: str, desired: DesiredResource, existing: ResourceState) -> Likelihood:
        """Whether Heat replaces the resource if this property changes."""
        resource_type = desired.resource_type
        if resource_type is UNCHECKED or name in _REPLACED_ALL_THE_SAME.get(resource_type.name, ()):
            return Likelihood.PERHAPS
        facts = property_facts(resource_type).get(name, {"updatable": True})
        if facts.get("immutable") or facts.get("dropped"):
            return Likelihood.NO
        if not facts.get("updatable"):
            return Likelihood.SURELY
        if isinstance(resource_type, SoftwareDeployment):
            return self._watched_input_differs(desired.properties, existing.properties)
        if not is_known(desired.properties.get(f"{name}_update_policy")):
            return Likelihood.PERHAPS
        return Likelihood(2 * resource_type.forces_replacement(name, desired.properties, existing))

    def _watched_input_differs(self, new: Mapping[str, Value], old: Mapping[str, Value]) -> Likelihood:
        """The new config says which inputs are `replace_on_change`. A config that is not in sight may."""
        if not new.get("config"):
            return Likelihood.NO
        sides = [self._inputs(properties) for properties in (new, old)]
        if sides[0] is None or sides[1] is None:
            return Likelihood.PERHAPS
        watched = [name for name, (_, replaces) in sides[0].items() if replaces and name in sides[1]]
        return differs([sides[0][name][0] for name in watched], [sides[1][name][0] for name in watched])

    def _inputs(self, deployment: Mapping[str, Value]) -> dict[str, tuple[Value, Value]] | None:
        """The value of each input of a deployment's config, and whether a change of that replaces it."""
        reference, given = reveal(deployment.get("config")), reveal(deployment.get("input_values")) or {}
        config = reference.referent if isinstance(reference, Unknown) else self._by_id.get(str(reference))
        if config is None or not isinstance(declared := reveal(config.properties.get("inputs")) or [], list):
            return None
        if not all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in declared):
            return None
        return {
            item["name"]: (
                given.get(item["name"], item.get("default")) if isinstance(given, dict) else given,
                item.get("replace_on_change"),
            )
            for item in declared
        }


def _ruin(existing: ResourceState) -> tuple[str, Likelihood]:
    """Whether the resource is replaced for its status alone."""
    because = "unhealthy" if existing.failed_check else "failed"
    if existing.status is Status.COMPLETE:
        return because, Likelihood(2 * (existing.action is Action.DELETE))
    if isinstance(existing.resource_type, NestingType) and existing.physical_id:
        has_failed_inside = (
            existing.nested
            and existing.nested.action is Action.CHECK
            and existing.nested.status is Status.FAILED
        )
        return because, Likelihood(2 * (existing.failed_check and not has_failed_inside))
    may_be_sound = bool(existing.physical_id) and existing.resource_type.name.startswith(_ASKS_THE_CLOUD)
    if existing.status is Status.IN_PROGRESS or (may_be_sound and not existing.failed_check):
        return because, Likelihood.PERHAPS
    return because, Likelihood.SURELY


def _differences(desired: DesiredResource, existing: ResourceState) -> dict[str, Likelihood]:
    """Heat takes an old spelling for the new one and a name for its id, but not an empty value for none."""
    resource_type, facts = desired.resource_type, property_facts(desired.resource_type)
    new, old = reveal(desired.properties), reveal(existing.properties)
    found = {name: likelihood for name in new | old if (likelihood := differs(new.get(name), old.get(name)))}
    if not found or not facts:
        return found
    meant, was_meant = (
        reveal(dict(resource_type.comparable(side.properties, existing))) for side in (desired, existing)
    )
    for name in found:
        pair = meant.get(name), was_meant.get(name)
        has_an_id = [
            any(_ID.fullmatch(leaf) for leaf in leaves(side) if isinstance(leaf, str)) for side in pair
        ]
        may_be_alias = (
            all(pair) and has_an_id[0] != has_an_id[1] and "custom_constraint" in str(facts.get(name))
        )
        if may_be_alias or differs(*pair) is not Likelihood.SURELY:
            found[name] = Likelihood.PERHAPS
    return found
