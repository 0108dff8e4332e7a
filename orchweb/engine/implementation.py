"""Finds what implements a resource: a built-in type, a stand-in, or a template."""

from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from orchweb.engine.facades import as_facade, check_facade
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics.extras import Extras
from orchweb.hot.diagnostics.spelling import misspelling
from orchweb.hot.environment.reader import Environment
from orchweb.hot.environment.registry import RegistryEntry, Resolution, is_template_name
from orchweb.hot.problems import Problem, ProblemError
from orchweb.hot.template.reader import ResourceDefinition
from orchweb.hot.values import MASK
from orchweb.resources.base import ResourceType
from orchweb.resources.catalogue import TEMPLATE, UNCHECKED, find_type, type_names

_SUCCESSORS = {
    "OS::Aodh::CombinationAlarm": "OS::Aodh::CompositeAlarm",
    "OS::Designate::Domain": "OS::Designate::Zone",
    "OS::Designate::Record": "OS::Designate::RecordSet",
    "OS::Glance::Image": "OS::Glance::WebImage",
    "OS::Magnum::Bay": "OS::Magnum::Cluster",
}
"""For the types that Heat has retired. Each of Neutron's has its namesake in Octavia."""


class Implementation(Struct, frozen=True):
    resource_type: ResourceType = UNCHECKED
    file: str | None = None
    entry: RegistryEntry | None = None
    """The registry entry that chose the file."""
    problems: list[Problem] = field(default_factory=list)

    @property
    def described_entry(self) -> dict[str, Any] | None:
        if (entry := self.entry) is None:
            return None
        return {
            "name": entry.name,
            "target": entry.target,
            "file": entry.source.file,
            "line": entry.source.range.line,
        }


def implement(
    definition: ResourceDefinition,
    environment: Environment,
    bundle: Bundle,
    *,
    deploying: bool,
    rehearsing: bool,
) -> Implementation:
    if definition.type is None:
        return Implementation()
    try:
        resolution = environment.registry.resolve(definition.type, definition.name, is_built_in)
    except ProblemError as error:
        return Implementation(problems=list(error.problems))
    entry = resolution.via[-1] if resolution.via else None
    source = entry.source if entry else definition.source / "type"
    try:
        if not resolution.found:
            raise ProblemError(_unknown(resolution, environment))
        if is_template_name(resolution.name):
            file = bundle.find(resolution.name, source.file)
            template, facade = bundle.template(file), _facade(definition.type, file, environment, bundle)
            mismatches = check_facade(template, facade, environment.defaults) if facade else ()
            if facade and facade.stands_in:  # Such a template is the only way to deploy the type here.
                mismatches = map(Problem.as_warning, mismatches)
            return Implementation(TEMPLATE, file, entry, list(mismatches))
        resource_type = find_type(resolution.name) or UNCHECKED
        if not resource_type.stands_in:
            return Implementation(resource_type)
        problems = _not_built(resource_type, deploying, rehearsing)
        if not rehearsing and (deploying or resource_type.ignores_properties):
            # Either the type is refused already, or it is retired, and an older Heat may still build it.
            resource_type = UNCHECKED
    except ProblemError as error:
        resource_type, problems = UNCHECKED, list(error.problems)
    shown = map(_without_type, problems) if definition.type_is_secret else problems
    return Implementation(resource_type, problems=[problem.under(source) for problem in shown])


def _without_type(problem: Problem) -> Problem:
    """A problem that has a source lies in the template that was found, and does not quote the type."""
    if problem.source:
        return problem
    arguments = {key: value and MASK for key, value in problem.arguments.items()}
    return replace(problem, arguments=arguments, hint="The type comes from a hidden value.")


def _facade(type_name: str, file: str, environment: Environment, bundle: Bundle) -> ResourceType | None:
    """What `file` stands in for: the template that other resources of the type get, or a built-in type."""
    usual = environment.registry.resolve(type_name, "", is_built_in)
    if usual.via and usual.found and is_template_name(usual.name):
        usual_file = bundle.find(usual.name, usual.via[-1].source.file)
        if usual_file != file:
            return as_facade(type_name, bundle.template(usual_file), environment.defaults)
    return None if is_template_name(type_name) else find_type(type_name)  # Looking for plug-ins is slow.


def is_built_in(name: str) -> bool:
    return find_type(name) is not None


def _unknown(resolution: Resolution, environment: Environment) -> Problem:
    name, registry = resolution.name, environment.registry
    wildcards = [other for other in registry.names if other.endswith("*") and name.startswith(other[:-1])]
    near, extras = None, Extras()
    if name.endswith((".yml", ".json", ".hot")):
        hint = "A name is taken as a template only if it ends in .yaml or .template."
    elif "resource_registry" in (*environment.defaults, *environment.parameters):
        hint = "An environment has its resource_registry indented, so that it is taken as a parameter."
    elif name in registry.names or not wildcards:
        extras = misspelling(name, {*type_names(), *registry.names} - {name}, declared=True, cutoff=0.8)
        near = extras.correction and extras.correction.meant
        hint = f"Did you mean {near}?" if near else "Map it under resource_registry in an environment."
    else:
        hint = f"The registry has {wildcards[0]}, but a wildcard cannot point at a template."
    return codes.UNKNOWN_TYPE(
        "There is no resource type {name}.",
        name=name,
        near=near,
        extras=extras,
        hint=hint,
    )


def _not_built(stand_in: ResourceType, deploying: bool, rehearsing: bool) -> list[Problem]:
    name, is_retired = stand_in.name, stand_in.ignores_properties
    if deploying and not rehearsing:
        hint = (
            "A rehearsal can run it as a stand-in. To deploy, map it under resource_registry to a template, "
            f'or stub it out with "{name}": OS::Heat::None'
        )
        message = "Heat has the type {name}, but orchweb cannot deploy it."
        return [codes.UNSUPPORTED_TYPE(message, name=name, hint=(is_retired and _successor(name)) or hint)]
    if is_retired:
        message = "Heat has retired {name}. It accepts the type, builds nothing, and gives null attributes."
        return [codes.RETIRED_TYPE(message, name=name, hint=_successor(name))]
    if deploying:
        message = "orchweb does not build {name}. This is a stand-in, with a made-up id and attributes."
        return [codes.ASSUMED(message, name=name)]
    message = "orchweb checks {name} by Heat's schema, and can rehearse it, but cannot deploy it."
    return [codes.UNCHECKED_TYPE(message, name=name)]


def _successor(retired: str) -> str | None:
    is_neutrons = retired.startswith("OS::Neutron::")
    successor = f"OS::Octavia::{retired.rpartition('::')[2]}" if is_neutrons else _SUCCESSORS.get(retired)
    return successor and f"Use {successor} instead."
