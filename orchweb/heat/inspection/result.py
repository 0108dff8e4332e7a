"""Turns a reading into what an operation of ours would have left: a blueprint, state, events and causes."""

from collections.abc import Callable, Sequence
from uuid import UUID, uuid4

from msgspec import Struct
from msgspec.structs import replace

from orchweb.engine.blueprint.model import Blueprint, learn_hidden
from orchweb.engine.diagnose import diagnose, is_silenced, without_secrets
from orchweb.engine.state import HIDDEN_ID, Action, StackState
from orchweb.engine.status_reasons import output_error
from orchweb.heat.inspection.causes import (
    CauseFinder,
    broken_outputs,
    explain_output_error,
    from_reason_alone,
)
from orchweb.heat.inspection.events import HeatEvent, events_of, reasons_for_rollback
from orchweb.heat.inspection.reading import Json, Reading, entries, items, text
from orchweb.heat.inspection.sources import file_names
from orchweb.heat.inspection.sources.checkout import Checkout
from orchweb.heat.inspection.sources.deployed import SETTINGS, Deployed, with_operator_templates
from orchweb.heat.inspection.sources.line_mapping import alias, relocated, with_names
from orchweb.heat.inspection.state import HeatStack, replace_unknowns
from orchweb.heat.inspection.tree import RebuiltTree
from orchweb.heat.locate import locate
from orchweb.hot import codes
from orchweb.hot.causes import summarise
from orchweb.hot.diagnostics.report import Diagnostic, Report
from orchweb.hot.diagnostics.spelling import bounded_spelling
from orchweb.hot.limits import Limits
from orchweb.hot.secrets import Secrets
from orchweb.hot.secrets.declarations import Names
from orchweb.hot.template.reader import MAX_NAME_LENGTH
from orchweb.hot.values import Secret, reveal


class Inspection(Struct, frozen=True):
    blueprint: Blueprint
    root: HeatStack
    events: list[HeatEvent]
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
        outputs, status = self.root.outputs.items(), f"{self.root.action}_{self.root.status}"
        values = {name: reveal(output.value) for name, output in outputs}
        nulls = {name: why for name, output in outputs if (why := output_error(output.errors) or output.note)}
        return Report(status, summarise(self.occurrences), values, nulls)


def inspect(
    reading: Reading, plan: Blueprint | None, limits: Limits, copy_id: UUID | None = None
) -> Inspection:
    """`plan` is the user's checkout, if they gave one. A copy keeps both versions of a changed template."""
    deployed = Deployed(reading, limits)
    checkout = Checkout(plan, deployed, limits) if plan else None
    blueprint, spell = deployed_sources(reading, deployed, checkout)
    blueprint = with_operator_templates(blueprint, reading)
    bundle = blueprint.bundle(limits)
    changed = checkout.changed if checkout else {}
    on_disk = checkout.plan.files if checkout else {}
    edited = {file for file, content in on_disk.items() if blueprint.files.get(file, content) != content}
    aliases = {file: alias(file) for file in changed}
    with bounded_spelling():
        rebuilt = RebuiltTree(reading, blueprint, bundle, copy_id or uuid4(), spell)
        events = events_of(reading, rebuilt.stacks)
        found = _causes(reading, rebuilt, events)
        for reason in reasons_for_rollback(events) if rebuilt.root.action is Action.ROLLBACK else ():
            ours = [with_names(diagnostic, aliases) for diagnostic in _in_checkout(plan, reason, limits)]
            found += ours or from_reason_alone(rebuilt.node, reason)
    gaps = [codes.UNREAD("{gap}", gap=gap) for gap in reading.gaps]
    remarks = checkout.problems + gaps if checkout else gaps
    found += (with_names(diagnose(remark, rebuilt.root), aliases) for remark in remarks)
    secrets = _secrets(rebuilt, deployed, checkout)
    plain_names = {} if copy_id else {name: file for file, name in aliases.items()}

    def shown(diagnostic: Diagnostic) -> Diagnostic:
        return with_names(
            without_secrets(relocated(diagnostic, bundle, changed, edited), secrets), plain_names
        )

    causes = [shown(cause) for cause in found if not is_silenced(cause, ())]
    _finish(rebuilt.root, secrets, shown)
    if plan and copy_id:
        versions = {aliases[file]: plan.files[file] for file in changed}
        blueprint = replace(blueprint, files={**blueprint.files, **versions})
    return Inspection(blueprint, rebuilt.root, events, causes, rebuilt.deployments, secrets)


