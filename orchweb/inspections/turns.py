"""One turn of a watch: list the project's stacks in Heat, and read as many changed ones as the budget allows.

A turn keeps nothing in memory for the next. What is left to do is found again, by comparing the next listing
with the copies, so a turn may be cut off anywhere.
"""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from http import HTTPStatus

from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from orchweb.accounts.models import Project
from orchweb.database import OUTAGES
from orchweb.heat.access import Access
from orchweb.heat.client import CredentialsError, Heat, HeatError, NoHeatError, stack_path
from orchweb.heat.inspection import fetch
from orchweb.heat.inspection.listing import ListedStack, has_failed, is_deleted, list_stacks
from orchweb.heat.inspection.reading import Record, entries, text
from orchweb.inspections import copies, endings
from orchweb.inspections.models import Copy, Forgotten, Watch
from orchweb.inspections.operations import our_fault
from orchweb.inspections.watches import SEEK_HEAT_AGAIN
from orchweb.stacks.workers.activity import activity

logger = logging.getLogger(__name__)

REQUESTS_A_TURN = 100
LONGEST_TURN = timedelta(minutes=1)
"""Past either of these, a turn ends with the stack that it is reading."""
BUSY_PAUSE = timedelta(seconds=5)
IDLE_PAUSE = timedelta(seconds=30)
LONGEST_PAUSE = timedelta(minutes=15)
REST_FACTOR = 4
"""A pause is at least so many times as long as the listing took, which spares a Heat that is slow."""
WHOLE_TRIES = 2
"""How often a reading that Heat left unanswered in part is dropped, before it is stored with its gaps."""
LEASE = timedelta(minutes=5)
"""It is renewed for each stack."""


class _TurnLostError(Exception):
    """The watch has been stopped, or another worker has taken it."""


def take_turn(watch_id: int) -> None:
    lease = timezone.now() + LEASE
    row = Watch.objects.filter(pk=watch_id)
    if row.due().update(due_at=None, leased_until=lease) and (watch := row.select_related("cloud").first()):
        _Turn(watch, lease).take()


def _pause_after(failures: int) -> timedelta:
    return min(BUSY_PAUSE * (1 << min(failures, 20)), LONGEST_PAUSE)


