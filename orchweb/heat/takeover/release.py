"""Has a Heat let go of a stack that has been taken over: Retain throughout, and then a delete.

A group's members can get a policy only in the group's own stack, and an update of a stack writes all those
inside it anew. So each stack is updated by itself, from the root down. Each step starts from what Heat
shows, so a release that was interrupted anywhere can simply be started again.
"""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus

from orchweb.engine.state import Action, Status
from orchweb.engine.tree import StackNode
from orchweb.heat.client import Heat, HeatError, stack_path
from orchweb.heat.inspection import fetch
from orchweb.heat.inspection.reading import Json, Reading, Record, entries, items
from orchweb.heat.inspection.tree import RebuiltTree
from orchweb.heat.plan.before import rebuild
from orchweb.heat.takeover import retaining
from orchweb.heat.takeover.holding import Holder, loose_ends, path_of
from orchweb.hot.limits import Limits

UPDATES_AT_ONCE = 20
MAX_NAMED = 5


class ReleaseRefusedError(HeatError):
    """Heat has answered, and going on might lose something."""


class _Writer(Heat):
    def __init__(self, heat: Heat) -> None:
        super().__init__(heat._session, heat.endpoint)

    def patch(self, path: str, body: Json) -> None:
        self._exchange(partial(self._session.patch, json=body), path)

    def delete(self, path: str) -> None:
        self._exchange(self._session.delete, path)


