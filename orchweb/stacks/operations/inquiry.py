"""Asks a stack's cloud what stored state cannot tell: for a plan, or a server's console."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from orchweb.accounts.models import Membership
from orchweb.cloud.facts import Choices, QuotaSheet, RealCloud
from orchweb.cloud.protocol import CloudError, CloudObject, ObjectKind
from orchweb.engine.drift import is_comparable
from orchweb.engine.plan.quotas import Totals
from orchweb.engine.plan.validate import Validation
from orchweb.engine.state import HIDDEN_ID, ResourceState, StackState
from orchweb.hot.problems import Problem
from orchweb.hot.values import Unknown, Value, reveal
from orchweb.resources import cloud_init
from orchweb.resources.cloud_types.late_names import OwnNames
from orchweb.resources.cloud_types.refusals import hint_for
from orchweb.resources.drift.secrecy import masked
from orchweb.resources.memo import Memo
from orchweb.resources.nova import console
from orchweb.resources.nova.server import Server
from orchweb.resources.resource import Context
from orchweb.stacks import reports
from orchweb.stacks.clouds import cloud_of, real_cloud_of
from orchweb.stacks.drift.reading import MAX_CALLS, compare
from orchweb.stacks.guest_access import poll_access
from orchweb.stacks.models import LOCAL, Resource, Snapshot, Stack
from orchweb.stacks.operations.errors import ForbiddenError, UnsupportedError

T = TypeVar("T")
R = TypeVar("R")


def _ask_all(ask: Callable[[T], R], subjects: Sequence[T]) -> list[R]:
    with ThreadPoolExecutor(MAX_CALLS) as pool:
        return list(pool.map(ask, subjects))


def _fetched(resource: ResourceState) -> list[str]:
    """The attributes that something reads, and that a run gets from the cloud each time."""
    return [name for name in resource.resource_type.fetched_attributes if name in resource.attributes]


def examine(root: Stack, state: StackState) -> None:
    """Add to its state what the run would ask first: whether failed objects are sound, and attributes."""
    if doubtful := [resource for resource in state.walk() if resource.may_be_sound or _fetched(resource)]:
        context = Context.for_reading(cloud_of(root), poll_access)

        def ask(resource: ResourceState) -> None:
            with suppress(CloudError):
                if resource.may_be_sound:
                    resource.sound = resource.resource_type.is_sound(resource.draft(), context)
                if names := _fetched(resource):
                    resource.resource_type.observe(draft := resource.draft(), context, names)
                    resource.attributes |= {name: draft.attributes[name] for name in names}

        _ask_all(ask, doubtful)


def read_drift(root: Stack, state: StackState, *, repairing: bool) -> dict[ResourceState, Problem]:
    """Give the resources their `differences`, and return a warning if some could not be read.

    Little changes behind the back of the local cloud, so there only a repair reads them all. The stack's
    secrets are masked here, since the files of the plan need not call them secret.
    """
    reads_all = repairing or root.cloud != LOCAL
    wanted = (resource for resource in state.walk() if reads_all or resource.drift)
    comparison = compare(
        root, (resource for resource in wanted if is_comparable(resource, repairing=repairing))
    )
    secrets = cache(partial(reports.secrets_of, root))
    for resource, drifts in comparison.drifts.items():
        resource.differences = [masked(drift, secrets()) for drift in drifts]
    if repairing and comparison.failures:
        words = f"Nothing was repaired. {comparison.first_failure}"
        raise UnsupportedError(secrets().mask_reason(words))
    return {
        resource: replace(
            problem, template=f"This plan may not show all drift. {problem.template}"
        ).as_warning()
        for resource, problem in islice(comparison.failures.items(), 1)
    }


def look_ahead(root: Stack, validation: Validation) -> None:
    """On a real cloud, add what its quotas and its names say of a plan."""
    if validation.node and (cloud := real_cloud_of(root)):
        _check_names(validation, cloud)
        _check_quotas(validation, cloud)


def _check_names(validation: Validation, cloud: RealCloud) -> None:
    own, lists = OwnNames((*validation.root.walk(), *validation.walk_unopened())), Memo()
    mentions = [(node, mention) for node in validation.changing() for mention in own.mentions(node.state)]
    questions = list(dict.fromkeys(mention.question for _, mention in mentions))

    def offered(choices: Choices) -> list[str] | None:
        return lists.answer(choices, lambda: choices.read(cloud))

    answers = _ask_all(lambda question: question.ask(cloud, offered), questions)
    errors = dict(zip(questions, answers, strict=True))
    for node, mention in mentions:
        if error := errors[mention.question]:
            problem = mention.problem(error)
            is_sure = (
                validation.is_certain(node) and not validation.unopened
            )  # An unopened group may make it.
            validation.foretell(problem if is_sure else problem.as_warning(), node.state)


def _check_quotas(validation: Validation, cloud: RealCloud) -> None:
    """A quota that the cloud will not tell stops nothing."""

    planned = {
        key: node.state
        for node in validation.changing()
        for key in node.state.resource_type.answers_to(node.state)
    }

    @cache
    def existing(kind: ObjectKind, name: str) -> CloudObject:
        with suppress(CloudError):
            return cloud.get(kind, cloud.resolve(kind, name)) or {}
        return {}

    def find(kind: ObjectKind, name: Value) -> CloudObject:
        if isinstance(name, str) and (found := existing(kind, name)):
            return found
        named = (planned.get((constraint, str(name))) for constraint in kind.constraints)
        maker = name.referent if isinstance(name, Unknown) else next(filter(None, named), None)
        properties = maker.properties if isinstance(maker, ResourceState) else {}
        return {key: value for key, value in properties.items() if isinstance(value, int)}

    def read(sheet: QuotaSheet) -> dict[str, tuple[int, int | None]]:
        with suppress(CloudError):
            return sheet.read(cloud)
        return {}

    totals = Totals(validation, find)
    sheets = list(dict.fromkeys(quota.sheet for quota in totals.quotas))
    told = dict(zip(sheets, _ask_all(read, sheets), strict=True))
    totals.judge({quota: found for quota in totals.quotas if (found := told[quota.sheet].get(quota.key))})


def lost_copies(snapshot: Snapshot) -> list[str]:
    """The ids of a snapshot's backups and images that can no longer be restored from."""
    cloud = cloud_of(snapshot.stack)

    def is_lost(copy: tuple[ObjectKind, str]) -> bool:
        return (cloud.get(*copy) or {}).get("status") not in ("available", "restoring", "active")

    try:
        answers = _ask_all(is_lost, snapshot.copies)
    except CloudError as error:
        message = f"The cloud {snapshot.stack.cloud} could not be asked. {error.in_full}"
        raise UnsupportedError(message) from None
    return [object_id for (_, object_id), lost in zip(snapshot.copies, answers, strict=True) if lost]


def has_console(resource: Resource) -> bool:
    """A stack that was read from another Heat has no cloud to ask."""
    return resource.kind == Server.name and not resource.root.origin


def console_log(actor: Membership, server: Resource) -> str:
    """Masked for everyone, as a script's output is in the dashboard. Raises `RefusedError`."""
    if not actor.can_write:  # A guest may print a secret that it made itself, which no mask knows.
        raise ForbiddenError("A reader cannot see a server's console log.")
    if not has_console(server):
        raise UnsupportedError(
            f"{server.address} is not a server that orchweb runs, so it has no console log."
        )
    if not server.physical_id or server.root.deleted_at:
        raise UnsupportedError(f"{server.address} does not exist on the cloud, so it has no console log.")
    server_id = reveal(server.data.get("id") or server.data.get(HIDDEN_ID) or server.physical_id)
    secrets = reports.secrets_of(server.root)
    try:
        return cloud_init.masked(console.read(cloud_of(server.root), server_id), secrets)
    except CloudError as error:
        words = f"The cloud gave no console log for {server.address}: {error.in_full}", hint_for(str(error))
        raise UnsupportedError(secrets.mask_reason(" ".join(filter(None, words)))) from None
