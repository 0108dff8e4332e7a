"""Puts a stack's resources where they will be when an operation starts, for that operation's plan."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from orchweb.database import snapshot
from orchweb.engine.apply.transitions import baseline
from orchweb.engine.blueprint.model import Blueprint
from orchweb.engine.diagnose import diagnose, unlocated, without_secrets
from orchweb.engine.plan.validate import Validation
from orchweb.engine.refactoring.asked_moves import AskedMoves
from orchweb.engine.refactoring.moves import Shift
from orchweb.engine.refactoring.relocation import Relocation
from orchweb.hot.address import Address
from orchweb.hot.problems import Problem
from orchweb.stacks.models import Revision, Run, Stack
from orchweb.stacks.operations.errors import InvalidError
from orchweb.stacks.operations.inquiry import examine
from orchweb.stacks.operations.protection import MAX_NAMED
from orchweb.stacks.storage import moves, rows
from orchweb.stacks.storage.transitions import converging


class Mover:
    """`shifts` are those that the operation makes unasked, as a rollback or a restore does."""

    def __init__(self, stack: Stack, shifts: Sequence[Shift] = ()) -> None:
        self._stack, self._shifts = stack, list(shifts)
        self._asked: AskedMoves | None = None
        self._warnings: list[Problem] = []
        with snapshot():
            self.state = rows.load_state(stack.pk)
            runs = Run.objects.filter(pk=stack.pk)
            pending, stack.protected = runs.values_list("pending_moves", "stack__protected").get()
        examine(stack, self.state)
        self._pending = rows.shifts_of(pending)
        self._relocation = Relocation(self.state, planned=True)
        self._relocation.apply([*self._pending, *shifts])

    def move(self, asked: Mapping[str, str], spellings: Mapping[str, Address], blueprint: Blueprint) -> None:
        """Make the moves that a user asks for. Raises `InvalidError`."""
        if not asked:
            return
        self._asked = AskedMoves(asked, self.state, moves.latest_asked(self._stack), spellings)
        self._warnings = self._asked.leave_out_repeats(lambda: self._is_repeat(blueprint))
        _refuse(self._asked.mistakes())
        if shift := frozenset(self._asked.moves):
            self._relocation.apply([shift])
            self._shifts.append(shift)
        _refuse(self._asked.collisions())

    def _is_repeat(self, blueprint: Blueprint) -> bool:
        """Whether this is the last deploy over again, or a second try at one that moved and failed."""
        stack = self._stack
        whole = baseline(converging(stack))
        built = stack.operations.get(pk=whole).revision if whole else None
        is_mending = bool(moves.made_since(stack, whole)) and not _has_files_of(built, blueprint)
        return is_mending or _has_files_of(stack.revision, blueprint)

    def finish(self, validation: Validation) -> None:
        """Add the moves to the validation that has used `state` up, with what is wrong with them."""
        validation.relocation, validation.shifts = self._relocation, self._shifts
        validation.pending_shifts = self._pending
        found = [unlocated(warning, path="moves") for warning in self._warnings]
        misfits = self._asked.misfits(validation) if self._asked and validation.node else ()
        for problem, state in islice(misfits, MAX_NAMED):
            found.append(diagnose(problem, state.stack, state) if state else unlocated(problem, path="moves"))
        validation.occurrences += (without_secrets(diagnostic, validation.secrets) for diagnostic in found)


def _has_files_of(revision: Revision | None, blueprint: Blueprint) -> bool:
    return revision is not None and blueprint.files.items() <= revision.load().files.items()


def _refuse(problems: Iterable[Problem]) -> None:
    if diagnostics := [unlocated(problem, path="moves") for problem in islice(problems, MAX_NAMED)]:
        raise InvalidError(diagnostics[0].message, diagnostics)
