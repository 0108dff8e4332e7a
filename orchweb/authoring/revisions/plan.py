"""The plan of an update from the files of a revision, which a rehearsal deploys first."""

from collections.abc import Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from orchweb.authoring.project_file import Root
from orchweb.authoring.rehearsal.stack import PROJECT_ID, Rehearsal
from orchweb.authoring.revisions.blame import Blame, TracedSide
from orchweb.authoring.revisions.doubts import deciding_parameters, symbol
from orchweb.authoring.revisions.values import is_accepted, plausible_value
from orchweb.engine.apply.memory import MemoryStore
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import is_silenced, unlocated
from orchweb.engine.expand import supposed_values
from orchweb.engine.plan.model import CheckedPlan, Plan, PlannedChange
from orchweb.engine.plan.planner import preview
from orchweb.engine.plan.validate import Validation, validate
from orchweb.engine.provenance import root_leads
from orchweb.engine.provenance.stacks import StackLeads
from orchweb.engine.refactoring.relocation import Relocation
from orchweb.engine.state import Action, StackState
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.report import Diagnostic, beside
from orchweb.hot.values import Value, Why, is_unknown

STACK_NAME = "stack"
_OF_THE_REHEARSAL = (codes.UNCHECKED_TYPE.name, codes.ASSUMED.name)


class Side(Struct, frozen=True):
    """The files of one version. Names are relative to the folder of the new root."""

    root: Root
    blueprint: Blueprint
    bundle: Bundle


class UndeployableError(Exception):
    """The old files give no stack to compare with."""

    def __init__(self, cause: Diagnostic, made_up: list[str]) -> None:
        super().__init__(cause.message)
        self.cause, self.made_up = cause, made_up


class UndecidedError(Exception):
    """What would be destroyed depends on parameters that have no value."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(*names)
        self.names = names


def plan_from(old: Side | None, new: Side, renamed: Mapping[str, str]) -> CheckedPlan:
    """With no `old` side, the stack is new. `renamed` has the old name of a file by its new."""
    validation = _validate(new, {}, StackState(name=STACK_NAME, project_id=PROJECT_ID, planned=True))
    if old is None or not validation.is_valid:
        return _checked(validation, Action.CREATE)
    limits, lacking = new.bundle.limits, _without_value(validation)
    before = _validate(old, {}, None)
    declared = before.node.template.parameters if before.node else {}
    made_up = {name: plausible_value(declared[name], limits) for name in _without_value(before)}
    made_up = {name: value for name, value in made_up.items() if value is not None}
    with Rehearsal(STACK_NAME, limits) as rehearsal:
        deployed = replace(old.blueprint, parameters={**old.blueprint.parameters, **made_up})
        if not (attempt := rehearsal.deploy(deployed, old.bundle)).has_succeeded:
            raise UndeployableError(next(iter(attempt.report.diagnostics)), list(made_up))
        store = rehearsal.store
        values = _carried_over(made_up, lacking, validation, new)
        validation = _validate(new, values, store.copy_of_root())
        validation.secrets |= store.secrets
        validation.relocation = Relocation(validation.root, planned=True)  # It makes the plan suggest moves.
        checked = _checked(validation, Action.UPDATE)
        changes = tuple(_with_lines(checked.plan, store, old, new, validation, renamed))
    notes = []
    if made_up:
        if checked.is_valid:
            _require_decided(old, new, list(made_up), list(values), checked.plan)
        message = "No file gives a value to {names}, so the plan takes a made-up one that does not change."
        notes.append(unlocated(codes.ASSUMED(message, names=list(made_up))))
    notes = [note for note in notes if not is_silenced(note, new.blueprint.ignore)]
    return CheckedPlan(replace(checked.plan, changes=changes), (*checked.diagnostics, *notes))


def _validate(side: Side, values: Mapping[str, Value], existing: StackState | None) -> Validation:
    blueprint = replace(side.blueprint, parameters={**side.blueprint.parameters, **values})
    return validate(blueprint, rehearsing=True, existing=existing, bundle=side.bundle)


def _require_decided(old: Side, new: Side, made_up: list[str], carried: list[str], plan: Plan) -> None:
    was, now = (
        (side.root.environments, side.blueprint.files, side.blueprint.parameters) for side in (old, new)
    )
    if was != now:
        before = _validate(old, {name: symbol(name) for name in made_up}, None)
        after = _validate(new, {name: symbol(name) for name in carried}, None)
        if names := deciding_parameters(before, after, plan):
            raise UndecidedError(names)


def _without_value(validation: Validation) -> list[str]:
    return [name for name, value in validation.root.parameters.items() if is_unknown(value, Why.NOT_GIVEN)]


def _carried_over(
    made_up: Mapping[str, Value], lacking: list[str], first: Validation, new: Side
) -> dict[str, Value]:
    """A value that only the new files have may differ from the one that was deployed, and so is unknown."""
    assert first.node
    template, limits = first.node.template, new.bundle.limits
    unknown = {name: value for name, value in supposed_values(template, but=()).items() if name in made_up}
    kept = (name for name in unknown if name in lacking)
    # New constraints may refuse the made-up value, which says nothing about the real one.
    return unknown | {
        name: made_up[name] for name in kept if is_accepted(template.parameters[name], made_up[name], limits)
    }


def _checked(validation: Validation, action: Action) -> CheckedPlan:
    plan = preview(validation, action) if validation.is_valid else Plan(action, ())
    others = (found for found in validation.occurrences if found.code not in _OF_THE_REHEARSAL)
    return CheckedPlan(plan, (*plan.failures, *summarise(beside(plan.failures, others))))


def _with_lines(
    plan: Plan, store: MemoryStore, old: Side, new: Side, validation: Validation, renamed: Mapping[str, str]
) -> Iterator[PlannedChange]:
    """The ids of the rehearsal are left out, since they are of no real object."""
    blame, limits = None, old.bundle.limits
    if plan.losses and validation.node:
        leads = root_leads(store.blueprint, store.copy_of_root(), limits, store.secrets, bundle=old.bundle)
        assert leads
        before, after = (
            TracedSide(old.root, leads, True),
            TracedSide(new.root, StackLeads(validation.node), False),
        )
        blame = Blame(before, after, plan.changes, renamed)
    for change in plan.changes:
        if blame and change.loss:
            change = replace(change, lines=blame.lines(change), loss=replace(change.loss, physical_id=""))
        yield change
