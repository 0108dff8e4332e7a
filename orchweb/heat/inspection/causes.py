"""Separates causes from their consequences: failed parents, aborted siblings, blocked dependants."""

from datetime import datetime
from operator import attrgetter

from msgspec.structs import replace

from orchweb.engine.apply.run import MAX_BLOCKED
from orchweb.engine.diagnose import diagnose
from orchweb.engine.state import Action, FailureRole, ResourceState, StackState, Status
from orchweb.engine.tree import ResourceNode, StackNode
from orchweb.heat.inspection.tree import RebuiltTree
from orchweb.heat.reasons.paths import Trail, follow, in_order, named_in, partial_trace
from orchweb.heat.reasons.problems import is_confirmed_by, problem_in
from orchweb.heat.reasons.subjects import subjects_under
from orchweb.heat.reasons.text import Reason, is_aborted, is_timeout, without_path
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Diagnostic, Severity
from orchweb.hot.diagnostics.spelling import listed
from orchweb.resources.cloud_types.refusals import hint_for


class CauseFinder:
    """`began` is the time at which the stack's latest operation began."""

    def __init__(self, rebuilt: RebuiltTree, began: datetime) -> None:
        self._rebuilt, self._began = rebuilt, began
        self._aborted: list[str] = []
        self._followers: dict[ResourceState, list[str]] = {}

    def find(self) -> list[Diagnostic]:
        root = self._rebuilt.node
        found = self._stack(root, timed_out=False)
        if root.state.status is Status.COMPLETE:
            return [cause.as_warning() for cause in found]
        if root.state.status is Status.FAILED and not any(cause.is_error for cause in found):
            found += from_reason_alone(root, root.state.reason)
        if self._aborted and (first := next((cause for cause in found if cause.is_error), None)):
            whom = "itself" if len(self._aborted) == 1 else "themselves"
            note = f"Heat aborted {listed(self._aborted)}, which did not fail by {whom}."
            hint, identity = " ".join(filter(None, (first.hint, note))), attrgetter("code", "file", "line")
            found = [
                replace(cause, hint=hint) if identity(cause) == identity(first) else cause for cause in found
            ]
        return found

    def _stack(self, stack: StackNode, timed_out: bool) -> list[Diagnostic]:
        state = stack.state
        has_failed = state.status is Status.FAILED
        timed_out |= has_failed and is_timeout(state.reason)
        nodes = [node for node in stack.nodes.values() if node in self._rebuilt.own_errors]
        found = [cause for node in nodes for cause in self._resource(node, timed_out)]
        if has_failed and (state.reason.startswith("Error in ") or not (found or timed_out)):
            found += self._unstarted(stack, nodes)
        return found

    def _resource(self, node: ResourceNode, timed_out: bool) -> list[Diagnostic]:
        state = node.state
        has_failed = state.status is Status.FAILED
        is_running = state.status is Status.IN_PROGRESS or (bool(state.paused_at) and not has_failed)
        if has_failed and state.updated_at < self._began and self._rebuilt.root.status is Status.IN_PROGRESS:
            return []  # The failure is left from an earlier operation, and this one has yet to reach it.
        timed_out |= has_failed and is_timeout(state.reason)
        below = self._stack(node.child, timed_out) if node.child and state.nested else []
        if not (is_running or has_failed):
            return [cause.as_warning() for cause in below]
        if any(cause.is_error for cause in below):
            state.role = FailureRole.THROUGH
            return below
        if not (is_running or is_aborted(state.reason)):
            return below + self._blame(state, self._own(node))
        if timed_out:
            return below + self._blame(state, [_still_running(state)])
        if has_failed:
            state.role = FailureRole.BLOCKED
            self._aborted += [] if state.nested else [str(state.address)]
        return below

    def _own(self, node: ResourceNode) -> list[Diagnostic]:
        state, words = node.state, without_path(node.state.reason)
        if ours := self._confirmed(node, words):
            return ours
        if state.reason.count("resources") > 1 or "Error in " in state.reason:
            # What the reason names lies in a child that could not be read, or in an output.
            reason = in_order(node.stack, Reason(state.reason))
            trail = follow(node.stack, reason)
            if trail.steps > 1 and not trail.doubt:
                return [_at_end_of(trail, reason)]
        deployment = self._rebuilt.deployments.get(state.physical_id)
        problem = problem_in(words, state.reason, (), deployment)
        return [named_in(node, problem, words) or diagnose(problem, state.stack, state)]

    def _confirmed(self, node: ResourceNode, words: str) -> list[Diagnostic]:
        return [error for error in self._rebuilt.own_errors[node] if is_confirmed_by(error, words)]

    def _unstarted(self, stack: StackNode, nodes: list[ResourceNode]) -> list[Diagnostic]:
        """Heat fails a stack, and no resource, if it cannot resolve what a resource is to be given."""
        found, reason = [], Reason(stack.state.reason)
        for node in nodes:
            errors = self._confirmed(node, reason.text)
            if errors and node.state.status is Status.COMPLETE and self._is_untouched(node.state):
                found += self._blame(node.state, errors)
        if not found and (trail := follow(stack, reason)).output is not None:
            return [_at_end_of(trail, reason)]
        return found

    def _is_untouched(self, state: ResourceState) -> bool:
        is_update = self._rebuilt.root.action is Action.UPDATE
        return state.action is Action.INIT or (is_update and state.updated_at < self._began)

    def _blame(self, state: ResourceState, errors: list[Diagnostic]) -> list[Diagnostic]:
        state.role = FailureRole.THROUGH if all(error.output for error in errors) else FailureRole.CAUSE
        chain = (state, *reversed(state.stack.owners))
        blocked = [address for link in chain for address in self._block(link)]
        return [replace(error, blocked=tuple(blocked[:MAX_BLOCKED])) for error in errors]

    def _block(self, state: ResourceState) -> list[str]:
        """Mark what depends on a resource and was not started, and return the addresses."""
        if state not in self._followers:
            held, found = {state.id}, []
            members = state.stack.members.values()
            waiting = {
                member: {edge.on for edge in member.edges} for member in members if self._is_untouched(member)
            }
            while more := [member for member, ids in waiting.items() if member.id not in held and held & ids]:
                held.update(member.id for member in more)
                found += more
            for follower in found:
                follower.role = follower.role or FailureRole.BLOCKED
            self._followers[state] = [str(follower.address) for follower in found]
        return self._followers[state]


