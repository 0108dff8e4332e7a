"""Create and update: each is planned, and then committed for a worker to carry out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from django.db import IntegrityError, transaction

from orchweb.accounts.models import Membership
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import without_secrets
from orchweb.engine.plan.planner import preview
from orchweb.engine.plan.validate import Validation
from orchweb.engine.refactoring.moves import Shift
from orchweb.engine.reports import lasting
from orchweb.engine.state import PSEUDO_PARAMETERS, Action
from orchweb.hot.values import Value, section_of
from orchweb.stacks.models import LOCAL, Cause, Operation, Revision, Run, Snapshot, Stack
from orchweb.stacks.operations.adopting import not_adopted, require_unguarded
from orchweb.stacks.operations.clouds import choose_cloud, lock_clouds
from orchweb.stacks.operations.errors import BusyError, UnsupportedError
from orchweb.stacks.operations.giving_up import left_behind
from orchweb.stacks.operations.guard import changing, require_writer
from orchweb.stacks.operations.planning import (
    Options,
    draft_stack,
    name_taken,
    plan_draft,
    plan_update,
    require_updatable,
)
from orchweb.stacks.operations.protection import require_confirmed, require_unprotected
from orchweb.stacks.operations.refactoring import importing
from orchweb.stacks.storage import parsed_files, rows, transitions

MAX_PLANS = 5
"""How often an update is planned again because another operation began meanwhile."""


def create(
    actor: Membership,
    name: str,
    blueprint: Blueprint,
    options: Options | None = None,
    *,
    adopt: Mapping[str, Value] | None = None,
    alongside: Callable[[Stack, Operation], None] | None = None,
) -> Stack:
    """With `adopt`, a stack in Heat's export format, take over its resources instead of creating any.

    `alongside` is called in the transaction that stores the stack.
    """
    require_writer(actor)
    if adopt is not None and options and options.imports:
        raise UnsupportedError("An adoption takes every id from its export, and so can have no imports.")
    stack = draft_stack(actor, options)
    validation = plan_draft(
        actor, stack, name, blueprint, options, pseudo_parameters=section_of(adopt, PSEUDO_PARAMETERS)
    )
    if adopt is not None:
        require_unguarded(stack, adopt)
        validation.occurrences += (
            without_secrets(warning, validation.secrets) for warning in not_adopted(adopt)
        )
    stack.id, stack.root_id, stack.name = validation.root.id, validation.root.id, name
    try:
        with transaction.atomic():
            if stack.cloud != LOCAL:
                lock_clouds(actor)
                choose_cloud(actor, stack.cloud)  # The cloud may have been removed meanwhile.
            stack.save(force_insert=True)
            run = Run(stack=stack)
            action = Action.CREATE if adopt is None else Action.ADOPT
            _begin(run, action, actor, validation, adopted=adopt, fail=list(options.fail if options else ()))
            run.save(force_insert=True)
            if alongside and run.operation:
                alongside(stack, run.operation)
    except IntegrityError:
        raise name_taken(name) from None
    return stack


def _begin(
    run: Run,
    action: Action,
    actor: Membership,
    validation: Validation,
    uploaded: Collection[str] | None = None,
    **options: Value,
) -> None:
    stack, planned = run.stack, validation.root
    assert validation.node
    stack.file, stack.description, stack.parameters = planned.file, planned.description, planned.parameters
    stack.json_parameters = planned.json_parameters
    tree = validation.node.tree
    revision = stack.revision = Revision.objects.store(tree.blueprint, uploaded)
    # Before the message to the worker, which `begin` sends on the same commit.
    transaction.on_commit(partial(parsed_files.keep, stack.pk, revision.pk, tree.blueprint, tree.bundle))
    options |= {"rollback": not stack.disable_rollback, "moves": validation.shifts}
    imports = importing.claim(actor, stack, validation)
    operation = transitions.begin(run, action, actor.user, imports=imports, **options)
    Cause.objects.bulk_create(Cause.of(operation, warning) for warning in lasting(validation.occurrences))
    run.learn(validation.secrets, revision.pk)


def update(
    actor: Membership,
    stack: Stack,
    blueprint: Blueprint,
    options: Options | None = None,
    *,
    after: int | None = None,
    confirmed: str | None = None,
    restores: Snapshot | None = None,
    give_up: Sequence[str] = (),
    shifts: Sequence[Shift] = (),
    uploaded: Collection[str] | None = None,
) -> None:
    """An update takes over from a create or an update that is still running.

    With `after`, it is refused unless that is still the stack's latest operation. With `confirmed`, it is
    refused if it destroys a cloud object, unless that is the digest of its plan. If the files were not all
    sent by the user, `uploaded` names those that were.
    """
    require_writer(actor, stack)
    action = Action.RESTORE if restores else Action.UPDATE
    for _ in range(MAX_PLANS):
        seen = stack.operation_id
        validation = plan_update(
            actor,
            stack,
            blueprint,
            options,
            restores=restores,
            give_up=give_up,
            shifts=shifts,
            looks_ahead=False,
        )
        plan = preview(validation, action)
        require_confirmed(plan, confirmed)
        validation.occurrences += left_behind(plan, give_up)
        with changing(actor, stack) as run:
            if after is not None and run.stack.operation_id != after:
                break
            require_updatable(run.stack)
            if (
                run.stack.operation_id == seen
                and rows.shifts_of(run.pending_moves) == validation.pending_shifts
            ):
                require_unprotected(run.stack, plan)
                (options or Options()).apply(run.stack)
                failing = list(options.fail if options else ())
                snapshot_id = restores and restores.pk
                given = {
                    "restores_id": snapshot_id,
                    "fail": failing,
                    "repairs": bool(options and options.repair),
                    "only_repairs": bool(options and options.only_repair),
                }
                return _begin(run, action, actor, validation, uploaded, plan=plan, **given)
    raise BusyError(f"Someone else has changed {stack} meanwhile.")
