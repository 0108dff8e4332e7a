"""Planning an update of a stack in another Heat, taking it over, and having that Heat let go."""

from http import HTTPStatus
from typing import Any, TypedDict

from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api import blueprints
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.responses.stacks import StackIdentity, stack_identity
from orchweb.api.serializers.fields import Body, Flag, Map, Text
from orchweb.api.serializers.stacks import StackFields
from orchweb.api.views.base import ProjectScoped, StackScoped, find
from orchweb.api.views.inspections import CheckoutFields, checkout_in
from orchweb.heat.inspection.reading import Reading
from orchweb.inspections import planning, takeovers
from orchweb.stacks.models import HeatOwner


class TakeOverFields(Body):
    reading = Map(help_text="Heat's answers, as `orchweb take-over` gathers them.")
    copy = Text(
        help_text="Or else the id of a copy, whose stack a worker reads. Repeat the request while it is 202."
    )
    stack_name = Text(help_text="By default, the name that it has in Heat.")
    cloud = Text(help_text="By default, the project's default.")
    checkout = CheckoutFields(required=False, help_text="The original files, named from the root's folder.")
    parameters = Map(help_text="The values of the hidden parameters, which Heat masks.")


class HeatOwnerFields(Body):
    is_deleting = Flag(required=True, help_text="While this is true, the stack cannot be given back.")


class HeatOwnerDetail(TypedDict):
    """`awaited` is set while the server is releasing the stack, and `problem` says why it last stopped."""

    origin: str
    heat_name: str
    heat_id: str
    fingerprint: str
    is_adopted: bool
    is_deleting: bool
    awaited: str | None
    problem: str | None


class SecondOwner(TypedDict):
    heat_owner: HeatOwnerDetail | None


class TakeOversViewSet(ProjectScoped):
    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, planning.StillReadingError):
            return Response(status=HTTPStatus.ACCEPTED, headers={"Retry-After": "1"})
        return super().handle_exception(error)

    def _request(self, fields: dict[str, Any]) -> takeovers.TakeOverRequest:
        if bool(fields.get("reading")) == bool(fields.get("copy")):
            raise ApiError("Give either a reading or a copy.")
        if fields.get("copy"):
            reading = planning.fresh_reading(
                self.actor, find(self.stacks, "Stack", fields["copy"]), in_full=True
            )
        else:
            reading = Reading.from_json(fields["reading"])
        named = fields.get("stack_name", ""), fields.get("cloud") or None
        return takeovers.TakeOverRequest(reading, *named, checkout_in(fields), fields.get("parameters"))

    @documented(body=TakeOverFields)
    def preview(self, request: Request, **url: str) -> Response:
        """Say what a take-over would keep, and what not."""
        return Response(
            takeovers.plan_take_over(self.actor, self._request(self.body(TakeOverFields))).to_json()
        )

    @documented(StackIdentity, under="stack", status=201, body=TakeOverFields)
    def create(self, request: Request, **url: str) -> Response:
        """Adopt the resources of a stack in Heat. The new stack is protected until Heat has let go."""
        stack = takeovers.take_over(self.actor, self._request(self.body(TakeOverFields)))
        return Response({"stack": stack_identity(stack, self.urls)}, HTTPStatus.CREATED)

    @documented(body=StackFields)
    def plan(self, request: Request, stack_id: str, **url: str) -> Response:
        """Say what Heat would do, if the stack behind a copy were updated with these files.

        Repeat the request while it is 202.
        """
        copy, wanted = find(self.stacks, "Stack", stack_id), blueprints.whole(self.body(StackFields))
        reading = planning.fresh_reading(self.actor, copy, in_full=False)
        return Response(planning.plan_update(reading, wanted).to_json())


class HeatOwnerViewSet(StackScoped):
    @documented(SecondOwner)
    def show(self, request: Request, **url: str) -> Response:
        """Name the stack in Heat that still owns this one's resources. It is null if there is none."""
        owner = HeatOwner.of(self.stack.root)
        detail = owner and HeatOwnerDetail(
            origin=owner.origin,
            heat_name=owner.heat_name,
            heat_id=owner.heat_id,
            fingerprint=owner.fingerprint,
            is_adopted=owner.is_adopted,
            is_deleting=owner.is_deleting,
            awaited=owner.awaited or None,
            problem=owner.problem or None,
        )
        return Response({"heat_owner": detail})

    @documented(None, status=204, body=HeatOwnerFields)
    def update(self, request: Request, **url: str) -> Response:
        """Say that you are about to send Heat the delete of a release, or that Heat has not had it."""
        takeovers.note_deleting(self.actor, self.stack, self.body(HeatOwnerFields)["is_deleting"])
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented(None, status=202)
    def release(self, request: Request, **url: str) -> Response:
        """Have a worker set Retain throughout the stack in Heat, verify that, and delete it there."""
        takeovers.begin_release(self.actor, self.stack)
        return Response(status=HTTPStatus.ACCEPTED)

    @documented(None, status=204)
    def destroy(self, request: Request, **url: str) -> Response:
        """Say that Heat has let go, which lifts the protection. Heat is not asked."""
        takeovers.note_released(self.actor, self.stack)
        return Response(status=HTTPStatus.NO_CONTENT)
