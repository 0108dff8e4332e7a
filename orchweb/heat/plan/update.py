"""The plan of an update in Heat. Nothing is asked of Heat here, and nothing of its cloud."""

from collections.abc import Iterator, Mapping
from uuid import UUID

from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import diagnose, is_silenced, without_secrets
from orchweb.engine.plan.compare import ChangeAction, Course
from orchweb.engine.plan.model import CheckedPlan, Plan, PlannedChange
from orchweb.engine.plan.planner import WITH_ITS_USER, preview
from orchweb.engine.plan.validate import Validation, validate
from orchweb.engine.state import Action, ResourceState
from orchweb.heat.client import HeatError
from orchweb.heat.inspection.reading import Reading
from orchweb.heat.inspection.sources.checkout import Checkout
from orchweb.heat.inspection.sources.deployed import Deployed
from orchweb.heat.plan.before import known_truths, outdated_in, rebuild, unreached
from orchweb.heat.plan.existing import over_existing
from orchweb.heat.plan.losses import with_further_losses
from orchweb.heat.plan.rules import HeatRules, property_facts
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.report import Diagnostic, beside
from orchweb.hot.limits import Limits
from orchweb.hot.problems import Problem
from orchweb.hot.values import Why, is_unknown, leaves
from orchweb.resources.base import NestingType
from orchweb.resources.stand_ins.acting import StandIn


def plan_in_heat(reading: Reading, wanted: Blueprint, limits: Limits) -> CheckedPlan:
    """Raises `HeatError` if Heat would take no update of this stack."""
    _require_updatable(reading)
    deployed = Deployed(reading, limits)
    checkout = Checkout(wanted, deployed, limits)
    before = rebuild(reading, limits, checkout.names, is_outdated=outdated_in(reading))
    held = {state.id: state.draft() for state in before.root.walk()}
    doubtful = set(unreached(before.node))
    blueprint = over_existing(checkout, reading, deployed, before)
    course = Course(rules=HeatRules(before.root, doubtful), truths=known_truths(before.node))
    validation = validate(blueprint, limits, existing=before.root, course=course)
    validation.secrets.values |= before.tree.secrets.values
    listed_types = {state.type for state in held.values() if not state.untried}
    found = [
        _as_in_heat(diagnostic, listed_types)
        for diagnostic in validation.occurrences
        if not _is_only_ours(diagnostic)
    ]
    found += (diagnose(problem, before.root) for problem in _missing_parameters(validation))
    plan = Plan(Action.UPDATE, ())
    if not any(diagnostic.is_error for diagnostic in found):
        plan = preview(validation)
        plan = replace(plan, changes=with_further_losses(list(_as_heat_has_it(plan, held)), held, validation))
        failures = [*validation.failures, *_refusals(validation)]
        found = failures + beside(failures, found)
        found += (diagnose(doubt, before.root) for doubt in _doubts(validation, reading, bool(doubtful)))
    shown = (
        without_secrets(entry, validation.secrets) for entry in found if not is_silenced(entry, wanted.ignore)
    )
    return CheckedPlan(plan, tuple(summarise(list(shown))))


def _require_updatable(reading: Reading) -> None:
    root = reading.root
    if root.action in (Action.DELETE, Action.SUSPEND):
        raise HeatError(
            f"The stack {root.name} is {root.action}_{root.status}, and Heat updates no such stack."
        )
    if reading.stack.get("parent"):
        raise HeatError(f"The stack {root.name} is nested in another. Name its root.")
    if "heat_template_version" not in reading.template:
        raise HeatError(f"The stack {root.name} has a CloudFormation template, which orchweb does not read.")


def _is_only_ours(diagnostic: Diagnostic) -> bool:
    """What orchweb cannot deploy is no matter for a stack that stays in Heat."""
    return diagnostic.code == codes.UNCHECKED_TYPE.name


def _as_in_heat(diagnostic: Diagnostic, listed_types: set[str]) -> Diagnostic:
    """A type that Heat runs already may be a plug-in's, and Heat has features that orchweb lacks."""
    if diagnostic.code == codes.UNKNOWN_TYPE.name and diagnostic.arguments.get("name") in listed_types:
        hint = "Heat has it. Its rules are not known here, so any change is taken to perhaps replace it."
        return replace(diagnostic.as_warning(), hint=hint)
    return diagnostic.as_warning() if diagnostic.code == codes.UNSUPPORTED_FEATURE.name else diagnostic


def _missing_parameters(validation: Validation) -> Iterator[Problem]:
    for name, parameter in validation.node.template.parameters.items() if validation.node else ():
        if is_unknown(validation.root.parameters.get(name), Why.NOT_GIVEN):
            message = "The parameter {name} has no value, here or in Heat."
            yield codes.MISSING_PARAMETER(message, name=name, at=parameter.source, hint="Give it one.")


def _refusals(validation: Validation) -> Iterator[Diagnostic]:
    """Heat fails an update that changes an immutable property. A stand-in says so itself."""
    for node, prepared in validation.prepared.items():
        state, facts = node.state, property_facts(node.state.resource_type)
        for name in () if isinstance(state.resource_type, StandIn) else prepared.change.changed:
            if facts.get(name, {}).get("immutable") and prepared.change.because in ("", name):
                message = "Heat refuses a change to the property {name} of {type}."
                problem = codes.IMMUTABLE(
                    message, name=name, type=state.resource_type.name, at=("properties", name)
                )
                yield diagnose(
                    problem if prepared.change.certain else problem.as_warning(), state.stack, state
                )


def _doubts(validation: Validation, reading: Reading, has_unreached: bool) -> Iterator[Problem]:
    compared = [
        [
            prepared.desired.properties.get(name),
            (node.state.previous or prepared.change.existing.properties).get(name),
        ]
        for node, prepared in validation.prepared.items()
        for name in prepared.change.changed
    ]
    if any(is_unknown(leaf, Why.MASKED) for leaf in leaves(compared)):
        hint = "A hidden parameter that you leave out keeps its value, and is then known not to change."
        yield codes.UNREAD(
            "Heat masks hidden values, so a change to what reads one is never certain.", hint=hint
        )
    if reading.in_progress:
        yield codes.UNREAD("The stack is in progress, so this plan may soon be out of date.")
    if has_unreached:
        message = "The last update is unfinished, and Heat does not say how the resources are that it missed."
        yield codes.UNREAD(message, hint="Each of them is listed as perhaps replaced.")


def _as_heat_has_it(plan: Plan, held: Mapping[UUID, ResourceState]) -> Iterator[PlannedChange]:
    """Heat deletes a resource by the policy that it had before. It lists nothing inside a remote stack."""
    sealed = {
        state.address
        for state in held.values()
        if isinstance(state.resource_type, NestingType) and state.physical_id and not state.nested
    }
    forgotten: set[Address] = set()
    for change in plan.changes:
        owners = set(change.address.holders)
        if owners & sealed:
            continue
        if change.address in sealed:
            is_same = change.action is ChangeAction.UPDATE and not change.properties
            change = (
                replace(change, action=ChangeAction.KEEP, certain=True)
                if is_same
                else replace(change, contents_known=False)
            )
        if change.loss and change.action is not ChangeAction.UPDATE:
            retained = held[change.loss.resource_id].is_retained or bool(owners & forgotten)
            retained &= change.because != WITH_ITS_USER
            forgotten.update([change.address] if retained else ())
            change = replace(change, loss=replace(change.loss, retained=retained))
        yield replace(change, suggested_move=None)
