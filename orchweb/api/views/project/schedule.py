"""How often a project's stacks are checked for drift, unasked."""

from datetime import datetime
from typing import Any, TypedDict
from uuid import UUID

from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.openapi import documented
from orchweb.api.serializers.fields import Body
from orchweb.api.views.base import ProjectScoped
from orchweb.stacks.drift import schedule


class ScheduleFields(Body):
    minutes = serializers.IntegerField(
        min_value=schedule.SHORTEST_MINUTES,
        max_value=schedule.LONGEST_MINUTES,
        help_text="From the end of one check of a stack to the next.",
    )


class CheckedStack(TypedDict):
    """`failure` says why the last check could not read everything."""

    id: UUID
    stack_name: str
    drifted: bool
    checked_time: datetime | None
    failure: str | None


class ScheduleDetail(TypedDict):
    """`minutes` is null if the project has no schedule."""

    minutes: int | None
    stacks: list[CheckedStack]


def _checked(stack: Any) -> CheckedStack:
    check = getattr(stack, "scheduled_check", None)
    return {
        "id": stack.pk,
        "stack_name": stack.name,
        "drifted": stack.has_drift,
        "checked_time": check.checked_at if check else None,
        "failure": check.failure or None if check else None,
    }


class ScheduleViewSet(ProjectScoped):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if request.method in ("PUT", "DELETE") and not self.actor.is_admin:
            raise exceptions.PermissionDenied("Only an admin of the project may schedule its checks.")

    @documented(ScheduleDetail, under="check_schedule")
    def show(self, request: Request, **url: str) -> Response:
        """Say how often the stacks are checked for drift, and what came of the last check of each."""
        stacks = list(map(_checked, schedule.results_in(self.actor)))
        shown = ScheduleDetail(minutes=schedule.minutes_of(self.actor.project_id), stacks=stacks)
        return Response({"check_schedule": shown})

    @documented(ScheduleDetail, under="check_schedule", body=ScheduleFields)
    def update(self, request: Request, **url: str) -> Response:
        """Have every stack checked for drift now, and from then on at an interval."""
        schedule.set_schedule(self.actor, self.body(ScheduleFields)["minutes"])
        return self.show(request)

    @documented(ScheduleDetail, under="check_schedule")
    def destroy(self, request: Request, **url: str) -> Response:
        """End the scheduled checks. The drift that they found is still shown."""
        schedule.set_schedule(self.actor, None)
        return self.show(request)
