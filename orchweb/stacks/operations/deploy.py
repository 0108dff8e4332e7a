"""Create, update and retry: each is planned, and then committed for a worker to carry out."""

from collections.abc import Mapping
from functools import partial

from django.db import IntegrityError, transaction

from orchweb.accounts.models import Membership
from orchweb.engine.blueprint import Blueprint
from orchweb.engine.planning.validate import Validation
from orchweb.engine.state import Action
from orchweb.hot.values import Value
from orchweb.stacks import parsed_files, transitions
from orchweb.stacks.models import LOCAL, Cause, Revision, Run, Stack
from orchweb.stacks.operations.clouds import choose_cloud, lock_clouds
from orchweb.stacks.operations.errors import BusyError, UnsupportedError
from orchweb.stacks.operations.guard import changing, require_writer
from orchweb.stacks.operations.planning import (
    Options,
    draft_stack,
    name_taken,
    plan_draft,
    plan_update,
    require_updatable,
)


def create(
    actor: Membership,
    name: str,
    blueprint: Blueprint,
    options: Options | None = None,
    *,
    adopt: Mapping[str, Value] | None = None,
) -> Stack:
    """With `adopt`, a stack in Heat's export format, take over its resources instead of creating any."""
    require_writer(actor)
    stack = draft_stack(actor, options)
    validation = plan_draft(stack, name, blueprint, options)
    stack.id, stack.root_id, stack.name = validation.root.id, validation.root.id, name
    try:
        with transaction.atomic():
            if stack.cloud != LOCAL:
                lock_clouds(actor)
                choose_cloud(actor, stack.cloud)  # It may have been removed meanwhile.
            stack.save(force_insert=True)
            run = Run(stack=stack)
            action = Action.CREATE if adopt is None else Action.ADOPT
            _begin(run, action, actor, validation, adopted=adopt, fail=list(options.fail if options else ()))
            run.save(force_insert=True)
    except IntegrityError:
        raise name_taken(name) from None
    return stack


def _begin(run: Run, action: Action, actor: Membership, validation: Validation, **options: Value) -> None:
    stack, planned = run.stack, validation.root
    assert validation.node
    stack.file, stack.description, stack.parameters = planned.file, planned.description, planned.parameters
    stack.json_parameters = planned.json_parameters
    tree = validation.node.tree
    revision = Revision.objects.store(tree.blueprint)
    # Before the message to the worker, which `begin` sends on the same commit.
    transaction.on_commit(partial(parsed_files.keep, stack.pk, revision.pk, tree.blueprint, tree.bundle))
    operation = transitions.begin(
        run, action, actor.user, revision, rollback=not stack.disable_rollback, **options
    )
    Cause.objects.bulk_create(Cause.of(operation, warning) for warning in validation.occurrences)
    run.learn(validation.secrets, revision.pk)


def update(
    actor: Membership,
    stack: Stack,
    blueprint: Blueprint,
    options: Options | None = None,
    *,
    action: Action = Action.UPDATE,
    after: int | None = None,
) -> None:
    """It takes over from a create or an update that is still running.

    With `after`, it is refused unless that is still the stack's latest operation.
    """
    require_writer(actor, stack)
    validation = plan_update(actor, stack, blueprint, options)
    with changing(actor, stack) as run:
        if after is not None and run.stack.operation_id != after:
            raise BusyError(f"Someone else has changed {stack} meanwhile.")
        require_updatable(run.stack)
        (options or Options()).apply(run.stack)
        _begin(run, action, actor, validation, fail=list(options.fail if options else ()))


def retry(actor: Membership, stack: Stack) -> None:
    """Redo what failed or was blocked, and keep the rest. After a rollback, try what was rolled back."""
    operation = stack.operation
    if operation is None or stack.in_progress or not (stack.status == "FAILED" or operation.undoes):
        raise UnsupportedError(f"There is nothing to retry: {stack} is {stack.state}.")
    failed = operation.undoes or operation
    if failed.action == Action.ADOPT:
        raise UnsupportedError(
            f"A retry would create what {stack} was meant to adopt. Abandon it, and adopt again."
        )
    update(actor, stack, failed.revision.load())
