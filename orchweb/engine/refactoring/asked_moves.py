"""Reads the moves that a user asks for, and checks them against the stack and its new templates."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from orchweb.engine.plan.validate import Validation
from orchweb.engine.refactoring.moves import Move, Shift
from orchweb.engine.refactoring.relocation import standing_at
from orchweb.engine.refactoring.targets import Targets
from orchweb.engine.state import ResourceState, StackState
from orchweb.hot import codes
from orchweb.hot.address import Address
from orchweb.hot.diagnostics.spelling import suggest
from orchweb.hot.problems import Problem
from orchweb.hot.values import Value


class AskedMoves:
    """`asked` has each new address by the old, as they were written.

    `root` is the state before them, and `latest` are the last moves that were asked for in it.
    """

    def __init__(
        self, asked: Mapping[str, str], root: StackState, latest: Shift, spellings: Mapping[str, Address]
    ) -> None:
        self._latest = latest
        self._standing = {
            address: tried
            for address, namesakes in standing_at(root).items()
            if (tried := [state for state in namesakes if not state.untried])
        }
        known = {str(address): address for address in (*(move.old for move in latest), *self._standing)}
        wanted = {str(move.new): move.new for move in latest} | dict(spellings)
        self._old_states: dict[Move, list[ResourceState]] = {}
        self.moves = self._without_stopovers(
            [Move(Address.read(old, known), Address.read(new, wanted)) for old, new in asked.items()]
        )

    def _without_stopovers(self, moves: list[Move]) -> list[Move]:
        """With nothing at b, a=b and b=c mean a=c."""
        onward = {move.old: move for move in moves if move.old not in self._standing}
        direct, used, ends = [], set(), {move.new for move in moves}
        for move in moves:
            end = move.new
            while (move.old in self._standing or move.old not in ends) and end in onward and end not in used:
                used.add(end)
                end = onward[end].new
            direct.append(Move(move.old, end))
        return [move for move in direct if move.old not in used]

    def leave_out_repeats(self, is_repeat: Callable[[], bool]) -> list[Problem]:
        """Drop those of the latest moves, if the whole request is a repeat or they cannot be made again."""
        again = [move for move in self.moves if move in self._latest]
        if not again or not (is_repeat() or any(move.old not in self._standing for move in again)):
            return []
        self.moves = [move for move in self.moves if move not in self._latest]
        message, hint = "{old} has already been moved to {new}.", "The move is left out."
        return [_problem(message, move, hint).as_warning() for move in again]

    def mistakes(self) -> Iterator[Problem]:
        """What is wrong whatever the templates say. Call this before the moves are made."""
        sources, ends = Counter(move.old for move in self.moves), Counter(move.new for move in self.moves)
        for move in self.moves:
            if not (move.old.names and move.new.names) or "" in move.new.names:
                yield _problem("{old!r} to {new!r} is no move: each side has to be an address.", move)
            elif move.old not in self._standing:
                hint = suggest(str(move.old), [str(address) for address in self._standing], "resources")
                yield _problem("The stack has no resource {old} to move.", move, hint)
            elif move.old == move.new:
                yield _problem("{old} is moved to where it is.", move)
            elif sources[move.old] > 1:
                yield _problem("{old} cannot move to {new}, and to another address too.", move)
            elif ends[move.new] > 1:
                yield _problem("{old} and another resource cannot both move to {new}.", move)
        self._old_states = {move: self._standing.get(move.old, []) for move in self.moves}

    def collisions(self) -> Iterator[Problem]:
        """Call this once the moves are made. What is of another type would have been replaced anyway."""
        for move, (state, *_) in self._old_states.items():
            is_unwrapped = move.old.names[: len(move.new.names)] == move.new.names
            evicted = set(state.stack.retired.named(state.name)) - set(state.stack.former(state.name))
            if not is_unwrapped and any(
                other.served and other.resource_type is state.resource_type for other in evicted
            ):
                hint = f"Move {move.new} away too, or delete it in an update before this one."
                yield _problem("{old} cannot move to {new}, since the stack has another there.", move, hint)

    def misfits(self, validation: Validation) -> Iterable[tuple[Problem, ResourceState | None]]:
        """What is wrong by the new templates, with the resource at whose definition that lies."""
        targets = Targets(validation)
        for move, states in self._old_states.items():
            if (node := targets.nodes.get(move.new)) is None:
                why, hint = targets.absence(move.new)
                yield _problem("{old} cannot move to {new}, since {why}.", move, hint, why=why), None
            elif all(node.implementation.resource_type.name != old.resource_type.name for old in states):
                message = "{old} has the type {was}, and {new} the type {type}. A move keeps the type."
                types = {"was": states[0].type, "type": node.definition.shown_type}
                yield _problem(message, move, None, **types).inside("type"), node.state
            elif all(old.stack is not node.stack.state for old in states):
                message = "{old} cannot move to {new}, since this update replaces what holds that."
                yield _problem(message, move), node.state


def _problem(message: str, move: Move, hint: str | None = None, **arguments: Value) -> Problem:
    return codes.BAD_MOVE(message, old=str(move.old)[:300], new=str(move.new)[:300], hint=hint, **arguments)
