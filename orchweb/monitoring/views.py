"""What a supervisor, a load balancer and Prometheus ask of each web process."""

from http import HTTPStatus

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from orchweb.database import OUTAGES
from orchweb.monitoring.metrics import REGISTRY
from orchweb.stacks.models import Worker


@login_not_required
@require_safe
def live(request: HttpRequest) -> HttpResponse:
    """This view asks nothing of the database, whose outage a restart of this process would not mend."""
    return JsonResponse({"status": "ok"})


@login_not_required
@require_safe
def ready(request: HttpRequest) -> HttpResponse:
    """A request needs only the database: accepted work waits there for a broker and a worker."""
    try:
        return JsonResponse({"status": "ok", "worker": Worker.any_alive()})
    except OUTAGES:
        return JsonResponse({"status": "no database"}, status=HTTPStatus.SERVICE_UNAVAILABLE)


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """With no token set, only a server that no other machine reaches gives them."""
    token, given = settings.METRICS_TOKEN, request.headers.get("Authorization", "")
    if not (constant_time_compare(given, f"Bearer {token}") if token else not settings.EXPOSED):
        return HttpResponse(
            "Send the value of ORCHWEB_METRICS_TOKEN as a bearer token.\n",
            "text/plain",
            HTTPStatus.UNAUTHORIZED,
            headers={"WWW-Authenticate": "Bearer"},
        )
    return HttpResponse(generate_latest(REGISTRY), CONTENT_TYPE_LATEST)
