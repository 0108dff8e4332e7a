"""What the server says of itself."""

from http import HTTPStatus
from importlib.metadata import version

from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.views.base import BaseViewSet, ProjectScoped
from orchweb.stacks.models import Worker
from orchweb.stacks.models.runs import HEARTBEAT

VERSION = version("orchweb")


class HealthViewSet(BaseViewSet):
    @documented()
    def health(self, request: Request) -> Response:
        """Answer 200 once the server can take requests."""
        return Response({"status": "ok"})

    def unknown(self, request: Request) -> Response:
        raise ApiError("The API has no such route.", HTTPStatus.NOT_FOUND)


class ServiceViewSet(ProjectScoped):
    @documented()
    def build_info(self, request: Request, **url: str) -> Response:
        """Give the version. The key `orchweb` tells this server from Heat, and says if a worker is alive."""
        revision = {"revision": f"orchweb {VERSION}"}
        ours = {"version": VERSION, "worker": Worker.any_alive()}
        return Response({"api": revision, "engine": revision, "orchweb": ours})

    @documented()
    def services(self, request: Request, **url: str) -> Response:
        """List the workers, as Heat lists its engines."""
        living = set(Worker.living())
        services = [
            {
                "id": worker.name,
                "engine_id": worker.name,
                "host": worker.name.rpartition(":")[0],
                "hostname": worker.name.rpartition(":")[0],
                "binary": "orchweb",
                "topic": "engine",
                "report_interval": HEARTBEAT.seconds,
                "created_at": None,
                "updated_at": worker.seen_at,
                "deleted_at": None,
                "status": "up" if worker in living else "down",
            }
            for worker in Worker.objects.order_by("name")
        ]
        return Response({"services": services})
