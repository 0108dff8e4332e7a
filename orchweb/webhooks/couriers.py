"""Sends the deliveries that are due, on threads that are not the worker's, so that no stack waits for one.

Each sweep starts a courier for each webhook that has something due. The database holds all the work, and
no broker takes part. A try is claimed before it is made, so it is repeated if its process is lost.
"""

import logging
import random
import threading
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from uuid import UUID

from django.utils import timezone

from orchweb.database import OUTAGES, shared_threads
from orchweb.stacks.workers.activity import activity
from orchweb.webhooks import transport
from orchweb.webhooks.models import TEST, Delivery, DeliveryStatus

logger = logging.getLogger(__name__)

PAUSES = [timedelta(seconds=seconds) for seconds in (5, 30, 120, 600, 1_800, 7_200, 21_600, 57_600)]
"""After each try that fails. They add up to a little over a day."""
CLAIMED_FOR = timedelta(seconds=3 * transport.TIMEOUT_SECONDS)
MAX_COURIERS = 32
KEPT = 100
"""For each webhook, how many deliveries that have ended."""

_under_way: set[UUID] = set()
"""The webhooks that have a courier in this process. A slow receiver holds one thread, however much is due."""
_guard = threading.Lock()


def dispatch(**signal: object) -> None:
    """In no fixed order, so that receivers which are down do not always come first."""
    due = Delivery.objects.filter(due_at__lte=timezone.now())
    random.shuffle(webhook_ids := list(due.order_by().values_list("webhook_id", flat=True).distinct()))
    with _guard:
        for webhook_id in webhook_ids:
            if webhook_id not in _under_way and len(_under_way) < MAX_COURIERS:
                threading.Thread(target=_serve, args=[webhook_id], name="courier", daemon=True).start()
                _under_way.add(webhook_id)


def _serve(webhook_id: UUID) -> None:
    """Send in order, and give the thread up at the first failure."""
    try:
        with activity.working(on_own_thread=True):
            while not activity.ending.is_set():
                if (delivery := shared_threads.submit(partial(_claim_next, webhook_id)).result()) is None:
                    return
                receipt = transport.post(delivery)
                shared_threads.submit(partial(_record, delivery, receipt)).result()
                if not receipt.is_accepted:
                    return
    except OUTAGES as error:
        logger.warning("The database failed a webhook's delivery, which will be tried again: %s", error)
    except Exception:
        logger.exception("A webhook's delivery broke down, and will be tried again.")
    finally:
        with _guard:
            _under_way.discard(webhook_id)


def _claim_next(webhook_id: UUID) -> Delivery | None:
    now = timezone.now()
    due = Delivery.objects.filter(webhook_id=webhook_id, due_at__lte=now)
    if (delivery := due.select_related("webhook").order_by("due_at").first()) is None:
        return None
    unclaimed = due.filter(pk=delivery.pk, tries=delivery.tries)
    delivery.tries += 1
    return delivery if unclaimed.update(tries=delivery.tries, due_at=now + CLAIMED_FOR) else None


def _record(delivery: Delivery, receipt: transport.Receipt) -> None:
    """A test is tried once, and 410 Gone is how a receiver asks for no more tries."""
    webhook, due_at = delivery.webhook, None
    if receipt.is_accepted:
        status = DeliveryStatus.DELIVERED
    elif delivery.type == TEST or receipt.status == HTTPStatus.GONE or delivery.tries > len(PAUSES):
        status = DeliveryStatus.FAILED
        logger.warning("The delivery %s to %s was given up. %s", delivery.pk, webhook.origin, receipt.words)
    else:
        status, due_at = DeliveryStatus.PENDING, timezone.now() + PAUSES[delivery.tries - 1]
    still_ours = webhook.deliveries.filter(pk=delivery.pk, tries=delivery.tries)
    still_ours.update(status=status, due_at=due_at, answer=receipt.words)
    if old := list(webhook.deliveries.filter(due_at=None).values_list("pk", flat=True)[KEPT:]):
        webhook.deliveries.filter(pk__in=old).delete()
