"""Forgets old events and deleted stacks, and the files that only they used."""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, F, ForeignObjectRel, OuterRef, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from orchweb.stacks.models import Event, Revision, SourceFile, Stack, Worker
from orchweb.stacks.models.sources import SOURCES_LINGER

logger = logging.getLogger(__name__)

purged = Signal()
"""Sent at the end of each purge, for other apps to forget what is old of theirs."""


def purge() -> dict[str, int]:
    """Return how many of each were forgotten."""
    now = timezone.now()
    counts = {
        "deleted stacks": _deleted_stacks(now) if settings.KEEP_DELETED_DAYS else 0,
        "events": _events(now) if settings.KEEP_EVENTS_DAYS else 0,
        "revisions": _delete(_unused_revisions()),
        "files": _files(now),
    }
    Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
    _delete(Session.objects.filter(expire_date__lt=now))
    purged.send(None)
    logger.info("Purged %s.", counts)
    return counts


def _delete(rows: QuerySet[Any], batch: int = 500) -> int:
    """In short transactions, so that no run waits long for the database."""
    count = 0
    while keys := list(rows.values_list("pk", flat=True)[:batch]):
        with transaction.atomic():
            rows.filter(pk__in=keys).only("pk").delete()
        count += len(keys)
    return count


def _deleted_stacks(now: datetime) -> int:
    """A root stays while a late create of its own is still being watched for."""
    old = Stack.objects.filter(deleted_at__lt=now - timedelta(days=settings.KEEP_DELETED_DAYS))
    count = _delete(old.roots().filter(intents=None), batch=1)
    _delete(old.exclude(parent=None).filter(root__deleted_at=None, root__run__operation=None), batch=50)
    return count


def _events(now: datetime) -> int:
    """The events of a stack's latest operation stay, since they explain its status."""
    old = Event.objects.filter(time__lt=now - timedelta(days=settings.KEEP_EVENTS_DAYS))
    return _delete(old.filter(Q(operation=None) | ~Q(operation=F("root__operation"))))


def _unused_revisions() -> QuerySet[Revision]:
    unused = Revision.objects.all()
    for relation in Revision._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel):
            users = relation.related_model._base_manager
            unused = unused.filter(~Exists(users.filter(**{relation.field.name: OuterRef("pk")})))
    return unused


def _files(now: datetime) -> int:
    old = SourceFile.objects.filter(used_at__lt=now - SOURCES_LINGER)
    unused = set(old.values_list("pk", flat=True))
    for files in Revision.objects.values_list("files", flat=True).iterator():
        unused.difference_update(files.values())
    count = 0
    for digest in unused:
        with transaction.atomic():
            if old.filter(pk=digest).select_for_update().exists():  # unless it has just been used again
                count += old.filter(pk=digest).delete()[0]
    return count