def _still_running(state: ResourceState) -> Diagnostic:
    waited = f"waiting for {state.waiting_for}" if state.waiting_for else "still running"
    message = "The operation's time ran out while {name} was {reason}."
    name = str(state.address) if state.stack.is_group else state.name
    return diagnose(codes.TIMED_OUT(message, name=name, reason=waited), state.stack, state)


def from_reason_alone(root: StackNode, text: str) -> list[Diagnostic]:
    """For a failure of which nothing is left, or could be read, but its reason."""
    trail = follow(root, reason := in_order(root, Reason(text)))
    if not trail.steps:
        if len(subjects := subjects_under(root, text)) == 1:
            return [subjects[0].diagnostic(text)]
        code = codes.TIMED_OUT if is_timeout(text) else codes.RESOURCE_FAILED
        problem = code("{reason}", reason=text or "Heat gives no reason.", hint=hint_for(text))
        return [diagnose(problem, root.state)]
    return [_at_end_of(trail, reason), *([partial_trace(trail.doubt)] if trail.doubt else ())]


def _at_end_of(trail: Trail, reason: Reason) -> Diagnostic:
    """An output that Heat calls broken becomes so, unless our own evaluation has already found why."""
    if trail.output is None:
        return trail.diagnostic(reason)
    if not trail.stack.state.outputs:
        trail.stack.resolve_outputs()
    output = trail.stack.state.outputs[trail.output]
    if not output.errors:
        output.value, output.errors, output.is_cause = None, [trail.diagnostic(reason)], True
    return replace(output.errors[0], severity=Severity.ERROR)


def explain_output_error(root: StackNode, name: str, error: str) -> None:
    """Explain a root output by Heat's words, if our own evaluation lacked the values to find its error."""
    output, reason = root.state.outputs[name], Reason(error)
    if output.errors:
        return
    trail = follow(root, reason)
    if trail.output is not None:
        output.errors = [_at_end_of(trail, reason)]
    elif name in root.template.outputs:
        _at_end_of(Trail(root, output=name), reason)
    else:
        output.note = error


def broken_outputs(stack: StackState) -> list[Diagnostic]:
    stacks = [stack, *(resource.nested for resource in stack.walk() if resource.nested)]
    outputs = (output for state in stacks for output in state.outputs.values() if output.is_cause)
    return [error.as_warning() for output in outputs for error in output.errors]
