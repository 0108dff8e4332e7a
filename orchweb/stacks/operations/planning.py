"""Checks a create or an update, and changes nothing. Validation and preview end here."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from django.conf import settings
from msgspec import Struct, field
from msgspec.structs import asdict

from orchweb.accounts.models import Membership
from orchweb.cloud.protocol import CloudError
from orchweb.engine.apply.operation import CONVERGING
from orchweb.engine.apply.transitions import baseline
from orchweb.engine.blueprint.kept_secrets import with_kept_secrets
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.blueprint.operator_environments import with_operator_environments
from orchweb.engine.blueprint.remote_files import with_remote_files
from orchweb.engine.diagnose import unlocated
from orchweb.engine.plan import obstacles
from orchweb.engine.plan import validate as engine
from orchweb.engine.plan.compare import Course
from orchweb.engine.plan.guest_checks import guest_diagnostics
from orchweb.engine.plan.planner import preview
from orchweb.engine.plan.validate import Validation
from orchweb.engine.plan.version_checks import version_diagnostics
from orchweb.engine.refactoring.moves import Shift, undoing
from orchweb.engine.refactoring.targets import as_spelt
from orchweb.engine.state import Action, StackState, Status, bad_stack_name
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.template.parameters import PROJECT_ID
from orchweb.hot.values import Value
from orchweb.resources.cloud_types.names import look_up
from orchweb.stacks.clouds import cloud_for_reading, cloud_of, offers, tenant_of
from orchweb.stacks.guest_access import unreachable_url
from orchweb.stacks.models import LOCAL, HeatOwner, Snapshot, Stack
from orchweb.stacks.operations.clouds import choose_cloud
from orchweb.stacks.operations.errors import BusyError, InvalidError, NameTakenError, UnsupportedError
from orchweb.stacks.operations.giving_up import give_up_on
from orchweb.stacks.operations.guard import require_changeable
from orchweb.stacks.operations.inquiry import look_ahead, lost_copies, read_drift
from orchweb.stacks.operations.protection import require_unprotected
from orchweb.stacks.operations.refactoring import importing
from orchweb.stacks.operations.refactoring.moving import Mover
from orchweb.stacks.storage.moves import made_since
from orchweb.stacks.storage.transitions import converging


class Options(Struct, frozen=True):
    """None leaves a setting as it is."""

    timeout_mins: int | None = None
    disable_rollback: bool | None = None
    tags: Sequence[str] | None = None
    cloud: str | None = None
    """Fixed at creation, where None is the project's default."""
    rehearse: bool | None = None
    """Fixed at creation."""
    fail: Sequence[str] = ()
    """In a rehearsal: the addresses of resources that are to fail, in this one operation."""
    moves: Mapping[str, str] = field(default_factory=dict)
    """Each new address by the old, as they were written."""
    imports: Mapping[str, str] = field(default_factory=dict)
    """By address, as it was written: the id of the object to take over."""
    repair: bool = False
    """This one update also puts right what has drifted."""
    only_repair: bool = False
    """See `Course.only_repairs`."""

    def apply(self, stack: Stack) -> None:
        for name, value in asdict(self).items():
            if value is not None and name not in ("fail", "moves", "imports", "repair", "only_repair"):
                setattr(stack, name, value)


def validate(
    actor: Membership,
    blueprint: Blueprint,
    options: Options | None = None,
    *,
    plans_attributes: bool = True,
    looks_ahead: bool = False,
) -> Validation:
    """Check a blueprint, which needs no parameter values. Mistakes are in the result, not raised."""
    stack = draft_stack(actor, options)
    return _validate(stack, blueprint, plans_attributes=plans_attributes, looks_ahead=looks_ahead)


def draft_stack(actor: Membership, options: Options | None) -> Stack:
    """A root stack that is not saved, with its settings and its cloud."""
    stack, options = Stack(project=actor.project), options or Options()
    options.apply(stack)
    if options.rehearse and options.cloud not in (None, LOCAL):
        raise UnsupportedError(f"A rehearsal runs on the local cloud, and cannot be on {options.cloud}.")
    stack.cloud = choose_cloud(actor, LOCAL if options.rehearse else options.cloud)
    return stack


def _validate(
    stack: Stack,
    blueprint: Blueprint,
    state: StackState | None = None,
    *,
    plans_attributes: bool = True,
    course: Course | None = None,
    looks_ahead: bool,
) -> Validation:
    """Only a plan that someone will read `looks_ahead`: its findings refuse nothing, and cost cloud calls."""
    blueprint = with_kept_secrets(blueprint, state.parameters if state else {}, settings.LIMITS)
    blueprint = with_operator_environments(blueprint, settings.ENVIRONMENT_DIR, settings.LIMITS)
    cloud = cache(partial(cloud_for_reading, stack, list(state.walk()) if state else ()))
    try:
        validation = engine.validate(
            with_remote_files(blueprint, settings.LIMITS),
            settings.LIMITS,
            deploying=state is not None,
            rehearsing=stack.rehearse,
            plans_attributes=plans_attributes,
            existing=state,
            course=course,
            look_up=None if stack.rehearse else cache(lambda *asked: look_up(cloud(), *asked)),
        )
        if state is not None and stack.cloud != LOCAL:
            validation.occurrences += guest_diagnostics(validation, unreachable_url(), partial(offers, stack))
            validation.occurrences += version_diagnostics(validation, cloud())
    except CloudError as error:
        raise UnsupportedError(f"The cloud {stack.cloud} could not be asked. {error.in_full}") from None
    if looks_ahead:
        look_ahead(stack, validation)
    return validation


