"""Prometheus metrics. All but those of requests and of the process are the same from every web process."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Min, QuerySet, Sum
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from orchweb.stacks.models import Intent, Operation, Run, SoftwareDeployment, Stack, Worker
from orchweb.webhooks.models import Delivery


def _by_state(name: str, meaning: str, rows: QuerySet[Any]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=["action", "status"])
    for action, status, count in rows.order_by().values_list("action", "status").annotate(Count("pk")):
        family.add_metric([action, status], count)
    return family


class _Database(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now, due = timezone.now(), Run.objects.due().aggregate(count=Count("pk"), since=Min("wake_at"))
        running = Run.objects.exclude(operation=None)
        yield _by_state("orchweb_stacks", "Root stacks.", Stack.objects.roots().live().filter(origin=""))
        yield _by_state("orchweb_operations", "Operations that are still on record.", Operation.objects.all())
        overdue = now - (due["since"] or now)
        lost = running.aggregate(all=Sum("operation__interruptions", default=0))["all"]
        scripts = SoftwareDeployment.objects.filter(awaits_guest=True)
        deliveries = Delivery.objects.exclude(due_at=None)
        gauges = [
            ("workers", "Workers that are alive.", Worker.living().count()),
            ("leases", "Stacks that a worker holds.", running.filter(lease_expires_at__gte=now).count()),
            ("runs_waiting", "Stacks that wait with no worker.", running.unleased().count() - due["count"]),
            ("runs_due", "Stacks that need a worker.", due["count"]),
            ("longest_due_seconds", "How long one has needed it.", overdue.total_seconds()),
            ("interruptions", "How often the operations in progress have lost their worker.", lost),
            ("open_intents", "Creates that may yet land on a cloud.", Intent.objects.count()),
            ("scripts_pending", "Scripts that the local cloud has yet to finish.", scripts.count()),
            ("deliveries_pending", "Deliveries to webhooks that are yet to be made.", deliveries.count()),
        ]
        for name, meaning, value in gauges:
            yield GaugeMetricFamily(f"orchweb_{name}", meaning, value)


REGISTRY = CollectorRegistry()
REGISTRY.register(_Database())
ProcessCollector(registry=REGISTRY)
REQUESTS = Histogram(
    "orchweb_request_seconds", "Requests to this process.", ["method", "route", "status"], registry=REGISTRY
)
