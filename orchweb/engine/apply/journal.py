"""Records what a run changes, so that it can be committed in batches."""

from msgspec.structs import replace

from orchweb.engine import status_reasons
from orchweb.engine.apply.store import Changes, StatusEvent
from orchweb.engine.diagnose import is_silenced, without_secrets
from orchweb.engine.state import (
    Action,
    Dependency,
    Fault,
    FileRange,
    OutputState,
    ResourceState,
    StackState,
    Status,
)
from orchweb.engine.tree import StackNode, Tree
from orchweb.hot.diagnostics.report import Diagnostic
from orchweb.hot.values import settled
from orchweb.resources.resource import now


class Journal:
    def __init__(self, operation_id: int, tree: Tree) -> None:
        self._operation_id, self._tree = operation_id, tree
        self._secrets_stored = len(tree.secrets)
        self.changes = Changes()

    def take(self) -> Changes:
        changes, self.changes = self.changes, Changes()
        if len(self._tree.secrets) != self._secrets_stored:
            changes.secrets, self._secrets_stored = self._tree.secrets, len(self._tree.secrets)
        return changes

    def touch(self, state: ResourceState | StackState) -> None:
        if isinstance(state, StackState):
            self.changes.stacks[state.id] = state
        else:
            self.changes.resources[state.id] = state

    def link(self, resource: ResourceState, edges: list[Dependency]) -> None:
        if edges != resource.edges:
            before = {edge.on for edge in resource.edges}
            if not resource.untried and before != {edge.on for edge in edges}:
                resource.former_needs = sorted({*(resource.former_needs or ()), *map(str, before)})
                self.touch(resource)
            resource.edges = edges
            self.changes.linked[resource.id] = resource

    def drop(self, resource: ResourceState) -> None:
        resource.stack.release(resource)
        self.changes.resources.pop(resource.id, None)
        self.changes.linked.pop(resource.id, None)
        self.changes.dropped.append(resource.id)

    def has_begun(self, state: ResourceState | StackState, *actions: Action) -> bool:
        """Whether this operation has already started on it, with one of `actions` if any are named."""
        return state.operation_id == self._operation_id and (not actions or state.action in actions)

    def move(
        self,
        state: ResourceState | StackState,
        action: Action,
        status: Status,
        fault: Fault | None = None,
        reason: str = "",
    ) -> None:
        """Give a stack or resource a new status, and log that."""
        state.action, state.status, state.fault = action, status, fault
        state.operation_id, state.updated_at = self._operation_id, now()
        if isinstance(state, StackState):
            state.reason = reason or status_reasons.stack_reason(action, status, fault)
        else:
            state.reason = reason or (
                status_reasons.fault_reason(fault) if fault else status_reasons.STATE_CHANGED
            )
            state.waiting_for = state.paused_at = ""
        self.touch(state)
        self.log(state, action, status, state.reason)

    def log(self, state: ResourceState | StackState, action: Action, status: Status, reason: str) -> None:
        reason = self._tree.secrets.mask(reason)
        if isinstance(state, StackState):
            self.changes.events.append(StatusEvent(state, None, action, status, reason, str(state.id)))
        else:
            self.changes.events.append(
                StatusEvent(state.stack, state, action, status, reason, state.shown_id)
            )

    def report(self, diagnostic: Diagnostic) -> Diagnostic:
        """Keep a cause or a warning, and return it as it may be shown."""
        shown = without_secrets(diagnostic, self._tree.secrets)
        if not is_silenced(diagnostic, self._tree.blueprint.ignore):
            self.changes.causes.append(shown)
        return shown

    def declare_outputs(self, stack: StackNode) -> None:
        """List a new stack's outputs before they have values."""
        if not stack.state.outputs:
            note = "The stack is still being built."
            declared = stack.template.outputs.values()
            self._set_outputs(
                stack, {output.name: OutputState(None, output.description, note=note) for output in declared}
            )

    def resolve_outputs(self, stack: StackNode) -> None:
        for warning in stack.resolve_outputs():
            self.report(warning)
        self._set_outputs(
            stack, {name: self._storable(output) for name, output in stack.state.outputs.items()}
        )

    def _storable(self, output: OutputState) -> OutputState:
        tree = self._tree
        if unknown := tree.bundle.stats.measure(output.value).unknown:
            output = replace(output, value=settled(output.value), note=unknown.origin)
        tree.learn([output.value])
        silenced = all(is_silenced(error.as_warning(), tree.blueprint.ignore) for error in output.errors)
        errors = [without_secrets(error, tree.secrets) for error in output.errors]
        return replace(output, errors=errors, is_cause=output.is_cause and not silenced)

    def _set_outputs(self, stack: StackNode, outputs: dict[str, OutputState]) -> None:
        for name, output in outputs.items():
            output.location = FileRange.of(stack.template.outputs[name].source)
        stack.state.outputs = outputs
        self.changes.resolved[stack.state.id] = stack.state
