"""Workers, the leases that they hold, and creates that are still being watched for."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.http import urlencode

from orchweb.stacks.admin.base import EngineAdmin
from orchweb.stacks.models import Intent, Run, Worker


@admin.register(Worker)
class WorkerAdmin(EngineAdmin[Worker]):
    fields = list_display = ("name", "alive", "leases", "started_at", "seen_at")
    ordering = ["-seen_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Worker]:
        """Workers belong to no project."""
        return Worker.objects.all() if request.user.is_superuser else Worker.objects.none()

    @admin.display(boolean=True)
    def alive(self, worker: Worker) -> bool:
        return Worker.living().filter(pk=worker.pk).exists()

    def leases(self, worker: Worker) -> str:
        count = Run.objects.filter(worker=worker.name).exclude(lease=None).count()
        query = urlencode({"q": worker.name, "lease": "held"})
        return format_html('<a href="{}?{}">{}</a>', reverse("admin:stacks_run_changelist"), query, count)


class LeaseFilter(admin.SimpleListFilter):
    title = parameter_name = "lease"

    def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
        return [("held", "Held"), ("free", "Free")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Run]) -> QuerySet[Run]:
        return queryset.filter(lease__isnull=self.value() == "free") if self.value() else queryset


@admin.register(Run)
class RunAdmin(EngineAdmin[Run]):
    """The stacks that have an operation in progress."""

    project_path = "stack__project"
    fields = list_display = ("stack", "operation", "standing", "lease_expires_at", "wake_at", "interruptions")
    list_filter = [LeaseFilter]
    list_select_related = ["stack", "operation"]
    ordering = ["wake_at"]
    search_fields = ["stack__name", "worker"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).exclude(operation=None)

    def standing(self, run: Run) -> str:
        now = timezone.now()
        if run.lease_expires_at:
            return f"{'Leased to' if run.lease_expires_at >= now else 'Lapsed from'} {run.worker}"
        return "Needs a worker" if run.wake_at and run.wake_at <= now else "Waiting, with no worker"

    def interruptions(self, run: Run) -> int:
        return run.operation.interruptions if run.operation else 0


@admin.register(Intent)
class IntentAdmin(EngineAdmin[Intent]):
    fields = list_display = ("root", "kind", "resource_id", "created_at", "sweep_at")
    list_select_related = ["root"]
    ordering = ["sweep_at"]
