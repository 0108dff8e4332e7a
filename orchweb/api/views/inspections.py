"""Copies of stacks in another Heat. The caller has done the reading, so no credentials come here."""

from http import HTTPStatus
from typing import Any, TypedDict
from uuid import UUID

from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb import config
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.serializers.fields import Body, Flag
from orchweb.api.views.base import ProjectScoped, find
from orchweb.cloud.openstack.account import HOSTS
from orchweb.engine.blueprint.model import Blueprint
from orchweb.heat.inspection.reading import Reading
from orchweb.inspections import operations


class CheckoutFields(Body):
    files = serializers.DictField(child=serializers.CharField(allow_blank=True, trim_whitespace=False))
    template = serializers.CharField(trim_whitespace=False)
    environments = serializers.ListField(child=serializers.CharField(trim_whitespace=False), default=list)


def checkout_in(fields: dict[str, Any]) -> Blueprint | None:
    checkout = Blueprint(**fields["checkout"]) if fields.get("checkout") else None
    if checkout and not {checkout.template, *checkout.environments} <= checkout.files.keys():
        raise ApiError("The checkout's files must include its template and its environments.")
    return checkout


class InspectionFields(Body):
    reading = serializers.DictField(help_text="Heat's answers, as `orchweb inspect` gathers them.")
    checkout = CheckoutFields(required=False, help_text="The original files, named from the root's folder.")
    open = Flag(help_text="That Heat asks for no credentials, so the server may read it again.")


class CopyDetail(TypedDict):
    """`page` is its address in the dashboard."""

    id: UUID
    stack_name: str
    origin: str
    page: str


class InspectionsViewSet(ProjectScoped):
    @documented(CopyDetail, under="stack", status=201, body=InspectionFields)
    def create(self, request: Request, **url: str) -> Response:
        """Store a read-only copy of a stack in another Heat, or replace the one that the project has."""
        fields = self.body(InspectionFields)
        reading = Reading.from_json(fields["reading"])
        checkout = checkout_in(fields)
        may_call = fields.get("open") and config.allows_url(HOSTS, reading.origin)
        access = {"endpoint": reading.origin} if may_call else None
        stack = operations.save(self.actor, reading, checkout, access=access)
        page = request.build_absolute_uri(reverse("web:stack", args=[stack.pk]))
        copy = CopyDetail(id=stack.pk, stack_name=stack.name, origin=stack.origin, page=page)
        return Response({"stack": copy}, HTTPStatus.CREATED)

    @documented(None, status=204)
    def destroy(self, request: Request, stack_id: str, **url: str) -> Response:
        """Forget a copy. The stack itself is left alone."""
        operations.forget(self.actor, find(self.stacks, "Stack", stack_id))
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented(None, status=202)
    def refresh(self, request: Request, stack_id: str, **url: str) -> Response:
        """Have a worker read the stack from Heat again."""
        operations.refresh(self.actor, find(self.stacks, "Stack", stack_id))
        return Response(status=HTTPStatus.ACCEPTED)