def deployed_sources(
    reading: Reading, deployed: Deployed, checkout: Checkout | None
) -> tuple[Blueprint, Callable[[str, str], str]]:
    """What was deployed, in the checkout's words where they match, and how a file there spells a type."""
    if checkout is None:
        keys = [*deployed.files, *deployed.environment_files]
        names = file_names.short_names(keys, file_names.references(deployed.template))
        return deployed.blueprint(names), lambda file, key: names.get(key, key)
    is_kept = not reading.is_emptied
    blueprint = checkout.blueprint(
        has_root=reading.has_whole_template,
        has_files=is_kept and bool(reading.files),
        has_environment=is_kept and bool(reading.environment),
    )
    return blueprint, lambda file, key: checkout.written_in(file, key) if key in checkout.names else key


def _causes(reading: Reading, rebuilt: RebuiltTree, events: list[HeatEvent]) -> list[Diagnostic]:
    for output in map(entries, items(reading.stack.get("outputs"))):
        if error := text(output.get("output_error")):
            explain_output_error(rebuilt.node, text(output.get("output_key"))[:MAX_NAME_LENGTH], error)
    starts = [event.time for event in events if event.begins_operation]
    began = starts[-1] if starts else reading.root.updated_at or rebuilt.root.created_at
    # What is left of a stack that is being deleted would be blamed for the parts that have gone.
    return CauseFinder(rebuilt, began).find() + ([] if reading.is_deleting else rebuilt.warnings)


def _in_checkout(plan: Blueprint | None, reason: str, limits: Limits) -> Sequence[Diagnostic]:
    """After a rollback, the templates that failed are no longer Heat's, but may well be the checkout's."""
    located = locate(plan, reason, limits).diagnostics if plan else []
    return located if any(diagnostic.is_error for diagnostic in located) else []


def _secrets(rebuilt: RebuiltTree, deployed: Deployed, checkout: Checkout | None) -> Secrets:
    """A file may show a value that Heat masks. It may have been overridden, so it serves only to mask."""
    secrets, masked = rebuilt.tree.secrets, deployed.masked
    for environment in deployed.environment_files.values():
        for section in SETTINGS:
            secrets.add([entries(environment.get(section)).get(name) for name in masked[section]])
    if checkout:
        hidden = Names(hidden=set(rebuilt.hidden_names))
        learn_hidden(checkout.plan, checkout.bundle, ours := Secrets(), hidden)
        if heats := rebuilt.tree.blueprint.parameters:  # Only the checkout may say that these are hidden.
            learn_hidden(replace(checkout.plan, parameters=heats), checkout.bundle, ours, hidden)
        secrets.values |= ours.values
        secrets.names |= ours.names
        secrets.spans |= {
            (alias(file) if file in checkout.changed else file, line, column, end)
            for file, line, column, end in ours.spans
        }
    return secrets


def _finish(stack: StackState, secrets: Secrets, shown: Callable[[Diagnostic], Diagnostic]) -> None:
    """Leave what Heat listed, in a form that can be stored and shown."""
    assert isinstance(stack, HeatStack)
    stack.drop_unlisted()
    replace_unknowns(stack)
    stack.reason = secrets.mask(stack.reason)
    for output in stack.outputs.values():
        output.errors, output.note = list(map(shown, output.errors)), secrets.mask(output.note)
    for resource in stack.members.values():
        resource.reason = secrets.mask(resource.reason)
        resource.description = secrets.mask(resource.description)
        resource.waiting_for = secrets.mask(resource.waiting_for)
        if secrets.holds_secret(resource.physical_id) and resource.resource_type.calls_cloud:
            resource.data[HIDDEN_ID] = Secret(resource.physical_id)
        if resource.nested:
            _finish(resource.nested, secrets, shown)
