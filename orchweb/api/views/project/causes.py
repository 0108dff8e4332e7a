"""The causes that several of a project's failed stacks share."""

from typing import TypedDict
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.openapi import documented
from orchweb.api.views.base import ProjectScoped
from orchweb.stacks.shared_causes import shared_causes


class NamedStack(TypedDict):
    id: UUID
    stack_name: str


class SharedCauseDetail(TypedDict):
    """The words are those of the newest stack. `said` is the last line that a failed script printed."""

    code: str
    message: str
    said: str | None
    stacks: list[NamedStack]


class CausesViewSet(ProjectScoped):
    @documented(SharedCauseDetail, under="causes", many=True)
    def index(self, request: Request, **url: str) -> Response:
        """List the first errors that two or more failed stacks share, the commonest first."""
        found = shared_causes(self.stacks.roots().live())
        return Response({"causes": [shared.likeness.to_json(shared.stacks) for shared in found]})