class Release:
    """Its methods raise `HeatError`. `tried` are the paths of the stacks that it has updated already.

    `note_deleting` gets True before the delete is sent, and False whenever Heat is seen not to have had one.
    """

    def __init__(
        self,
        heat: Heat,
        holder: Holder,
        limits: Limits,
        note_deleting: Callable[[bool], None],
        tried: Collection[str] = (),
    ) -> None:
        self._heat, self._holder, self._limits, self._note_deleting = heat, holder, limits, note_deleting
        self._path = stack_path(holder.heat_name, holder.heat_id)
        self.tried = list(tried)
        self._running = self.tried[-UPDATES_AT_ONCE:]

    def rehearse(self) -> int | None:
        """With GETs alone: refuse as `step` would, and count what to retain. None once Heat deletes."""
        if (root := self._root()) is None or root.action is Action.DELETE:
            return None
        reading = self._read()
        return (
            sum(map(retaining.needs_retaining, self._checked(reading).root.walk()))
            if _is_at_rest(reading)
            else 0
        )

    def step(self) -> str | None:
        """Do what can be done now, and say what is awaited. None once Heat has let go."""
        if (root := self._root()) is None:
            return None
        if root.status is Status.IN_PROGRESS:
            return f"Heat to {root.action.lower()} the stack"
        while self._running and self._status(self._running[0]).status is not Status.IN_PROGRESS:
            self._running.pop(0)
        if self._running or not _is_at_rest(reading := self._read()):
            return "Heat to update the nested stacks"
        with ThreadPoolExecutor(fetch.THREADS, thread_name_prefix="heat") as pool:
            top = self._checked(reading).node
            is_hooked = retaining.has_hooks(reading.environment)
            unsafe = [(top, reading.template)] if is_hooked else list(self._unsafe([top], pool))
        for stack, template in unsafe[:UPDATES_AT_ONCE]:
            self._retain(stack, template, reading)
        if unsafe:
            return "Heat to set the policy Retain"
        if _moment(self._read()) != _moment(reading):
            return "the stack to stop changing"
        self._note_deleting(True)
        _Writer(self._heat).delete(self._path)
        return "Heat to delete the stack"

    def _status(self, path: str) -> Record:
        record = Record.of(entries(self._heat.get(path, resolve_outputs="false").get("stack")), "stack")
        if record.action is Action.INIT:
            raise HeatError(f"The answer from {self._heat.endpoint} does not describe a stack.")
        return record

    def _root(self) -> Record | None:
        """None if the stack is gone. A 404 says so only where it comes from the Heat that had the stack."""
        try:
            root = self._status(self._path)
        except HeatError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            if self._heat.endpoint != self._holder.origin or "stacks" not in self._heat.get(
                "/stacks", limit=1
            ):
                raise ReleaseRefusedError(
                    f"The stack came from {self._holder.origin}, and {self._heat.endpoint} does not have it."
                ) from None
            return None
        if root.action is Action.DELETE and root.status is Status.FAILED:
            raise ReleaseRefusedError(
                f"Heat has failed to delete the stack, and no longer shows its policies. Finish that "
                f"there, and then release it again. Heat says: {root.reason}"
            )
        return None if root.action is Action.DELETE and root.status is Status.COMPLETE else root

    def _read(self) -> Reading:
        return fetch.read_exactly(self._heat, f"{self._holder.heat_name}/{self._holder.heat_id}")

    def _checked(self, reading: Reading) -> RebuiltTree:
        if reading.root.action is not Action.DELETE:
            self._note_deleting(False)
        if Holder.of(reading).fingerprint != self._holder.fingerprint:
            raise ReleaseRefusedError(
                "Heat has added, replaced or deleted resources since the stack was taken over. "
                "Give the stack back, and take it over anew."
            )
        rebuilt = rebuild(retaining.calmed(reading, self._limits), self._limits)
        found = [*loose_ends(rebuilt.node), *retaining.hazards(rebuilt.node)]
        reasons = [rebuilt.tree.secrets.mask(f"{entry.message} {entry.hint}") for entry in found[:MAX_NAMED]]
        if retaining.has_scoped_wildcards(reading.environment):
            reasons.append(
                "The registry maps a type below a wildcard under `resources`. Write those names out in Heat."
            )
        if items(self._heat.get(f"{self._path}/snapshots").get("snapshots")):
            reasons.append(
                "Heat would delete the stack's snapshots, with their backups. Delete those there first."
            )
        if reasons:
            raise ReleaseRefusedError(" ".join(reasons))
        return rebuilt

    def _unsafe(self, level: list[StackNode], pool: ThreadPoolExecutor) -> Iterator[tuple[StackNode, Json]]:
        """The topmost stacks whose delete might destroy something, with their templates.

        A policy has taken hold once the template has it, and a create or an update with that has completed.
        """
        holding = [
            stack for stack in level if any(map(retaining.needs_retaining, stack.state.members.values()))
        ]
        templates = pool.map(lambda stack: self._heat.get(f"{path_of(stack.state)}/template"), holding)
        unsafe = {
            stack: template
            for stack, template in zip(holding, templates, strict=True)
            if retaining.exposed(stack.state, template) or not _is_applied(stack)
        }
        yield from unsafe.items()
        if below := [
            node.child
            for stack in level
            if stack not in unsafe
            for node in stack.nodes.values()
            if node.child
        ]:
            yield from self._unsafe(below, pool)

    def _retain(self, stack: StackNode, template: Json, reading: Reading) -> None:
        state, path = stack.state, path_of(stack.state)
        if path in self.tried:
            said = stack.tree.secrets.mask(state.reason)
            raise ReleaseRefusedError(
                f"The policy Retain has not taken hold in {state.name}, "
                f"which is {state.action}_{state.status}. Heat says: {said}"
            )
        if not entries(template.get("resources")).keys() >= {
            name for name, member in state.members.items() if not member.untried
        }:
            raise ReleaseRefusedError(f"Heat has resources in {state.name} that its template lacks.")
        calm = retaining.calmed(reading, self._limits).files
        files = {key: content for key, content in calm.items() if content != reading.files[key]}
        body = retaining.update_of(stack, template, self._heat.get(f"{path}/environment"), files)
        _Writer(self._heat).patch(path, body)
        self.tried.append(path)
        self._running.append(path)


def _is_applied(stack: StackNode) -> bool:
    return stack.state.action in (Action.CREATE, Action.UPDATE) and stack.state.status is Status.COMPLETE


def _records(reading: Reading) -> list[Record]:
    return [
        reading.root,
        *(Record.of(body, "stack") for body in reading.nested),
        *map(Record.of, reading.resources),
    ]


def _is_at_rest(reading: Reading) -> bool:
    return all(record.status is not Status.IN_PROGRESS for record in _records(reading))


def _moment(reading: Reading) -> set[tuple[object, ...]]:
    return {
        (record.name, record.physical_id, record.action, record.status, record.updated_at)
        for record in _records(reading)
    }