def _accepted(validation: Validation, stack: Stack, options: Options | None) -> Validation:
    if options and options.fail:
        if not stack.rehearse:
            raise UnsupportedError("Only a rehearsal can be asked to make a resource fail.")
        validation.stage_failures(options.fail)
    if not validation.is_valid:
        diagnostics = validation.diagnostics
        raise InvalidError(diagnostics[0].message, diagnostics)
    return validation


def name_taken(name: str) -> NameTakenError:
    hint = "Choose another name, or update that stack."
    problem = codes.NAME_TAKEN("A stack named {name} already exists.", name=name, hint=hint)
    return NameTakenError(problem.message, [unlocated(problem, path="stack_name")])


def plan_create(
    actor: Membership, name: str, blueprint: Blueprint, options: Options | None = None
) -> Validation:
    """Refuse whatever `create` would. `engine.plan.planner` reads the changes off the result."""
    return plan_draft(actor, draft_stack(actor, options), name, blueprint, options, looks_ahead=True)


def plan_draft(
    actor: Membership,
    stack: Stack,
    name: str,
    blueprint: Blueprint,
    options: Options | None,
    *,
    looks_ahead: bool = False,
    pseudo_parameters: Mapping[str, Value] | None = None,
) -> Validation:
    if problem := bad_stack_name(name):
        raise InvalidError(problem.message, [unlocated(problem, path="stack_name")])
    if Stack.objects.filter(project_id=stack.project_id, name=name).roots().live().exists():
        raise name_taken(name)
    if options and options.moves:
        problem = codes.BAD_MOVE("There is no stack {name} yet, and so nothing to move.", name=name)
        raise InvalidError(problem.message, [unlocated(problem, path="moves")])
    asked = options.imports if options else {}

    def attempt(spellings: Mapping[str, Address]) -> tuple[Validation, None]:
        state = StackState(
            name=name,
            project_id=stack.project_id,
            parameters={**(pseudo_parameters or {}), PROJECT_ID: tenant_of(stack)},
        )
        course = Course(imports=importing.by_path(asked, spellings))
        return _validate(stack, blueprint, state, course=course, looks_ahead=looks_ahead), None

    importing.check(actor, stack, validation := as_spelt(attempt, asked)[0])
    return _accepted(validation, stack, options)


def require_updatable(stack: Stack) -> None:
    require_changeable(stack)
    if not stack.is_root:
        raise UnsupportedError(f"{stack} is a nested stack. Update its root, {stack.root}.")
    if stack.action == Action.SUSPEND:
        raise UnsupportedError("Updating a stack when it is suspended is not supported.")
    if stack.action == Action.DELETE and stack.status != Status.FAILED:
        raise UnsupportedError("Updating a stack when it is deleting is not supported.")
    if stack.in_progress and stack.action not in CONVERGING:
        raise BusyError(f"Stack {stack} already has an action ({stack.action}) in progress.")
    if (owner := HeatOwner.of(stack)) and not owner.is_adopted:
        raise UnsupportedError(
            f"{stack} has not been taken over in full, so an update would replace what Heat still holds. "
            "If the take-over has failed, give the stack back, and take it over anew."
        )


def plan_update(
    actor: Membership,
    stack: Stack,
    blueprint: Blueprint,
    options: Options | None = None,
    *,
    restores: Snapshot | None = None,
    give_up: Sequence[str] = (),
    shifts: Sequence[Shift] = (),
    looks_ahead: bool = True,
) -> Validation:
    """Refuse whatever `update` would. `engine.plan.planner` reads the changes off the result.

    `shifts` are moves that a retry makes again. A restore undoes those since its snapshot.
    """
    require_updatable(stack)
    if options and options.cloud not in (None, stack.cloud):
        raise UnsupportedError(f"{stack} is on the cloud {stack.cloud}, and cannot move to another.")
    if options and options.rehearse not in (None, stack.rehearse):
        fact = "is a rehearsal, and its updates must be too" if stack.rehearse else "is not a rehearsal"
        raise UnsupportedError(
            f"{stack} {fact}. That is fixed at creation, so use another name for the other."
        )
    contents = restores.contents(lost_copies(restores)) if restores else None
    shifts = undoing(made_since(stack, restores.operation_id)) if restores else shifts
    asked = options or Options()

    def attempt(spellings: Mapping[str, Address]) -> tuple[Validation, obstacles.Holdings]:
        mover = Mover(stack, shifts)
        mover.move(asked.moves, spellings, blueprint)
        state, imports = mover.state, importing.by_path(asked.imports, spellings)
        course = Course(
            baseline(converging(stack)),
            snapshot=contents,
            repairs=asked.repair,
            only_repairs=asked.only_repair,
            imports=imports,
        )
        doomed = (
            resource for resource in state.walk() if resource.is_retired or resource.action is Action.DELETE
        )
        give_up_on(doomed, give_up)
        holdings = obstacles.Holdings(state.walk())
        unread = read_drift(stack, state, repairing=asked.repair) if looks_ahead or asked.repair else {}
        mover.finish(validation := _validate(stack, blueprint, state, course=course, looks_ahead=looks_ahead))
        for resource, problem in unread.items() if validation.node else ():
            validation.foretell(problem, resource)
        return validation, holdings

    validation, holdings = as_spelt(attempt, [*asked.moves.values(), *asked.imports])
    importing.check(actor, stack, validation)
    obstacles.foresee(_accepted(validation, stack, options), holdings, cache(partial(cloud_of, stack)))
    if stack.protected:
        require_unprotected(stack, preview(validation))
    return validation
