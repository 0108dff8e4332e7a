"""Start and stop watching a cloud's Heat, and say how each watch stands. Nothing here calls Heat."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from msgspec import Struct

from orchweb.accounts import audit
from orchweb.accounts.models import Membership
from orchweb.inspections.models import Copy, Watch
from orchweb.stacks.models import CloudAccount, Run, Stack
from orchweb.stacks.operations.clouds import account_named, lock_clouds, require_admin
from orchweb.stacks.workers.queue import send

TAKE_TURN = "orchweb.watch_heat"
SEEK_HEAT_AGAIN = timedelta(days=1)
"""A cloud that has no Heat is asked this seldom whether it has got one."""


def wake(watch_id: int) -> None:
    Watch.objects.filter(pk=watch_id).update(due_at=timezone.now())
    send(TAKE_TURN, str(watch_id))


def follow_cloud(cloud: CloudAccount, *, is_new: bool, has_moved: bool, has_heat: bool, **_: object) -> None:
    """Watch a new cloud. Renewed credentials are tried at once, and another project starts afresh."""
    watches = Watch.objects.filter(cloud=cloud)
    if not (is_new or watches.exists()):
        return
    if has_moved:
        watches.delete()
    fields = {"has_heat": has_heat, "due_at": timezone.now() + SEEK_HEAT_AGAIN}
    watch, _created = Watch.objects.update_or_create(cloud=cloud, defaults=fields)
    if has_heat or watch.problem:
        wake(watch.pk)


@transaction.atomic
def start(actor: Membership, cloud: str, *, with_forgotten: bool = False) -> None:
    """If the cloud is watched already, its Heat is looked at now, even after a refusal."""
    require_admin(actor)
    lock_clouds(actor)
    watch, _ = Watch.objects.get_or_create(cloud=account_named(actor, cloud))
    if with_forgotten:
        watch.forgotten.all().delete()
    wake(watch.pk)
    audit.record(actor, audit.AuditAction.INSPECTED, f"had all the Heat stacks of the cloud {cloud} listed")


@transaction.atomic
def stop(actor: Membership, cloud: str) -> None:
    """A worker then removes the copies that the watch made."""
    require_admin(actor)
    lock_clouds(actor)
    Watch.objects.filter(cloud=account_named(actor, cloud)).delete()
    audit.record(actor, audit.AuditAction.INSPECTED, f"stopped listing the Heat stacks of the cloud {cloud}")


def drop_unwatched() -> None:
    """Remove the copies whose watch has gone, but for those that another cloud's watch lists too."""
    for root_id in list(Copy.objects.abandoned().values_list("pk", flat=True)):
        with transaction.atomic():
            Run.objects.select_for_update().filter(pk=root_id).first()
            abandoned = Copy.objects.abandoned().filter(pk=root_id)
            if not (found := abandoned.values_list("heat_id", "stack__project_id").first()):
                continue
            heat_id, project_id = found
            others = Watch.objects.filter(cloud__project_id=project_id).select_related("cloud")
            if heir := next((watch for watch in others if heat_id in (watch.known or ())), None):
                abandoned.update(watch=heir, cloud=heir.cloud.name)
            else:
                Stack.objects.filter(pk=root_id).delete()


class WatchSummary(Struct, frozen=True):
    """What anyone in the project may know of a watch."""

    cloud: str
    has_heat: bool
    listed_at: datetime | None
    problem: str
    is_stopped: bool
    """The credentials were refused, and are not tried again by themselves."""
    stacks: int
    unread: int
    """How many of the stacks are known only from Heat's list."""
    forgotten: int


def watches_in(project_id: str) -> dict[str, WatchSummary]:
    """By the names of the clouds that are watched."""
    watches = (
        Watch.objects.filter(cloud__project_id=project_id).select_related("cloud").order_by("cloud__name")
    )
    counts = {"stacks": Count("pk"), "unread": Count("pk", filter=Q(is_sketch=True, failures=0))}
    return {
        watch.cloud.name: WatchSummary(
            watch.cloud.name,
            watch.has_heat,
            watch.listed_at,
            watch.problem,
            watch.is_stopped,
            forgotten=watch.forgotten.count(),
            **watch.copies.filter(stack__deleted_at=None).aggregate(**counts),
        )
        for watch in watches.defer("known", "cloud__credentials")
    }