class _Turn:
    def __init__(self, watch: Watch, lease: datetime) -> None:
        self._watch, self._lease, self._start = watch, lease, timezone.now()
        self._project_id = watch.cloud.project_id
        self._live = Copy.objects.filter(stack__project_id=self._project_id, stack__deleted_at=None)
        self._live = self._live.defer("access", "checkout")

    @property
    def _row(self) -> QuerySet[Watch]:
        return Watch.objects.filter(pk=self._watch.pk, leased_until=self._lease)

    def take(self) -> None:
        retry_after = _pause_after(self._watch.failures + 1)
        try:
            self._end(self._look())
        except _TurnLostError:
            pass
        except NoHeatError as error:
            # A Heat that has left the catalogue is news, and a cloud that never had one is not.
            if self._watch.copies.exists():
                self._end(retry_after, str(error))
            else:
                self._end(SEEK_HEAT_AGAIN, has_heat=False)
        except CredentialsError as error:  # Trying a refused password again could lock the account.
            self._end(None, str(error), has_heat=self._watch.has_heat)
        except HeatError as error:
            self._end(retry_after, str(error), has_heat=self._watch.has_heat)
        except OUTAGES:
            raise
        except Exception as error:
            logger.exception("Watching the Heat of the cloud %s broke down.", self._watch.cloud)
            self._end(retry_after, our_fault(error))

    def _end(self, pause: timedelta | None, problem: str = "", *, has_heat: bool = True) -> None:
        """Whoever has woken the watch meanwhile gets another turn at once."""
        watch = self._watch
        is_news = (problem, has_heat) != (watch.problem, watch.has_heat)
        self._row.update(
            leased_until=None,
            due_at=F("due_at") if pause is None else Coalesce("due_at", Value(timezone.now() + pause)),
            problem=text(problem),
            has_heat=has_heat,
            failures=watch.failures + 1 if problem else 0,
            version=F("version") + int(is_news),
        )

    def _hold(self, **fields: object) -> None:
        lease = timezone.now() + LEASE
        if not self._row.update(leased_until=lease, **fields):
            raise _TurnLostError
        self._lease = lease

    def _look(self) -> timedelta:
        """Return the pause until the next turn."""
        self._heat: Heat = Access.from_json({"account": self._watch.cloud.credentials}).connect(shared=True)
        listed = {stack.id: stack for stack in list_stacks(self._heat)}
        rest = max(BUSY_PAUSE, (timezone.now() - self._start) * REST_FACTOR)
        self._hold(listed_at=timezone.now())
        mine = self._live.filter(watch=self._watch)
        # Those that have gone come first, so that one which is made again gets its name.
        gone = [copy for copy in mine.all() if copy.heat_id not in listed and not copy.is_put_off]
        if not self._work({copy: partial(self._confirm_deleted, copy) for copy in gone}):
            return rest
        self._enter(listed)
        wanted = [
            copy for copy in mine.all() if copy.heat_id in listed and _needs_look(copy, listed[copy.heat_id])
        ]
        wanted.sort(key=lambda copy: _urgency(copy, listed[copy.heat_id]))
        if not self._work({copy: partial(self._read, copy, listed[copy.heat_id]) for copy in wanted}):
            return rest
        due_at = mine.exclude(due_at=None).order_by("due_at").values_list("due_at", flat=True).first()
        return max(rest, min(IDLE_PAUSE, due_at - timezone.now()) if due_at else IDLE_PAUSE)

    def _work(self, jobs: dict[Copy, Callable[[], None]]) -> bool:
        """Return whether the budget was enough. A stack that cannot be read holds up no other."""
        for done, (copy, job) in enumerate(jobs.items()):
            is_late = done and timezone.now() - self._start > LONGEST_TURN
            if is_late or self._heat.requests >= REQUESTS_A_TURN or activity.ending.is_set():
                return False
            self._hold()
            try:
                job()
            except (CredentialsError, *OUTAGES):
                raise
            except Exception as error:
                problem = str(error)
                if not isinstance(error, HeatError):
                    logger.exception("Reading the stack %s from Heat broke down.", copy.heat_id)
                    problem = our_fault(error)
                copies.note_failure(copy, problem, due_at=timezone.now() + _pause_after(copy.failures + 1))
        return True

    def _confirm_deleted(self, copy: Copy) -> None:
        """A stack can be missing from a listing that changed between two of its pages."""
        try:
            body = self._heat.get(stack_path(copy.heat_name, copy.heat_id), resolve_outputs="false")
        except HeatError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            copies.bury(copy, None)
            return
        if not is_deleted(stack := Record.of(entries(body.get("stack")), "stack")):
            raise HeatError("Heat has the stack, but no longer lists it.")
        copies.bury(copy, stack)

    def _enter(self, listed: dict[str, ListedStack]) -> None:
        """See that each listed stack has a copy with a working watch, unless it has been forgotten."""
        watch = self._watch
        tended = self._live.filter(watch=watch) | self._live.filter(watch__failures=0)
        covered = {*tended.values_list("heat_id", flat=True), *self._forgotten()}
        known = set(listed if watch.known is None else watch.known)
        for stack in listed.values():
            if activity.ending.is_set():
                return
            if stack.id not in covered:
                told = endings.past_told(stack.record) if stack.id in known else endings.nothing_told()
                self._enter_one(stack, told)
        if watch.known is None or known != listed.keys():
            self._hold(known=sorted(listed), version=F("version") + 1)
            watch.forgotten.filter(heat_id__in=set(self._forgotten()) - listed.keys()).delete()

    def _forgotten(self) -> "QuerySet[Forgotten, str]":
        rows = Forgotten.objects.filter(watch__cloud__project_id=self._project_id)
        return rows.values_list("heat_id", flat=True)

    def _enter_one(self, stack: ListedStack, told: endings.Told) -> None:
        listed = stack.reading(self._heat.endpoint)
        sketched = copies.sketch(self._project_id, listed)
        with transaction.atomic():
            # Two clouds of a project may both lead to this stack.
            Project.objects.select_for_update(no_key=True).get(pk=self._project_id)
            self._hold()
            if not self._forgotten().filter(heat_id=stack.id).exists():
                copies.enter(self._watch, listed, sketched, told)

    def _read(self, copy: Copy, stack: ListedStack) -> None:
        """A listing does not show the progress of single resources, so events are asked for that."""
        heat, missed = self._heat, self._heat.unanswered
        is_listed_as_before = copy.fingerprint == stack.fingerprint and not copy.failures
        if is_listed_as_before and fetch.mark_of(heat, stack.record.body) == copy.mark:
            # A stack can be stuck in progress for months.
            pause = min(max(BUSY_PAUSE, (timezone.now() - copy.read_at) / REST_FACTOR), LONGEST_PAUSE)
            self._live.filter(pk=copy.pk, due_at=copy.due_at).update(due_at=timezone.now() + pause)
            return
        try:
            reading = fetch.read_identified(heat, stack.record.name, stack.id)
        except HeatError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                raise HeatError("Heat lists the stack, but did not find it when asked.") from None
            raise
        if is_deleted(reading.root):
            copies.bury(copy, reading.root)
        elif heat.unanswered > missed and reading.gaps and copy.failures < WHOLE_TRIES:
            raise HeatError(reading.gaps[0])
        else:
            copies.replace(copy, reading, stack.fingerprint)


def _needs_look(copy: Copy, stack: ListedStack) -> bool:
    if copy.failures:
        return not copy.is_put_off
    return copy.fingerprint != stack.fingerprint or bool(copy.due_at and copy.due_at <= timezone.now())


def _urgency(copy: Copy, stack: ListedStack) -> tuple[bool, bool, bool, datetime]:
    """First what has changed, then a first pass, its failures foremost, and last what may have moved on."""
    is_backlog = copy.is_sketch and not copy.due_at
    is_sound = is_backlog and not has_failed(stack.record)
    return copy.fingerprint == stack.fingerprint, is_backlog, is_sound, copy.read_at
