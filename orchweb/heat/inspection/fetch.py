"""Reads a whole stack in a few requests, whatever its size. What fails to be read does not stop the rest."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http import HTTPStatus
from operator import attrgetter
from urllib.parse import quote

from orchweb.engine.implementation import is_built_in
from orchweb.engine.state import Action, Status
from orchweb.heat.client import Heat, HeatError, stack_path
from orchweb.heat.inspection.reading import Json, Reading, Record, entries, text
from orchweb.hot.environment.registry import is_template_name

THREADS = 8
EVERY_LEVEL = 100
"""Heat lowers it to its own limit on nesting."""
EVENTS_A_PAGE = 1_000
MAX_EVENTS = 20_000
STACKS_A_REQUEST = 80
"""Their ids make a URL of under 4 KB, which any proxy takes."""

Progress = Callable[[str], None]


def read(heat: Heat, name_or_id: str, progress: Progress = lambda _: None) -> Reading:
    """Raises `HeatError` only if not even the stack's status can be had."""
    return read_identified(heat, *heat.find(name_or_id), progress)


def read_identified(heat: Heat, name: str, stack_id: str, progress: Progress = lambda _: None) -> Reading:
    with ThreadPoolExecutor(THREADS, thread_name_prefix="heat") as pool:
        return _Fetcher(heat, (name, stack_id), pool, progress).read()


def read_exactly(heat: Heat, name_or_id: str, progress: Progress = lambda _: None) -> Reading:
    """For what acts on the result: the stack at one moment, with no gaps, and without its events."""
    with ThreadPoolExecutor(THREADS, thread_name_prefix="heat") as pool:
        reading = _Fetcher(heat, found := heat.find(name_or_id), pool, progress).read(with_events=False)
    if reading.gaps:
        raise HeatError(" ".join(reading.gaps[:3]))
    if not reading.in_progress:
        latest = Record.of(
            entries(heat.get(stack_path(*found), resolve_outputs="false").get("stack")), "stack"
        )
        if (latest.action, latest.status, latest.updated_at) != attrgetter("action", "status", "updated_at")(
            reading.root
        ):
            raise HeatError(f"The stack {found[0]} changed in Heat while it was being read. Try again.")
    return reading


def has_changed(heat: Heat, name: str, stack_id: str, mark: str) -> bool:
    """Whether a reading with this mark is out of date. It costs Heat far less than a new one."""
    stack = entries(heat.get(stack_path(name, stack_id), resolve_outputs="false").get("stack"))
    return mark_of(heat, stack) != mark


def mark_of(heat: Heat, stack: Json) -> str:
    """The mark that a reading would have now. `stack` is Heat's summary of it."""
    latest = Reading(stack=stack)
    path = stack_path(latest.root.name, latest.id)
    with suppress(HeatError):
        latest.events = _list(heat, f"{path}/events", nested_depth=EVERY_LEVEL, sort_dir="desc", limit=1)
        if not latest.events:
            latest.events = _list(heat, f"{path}/events", sort_dir="desc", limit=1)
    return latest.mark


def _list(heat: Heat, path: str, **query: object) -> list[Json]:
    noun = path.rpartition("/")[2]
    if not isinstance(found := heat.get(path, **query).get(noun), list):
        raise HeatError(f"The answer has no list of {noun}.")
    return list(map(entries, found))


def _is_deployment(record: Record) -> bool:
    """The registry may have given the type any name."""
    signs = "Deployment" in record.type, "Deployment to server" in record.reason
    has_outputs = "deploy_stdout" in entries(record.body.get("attributes"))
    return (any(signs) or has_outputs) and bool(record.physical_id) and not record.nested[1]


def _operator_mapped(owners: list[Record], environment: Json) -> list[Record]:
    """One resource of each type that has a nested stack, though nothing that we hold says of what."""
    mapped = entries(environment.get("resource_registry"))
    by_type = {owner.type: owner for owner in owners if environment and owner.type not in mapped}
    return [owner for name, owner in by_type.items() if not (is_template_name(name) or is_built_in(name))]


