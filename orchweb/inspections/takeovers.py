"""Take a stack over from Heat, and have Heat let go of it. `heat.takeover` is imported when it is needed."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from msgspec import Struct
from msgspec.structs import asdict

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import unlocated, without_secrets
from orchweb.engine.protection import WHOLE_STACK
from orchweb.heat.inspection.reading import Reading, entries, items
from orchweb.hot import codes
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.values import Value
from orchweb.inspections.models import Copy
from orchweb.inspections.operations import connect
from orchweb.stacks import operations
from orchweb.stacks.clouds import tenant_of
from orchweb.stacks.models import LOCAL, Cause, HeatOwner, Operation, Run, Stack
from orchweb.stacks.operations import InvalidError, Options, UnsupportedError
from orchweb.stacks.operations.adopting import require_unguarded
from orchweb.stacks.operations.clouds import lock_clouds
from orchweb.stacks.operations.guard import changing, require_writer
from orchweb.stacks.operations.planning import draft_stack, plan_draft
from orchweb.stacks.operations.protection import end_sharing

if TYPE_CHECKING:
    from orchweb.heat.client import Heat
    from orchweb.heat.takeover.holding import Holder
    from orchweb.heat.takeover.proposal import Proposal


class TakeOverRequest(Struct, frozen=True):
    reading: Reading
    name: str = ""
    """By default, the one that the stack has in Heat."""
    cloud: str | None = None
    checkout: Blueprint | None = None
    parameters: Mapping[str, Value] | None = None
    """The values that Heat masks."""

    @property
    def stack_name(self) -> str:
        return self.name or self.reading.root.name

    @property
    def digest(self) -> str:
        """Stands for what a plan shows, so that a confirmation holds for no other."""
        from orchweb.heat.takeover.holding import Holder

        return f"{Holder.of(self.reading).fingerprint} {self.cloud} {self.stack_name}"

    @property
    def options(self) -> Options:
        tags = [tag for tag in items(self.reading.stack.get("tags")) if isinstance(tag, str)]
        return Options(self.reading.timeout_mins, self.reading.disable_rollback, tags, self.cloud)


class TakeOverPlan(Struct, frozen=True):
    cloud: str
    resources: list[dict[str, Value]]
    diagnostics: list[Diagnostic]

    def to_json(self) -> dict[str, Value]:
        return Report.of_validation(self.diagnostics).to_json() | {
            "cloud": self.cloud,
            "resources": self.resources,
        }


def plan_take_over(actor: Membership, request: TakeOverRequest) -> TakeOverPlan:
    """Refuse whatever `take_over` would."""
    from orchweb.heat.takeover.proposal import keeps_id

    proposal, stack = _proposed(actor, request)
    secrets = plan_draft(actor, stack, request.stack_name, proposal.blueprint, request.options).secrets
    resources = [
        {
            "resource": secrets.mask(str(state.address)),
            "type": secrets.mask(state.type),
            "physical_id": secrets.mask(state.shown_id) or None if keeps_id(state) else None,
            "is_cloud_object": state.resource_type.calls_cloud,
        }
        for state in proposal.resources
    ]
    return TakeOverPlan(
        stack.cloud, resources, summarise([without_secrets(found, secrets) for found in proposal.diagnostics])
    )


def take_over(actor: Membership, request: TakeOverRequest) -> Stack:
    """Adopt the resources, and protect the stack until Heat has let go. Heat is not called."""
    proposal, _ = _proposed(actor, request)

    def share(stack: Stack, operation: Operation) -> None:
        lock_clouds(actor)  # which has two take-overs in one project go one after the other
        _require_untaken(actor, proposal.holder.heat_id)
        stack.protected = [WHOLE_STACK]
        stack.save(update_fields=["protected"])
        owner = HeatOwner.objects.create(stack=stack, **asdict(proposal.holder))
        lasting = (found for found in proposal.diagnostics if found.code == codes.NOT_KEPT.name)
        Cause.objects.bulk_create(Cause.of(operation, found) for found in lasting)
        audit.record(actor, audit.AuditAction.PROTECTED, f"{stack} ({stack.pk}): taken over from {owner}")

    name, blueprint = request.stack_name, proposal.blueprint
    return operations.create(
        actor, name, blueprint, request.options, adopt=proposal.exported, alongside=share
    )


def _proposed(actor: Membership, request: TakeOverRequest) -> tuple["Proposal", Stack]:
    from orchweb.heat.takeover.proposal import propose

    require_writer(actor)
    _require_untaken(actor, request.reading.id)
    stack = draft_stack(actor, request.options)
    proposal = propose(request.reading, request.checkout, request.parameters or {}, settings.LIMITS)
    if errors := summarise([found for found in proposal.diagnostics if found.is_error]):
        raise InvalidError(errors[0].message, errors)
    tenant = entries(request.reading.stack.get("parameters")).get("OS::project_id")
    has_objects = any(state.resource_type.calls_cloud for state in proposal.resources)
    if has_objects and stack.cloud != LOCAL and tenant not in (None, tenant_of(stack)):
        raise UnsupportedError(
            f"The stack is in the project {tenant}, and the cloud {stack.cloud} leads to another."
        )
    require_unguarded(stack, proposal.exported, or_held=True)
    return proposal, stack


def _require_untaken(actor: Membership, heat_id: str) -> None:
    if owner := HeatOwner.objects.filter(stack__project_id=actor.project_id, heat_id=heat_id).first():
        raise UnsupportedError(f"That stack has been taken over already, as {owner.stack}.")


def holder_of(owner: HeatOwner) -> "Holder":
    from orchweb.heat.takeover.holding import Holder

    return Holder(owner.origin, owner.heat_name, owner.heat_id, owner.fingerprint)


def _releasable(stack: Stack) -> HeatOwner:
    if (owner := HeatOwner.of(stack)) is None:
        raise UnsupportedError(f"No Heat owns the resources of {stack}.")
    if not owner.is_adopted:
        raise UnsupportedError(f"{stack} has not been taken over in full, so Heat must keep it.")
    return owner


def note_deleting(actor: Membership, stack: Stack, is_deleting: bool) -> None:
    """For a command that is releasing the stack. A refusal stops it before it writes to Heat."""
    with changing(actor, stack) as run:
        HeatOwner.objects.filter(pk=_releasable(run.stack).pk).update(is_deleting=is_deleting)
        run.version += 1


def end_release(run: Run) -> None:
    """Heat no longer has the stack."""
    if (owner := HeatOwner.of(run.stack)) and not owner.is_deleting and run.stack.operation:
        message = "No release deleted {owner}, so Heat may have destroyed the resources with it."
        doubt = codes.CLOUD_ERROR(message, owner=str(owner), hint="Run `orchweb check`.")
        Cause.of(run.stack.operation, unlocated(doubt).as_warning()).save()
    end_sharing(run)


def note_released(actor: Membership, stack: Stack) -> None:
    """On the word of a member, whose command has seen the stack go in Heat."""
    with changing(actor, stack) as run:
        owner = _releasable(run.stack)
        audit.record(actor, audit.AuditAction.UNPROTECTED, f"{stack} ({stack.pk}): released by {owner}")
        end_release(run)


def reach(owner: HeatOwner) -> "Heat":
    """With the credentials of the stack's copy, or else through its cloud. Raises `HeatError`."""
    from orchweb.heat.client import HeatError

    stack = owner.stack
    copies = Copy.objects.filter(
        stack__project_id=stack.project_id, stack__origin=owner.origin, heat_id=owner.heat_id
    )
    if (copy := copies.first()) and copy.can_refresh:
        return connect(stack.project_id, copy.cloud, copy.access, is_patient=True)
    if stack.cloud == LOCAL:
        raise HeatError(
            f"This server has no credentials for {owner.origin}. Use `orchweb take-over --release`."
        )
    return connect(stack.project_id, stack.cloud, {}, is_patient=True)


@transaction.atomic
def begin_release(actor: Membership, stack: Stack) -> None:
    """A worker takes the steps. Asking again while it does so changes nothing."""
    with changing(actor, stack) as run:
        if (owner := _releasable(run.stack)).due_at is None:
            owner.due_at, owner.tried, owner.awaited, owner.problem = timezone.now(), [], "a worker", ""
            owner.save()
            run.version += 1
            audit.record(
                actor, audit.AuditAction.UNPROTECTED, f"{stack} ({stack.pk}): asked to release {owner}"
            )


def note_progress(owner: HeatOwner, **fields: Value) -> None:
    HeatOwner.objects.filter(pk=owner.pk).update(**fields)
    Run.objects.note_change(owner.pk)
