"""Makes of a reading what an operation of ours would have left: a blueprint, state, events and causes."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID, uuid4

from orchweb.engine.blueprint import Blueprint
from orchweb.engine.diagnose import diagnose, is_silenced, without_secrets
from orchweb.engine.state import Action, StackState
from orchweb.engine.wording import output_error
from orchweb.foreign import naming
from orchweb.foreign.causes import Causes, broken_outputs, by_reason, explain_output_error
from orchweb.foreign.checkout import Checkout
from orchweb.foreign.deployed import SETTINGS, Deployed
from orchweb.foreign.history import Event, events_of, reasons_for_rollback
from orchweb.foreign.locate import locate
from orchweb.foreign.mirror import Mirror
from orchweb.foreign.reading import Json, Reading, entries, items, text
from orchweb.foreign.relocate import relocated
from orchweb.foreign.states import ForeignStack, settle
from orchweb.hot import codes
from orchweb.hot.bundle import Bundle
from orchweb.hot.diagnostics import Diagnostic, Report, summarise
from orchweb.hot.hidden import mask_hidden
from orchweb.hot.limits import Limits
from orchweb.hot.masking import Secrets
from orchweb.hot.problems import rationed_spelling
from orchweb.hot.values import reveal


@dataclass(frozen=True)
class Inspection:
    blueprint: Blueprint
    root: ForeignStack
    events: list[Event]
    causes: list[Diagnostic]
    """Each occurrence of an error or a warning, masked. Broken outputs are in the state."""
    deployments: dict[str, Json]
    """By their resources' physical ids."""
    secrets: Secrets

    @property
    def occurrences(self) -> list[Diagnostic]:
        return self.causes + broken_outputs(self.root)

    @property
    def report(self) -> Report:
        """Outputs have the values that Heat shows to whoever read them."""
        outputs = self.root.outputs
        return Report(
            f"{self.root.action}_{self.root.status}",
            summarise(self.occurrences),
            {name: reveal(one.value) for name, one in outputs.items()},
            {name: why for name, one in outputs.items() if (why := output_error(one.errors) or one.note)},
        )


def inspect(
    reading: Reading, plan: Blueprint | None, limits: Limits, root_id: UUID | None = None
) -> Inspection:
    """`plan` is the user's checkout, if they gave one."""
    deployed = Deployed(reading, limits)
    checkout = Checkout(plan, deployed, limits) if plan else None
    blueprint, spell = _sources(reading, deployed, checkout)
    bundle = Bundle(blueprint.files, limits, relative=blueprint.relative)
    with rationed_spelling():
        mirror = Mirror(reading, blueprint, bundle, root_id or uuid4(), spell)
        events = events_of(reading, mirror.stacks)
        found = _causes(reading, mirror, events)
        undone = _undone(mirror, events, plan, limits) if mirror.root.action is Action.ROLLBACK else []
    secrets = _secrets(mirror, deployed, checkout)

    def shown(one: Diagnostic) -> Diagnostic:
        return without_secrets(relocated(one, bundle, checkout.changed) if checkout else one, secrets)

    remarks = [
        *(checkout.problems if checkout else ()),
        *(codes.UNREAD("{gap}", gap=gap) for gap in reading.gaps),
    ]
    causes = [shown(one) for one in found if not is_silenced(one, ())]
    causes += (without_secrets(one, secrets) for one in undone)
    causes += (without_secrets(diagnose(one, mirror.root), secrets) for one in remarks)
    _finish(mirror.root, secrets, shown)
    return Inspection(blueprint, mirror.root, events, causes, mirror.deployments, secrets)


def _sources(
    reading: Reading, deployed: Deployed, checkout: Checkout | None
) -> tuple[Blueprint, Callable[[str, str], str]]:
    if checkout is None:
        keys = [*deployed.files, *deployed.environment_files]
        names = naming.shortened(keys, naming.references(deployed.template))
        return deployed.blueprint(names), lambda file, kind: names.get(kind, kind)
    # When it rolls back a create, or deletes a stack, Heat puts an empty template in the real one's place.
    is_kept = len(reading.template) > 1 or reading.root.action not in (Action.ROLLBACK, Action.DELETE)
    blueprint = checkout.blueprint(
        has_root=is_kept and bool(reading.template),
        has_files=is_kept and bool(reading.files),
        has_environment=is_kept and bool(reading.environment),
    )
    return blueprint, lambda file, kind: checkout.written_in(file, kind) if kind in checkout.names else kind


def _causes(reading: Reading, mirror: Mirror, events: list[Event]) -> list[Diagnostic]:
    for output in map(entries, items(reading.stack.get("outputs"))):
        if error := text(output.get("output_error")):
            explain_output_error(mirror.node, text(output.get("output_key"))[:255], error)
    starts = [event.time for event in events if event.begins_operation]
    began = starts[-1] if starts else reading.root.updated_at or mirror.root.created_at
    return Causes(mirror, began).find() + mirror.warnings


def _undone(mirror: Mirror, events: list[Event], plan: Blueprint | None, limits: Limits) -> list[Diagnostic]:
    """The templates that failed are no longer Heat's, but may well be the checkout's."""
    found: list[Diagnostic] = []
    for reason in reasons_for_rollback(events):
        located = locate(plan, reason, limits).diagnostics if plan else []
        found += located if any(one.is_error for one in located) else by_reason(mirror.node, reason)
    return found


def _secrets(mirror: Mirror, deployed: Deployed, checkout: Checkout | None) -> Secrets:
    """A file may show a value that Heat masks. It may have been overridden, so it serves only to mask."""
    secrets, masked = mirror.tree.secrets, deployed.masked
    for environment in deployed.environment_files.values():
        for section in SETTINGS:
            secrets.add([entries(environment.get(section)).get(name) for name in masked[section]])
    if checkout:
        mask_hidden(checkout.bundle, checkout.plan.template, checkout.plan.environments, secrets)
    return secrets


def _finish(stack: StackState, secrets: Secrets, shown: Callable[[Diagnostic], Diagnostic]) -> None:
    """Leave what Heat listed, in a form that can be stored and shown."""
    assert isinstance(stack, ForeignStack)
    stack.drop_unlisted()
    settle(stack)
    stack.reason = secrets.mask(stack.reason)
    for output in stack.outputs.values():
        output.errors, output.note = list(map(shown, output.errors)), secrets.mask(output.note)
    for resource in stack.members.values():
        resource.reason, resource.description = (
            secrets.mask(resource.reason),
            secrets.mask(resource.description),
        )
        if resource.nested:
            _finish(resource.nested, secrets, shown)