class _Fetcher:
    def __init__(self, heat: Heat, stack: tuple[str, str], pool: ThreadPoolExecutor, tell: Progress) -> None:
        self._heat, self._pool, self._tell = heat, pool, tell
        self._id, self._path = stack[1], stack_path(*stack)
        self._reading = Reading(heat.endpoint)

    def read(self, *, with_events: bool = True) -> Reading:
        reading, pool = self._reading, self._pool
        jobs = [pool.submit(self._stack), *([pool.submit(self._events)] if with_events else ())]
        jobs += (pool.submit(self._source, part) for part in ("template", "files", "environment"))
        self._resources()
        records = list(map(Record.of, reading.resources))
        owners = [record for record in records if record.nested[1]]
        jobs += (
            pool.submit(self._nested, owners[start : start + STACKS_A_REQUEST])
            for start in range(0, len(owners), STACKS_A_REQUEST)
        )
        self._deployments(list(filter(_is_deployment, records)))
        for job in jobs:
            job.result()
        list(pool.map(self._provided, _operator_mapped(owners, reading.environment)))
        reading.gaps = sorted(set(reading.gaps))
        return reading

    @contextmanager
    def _noting_failure(self, what: str) -> Iterator[None]:
        try:
            yield
        except HeatError as error:
            self._reading.gaps.append(f"{what} could not be read. {error}")

    def _stack(self) -> None:
        """Heat works out the outputs on every request, which may be slow or go wrong."""
        try:
            body = self._heat.get(self._path)
        except HeatError as error:
            body = self._heat.get(self._path, resolve_outputs="false")
            self._reading.gaps.append(f"The outputs could not be read. {error}")
        self._reading.stack = entries(body.get("stack"))
        if not self._reading.stack.get("stack_status") or not self._reading.id:
            raise HeatError(f"The answer from {self._heat.endpoint} does not describe a stack.")
        self._tell(f"status: {text(self._reading.stack['stack_status'])}")

    def _source(self, part: str) -> None:
        with self._noting_failure(f"The {part}"):
            setattr(self._reading, part, body := self._heat.get(f"{self._path}/{part}"))
            self._tell(f"files: {len(body)}" if part == "files" else part)

    def _provided(self, owner: Record) -> None:
        with self._noting_failure(f"The template of {owner.type}"):
            template = self._heat.get(f"{stack_path(*owner.nested)}/template")
            if "heat_template_version" in template:
                self._reading.provided[owner.type] = template

    def _events(self) -> None:
        found: dict[str, Json] = {}
        with self._noting_failure("Some or all of the events"):
            self._page(found, nested_depth=EVERY_LEVEL)
            if not found:  # Heat finds the nested stacks, and the root too, by way of their resources.
                self._page(found)
        oldest_first = list(found.values())[::-1]  # Times are whole seconds, so Heat's order settles ties.
        self._reading.events = sorted(oldest_first, key=lambda event: text(event.get("event_time")))
        self._tell(f"events: {len(found)}")

    def _page(self, found: dict[str, Json], **query: object) -> None:
        """A short page need not be the last, since a Heat may have a lower limit of its own."""
        query |= {"sort_dir": "desc", "limit": EVENTS_A_PAGE}
        while len(found) < MAX_EVENTS:
            page = _list(self._heat, f"{self._path}/events", **query)
            new = {text(event.get("id")): event for event in page if text(event.get("id")) not in found}
            if not new:
                return
            found |= new
            query["marker"] = page[-1].get("id")
        self._reading.gaps.append(f"Only the latest {len(found):,} events were read.")

    def _resources(self) -> None:
        """For details Heat asks the cloud about each resource, and one bad child fails a whole listing."""
        reading, path = self._reading, f"{self._path}/resources"
        try:
            reading.resources = _list(self._heat, path, nested_depth=EVERY_LEVEL, with_detail="true")
        except HeatError as error:
            try:
                reading.resources = _list(self._heat, path, nested_depth=EVERY_LEVEL)
            except HeatError:
                self._level_by_level()
            if reading.resources:
                reading.gaps.append(f"The resources' attributes could not be read. {error}")
        self._tell(f"resources: {len(reading.resources)}")

    def _level_by_level(self) -> None:
        def members(owner: Record | None) -> list[Json]:
            what = f"The nested stack {owner.nested[0]} of {owner.name}" if owner else "The resources"
            with self._noting_failure(what):
                return _list(self._heat, f"{stack_path(*owner.nested) if owner else self._path}/resources")
            return []

        seen, level = {"", self._id}, members(None)
        while level:
            self._reading.resources += level
            self._tell(f"resources so far: {len(self._reading.resources)}")
            owners = {
                record.nested[1]: record for record in map(Record.of, level) if record.nested[1] not in seen
            }
            seen |= owners.keys()
            level = [body for found in self._pool.map(members, owners.values()) for body in found]

    def _nested(self, owners: list[Record]) -> None:
        """A listing of resources does not show that a child has been deleted, nor why one has failed."""
        with self._noting_failure("The status of the nested stacks"):
            shown = dict.fromkeys(("show_nested", "show_hidden"), "true")
            listed = _list(self._heat, "/stacks", id=[owner.nested[1] for owner in owners], **shown)
            by_id = {text(summary.get("id")): summary for summary in listed}
            for owner in owners:
                if summary := by_id.get(owner.nested[1]) or self._unlisted(owner):
                    self._reading.nested.append(summary)

    def _unlisted(self, owner: Record) -> Json | None:
        """The child has been deleted, or is in a project that these credentials can read but not list."""
        name = owner.nested[0]
        try:
            summary = entries(self._heat.get(stack_path(*owner.nested), resolve_outputs="false").get("stack"))
        except HeatError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
        else:
            if summary.get("stack_status") != "DELETE_COMPLETE":
                return summary
        if owner.action is not Action.DELETE:
            self._reading.gaps.append(f"The nested stack {name} of {owner.name} has been deleted.")
        return None

    def _deployments(self, records: list[Record]) -> None:
        """Many are read in one listing, which holds all those of the project."""
        deployments, unread = self._reading.deployments, {record.physical_id: record for record in records}
        if len(unread) > THREADS:
            with self._noting_failure("The list of software deployments"):
                listed = _list(self._heat, "/software_deployments")
                deployments += (body for body in listed if text(body.get("id")) in unread)
            for body in deployments:
                unread.pop(text(body["id"]), None)
            unread = {key: record for key, record in unread.items() if record.status is Status.FAILED}
        deployments += filter(None, list(self._pool.map(self._deployment, unread.values())))
        if records:
            self._tell(f"deployments: {len(deployments)}")

    def _deployment(self, record: Record) -> Json:
        with self._noting_failure(f"The script output of {record.name}"):
            try:
                body = self._heat.get(f"/software_deployments/{quote(record.physical_id, safe='')}")
                return entries(body.get("software_deployment"))
            except HeatError as error:
                # An unsent deployment has no record, nor has a type that is only named like one.
                if error.status != HTTPStatus.NOT_FOUND or "Deployment to server" in record.reason:
                    raise
        return {}
