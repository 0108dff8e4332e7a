"""A project's webhooks, for its admins. A URL's path goes in, and never comes out."""

from datetime import datetime
from http import HTTPStatus
from typing import Any, NotRequired, TypedDict

from django.core.exceptions import ValidationError
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.api.openapi import documented
from orchweb.api.serializers.fields import Body, Text
from orchweb.api.views.base import ProjectScoped, find
from orchweb.webhooks import couriers, operations
from orchweb.webhooks.models import LONGEST_NAME, Delivery, Webhook


class WebhookFields(Body):
    name = Text(required=True, allow_blank=False, max_length=LONGEST_NAME)
    url = Text(required=True, allow_blank=False, max_length=operations.LONGEST_URL)


class WebhookDetail(TypedDict):
    """`origin` is the URL's scheme and host. Only the answer to adding it has the `secret`."""

    id: str
    name: str
    origin: str
    creation_time: datetime
    secret: NotRequired[str]


class DeliveryDetail(TypedDict):
    """`status` is `pending`, `delivered` or `failed`, and `answer` says what came of the last try."""

    id: str
    status: str
    tries: int
    answer: str
    creation_time: datetime
    next_try_time: datetime | None
    body: dict[str, Any]


def webhook_detail(webhook: Webhook) -> WebhookDetail:
    return {
        "id": str(webhook.pk),
        "name": webhook.name,
        "origin": webhook.origin,
        "creation_time": webhook.created_at,
    }


def delivery_detail(delivery: Delivery) -> DeliveryDetail:
    return {
        "id": str(delivery.pk),
        "status": delivery.status,
        "tries": delivery.tries,
        "answer": delivery.answer,
        "creation_time": delivery.created_at,
        "next_try_time": delivery.due_at,
        "body": delivery.message,
    }


class WebhooksViewSet(ProjectScoped):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not self.actor.is_admin and request.method != "OPTIONS":
            raise exceptions.PermissionDenied("Only an admin of the project may see or change its webhooks.")

    def _found(self, webhook_id: str) -> Webhook:
        return find(self.actor.project.webhooks.all(), "Webhook", webhook_id)

    @documented(WebhookDetail, under="webhooks", many=True)
    def index(self, request: Request, **url: str) -> Response:
        """List webhooks."""
        return Response({"webhooks": list(map(webhook_detail, self.actor.project.webhooks.all()))})

    @documented(WebhookDetail, under="webhook", status=201, body=WebhookFields)
    def create(self, request: Request, **url: str) -> Response:
        """Add a webhook, on a host that the operator allows."""
        try:
            added = operations.add(self.actor, **self.body(WebhookFields))
        except ValidationError as refusal:
            raise exceptions.ValidationError(refusal.message_dict) from None
        return Response({"webhook": {**webhook_detail(added), "secret": added.secret}}, HTTPStatus.CREATED)

    @documented(None, status=204)
    def destroy(self, request: Request, webhook_id: str, **url: str) -> Response:
        """Remove a webhook and its deliveries."""
        operations.remove(self.actor, self._found(webhook_id))
        return Response(status=HTTPStatus.NO_CONTENT)

    @documented(DeliveryDetail, under="delivery", status=202)
    def test(self, request: Request, webhook_id: str, **url: str) -> Response:
        """Have a worker send a test."""
        delivery = operations.send_test(self.actor, self._found(webhook_id))
        return Response({"delivery": delivery_detail(delivery)}, HTTPStatus.ACCEPTED)

    @documented(DeliveryDetail, under="deliveries", many=True)
    def deliveries(self, request: Request, webhook_id: str, **url: str) -> Response:
        """List a webhook's recent deliveries, the latest first."""
        recent = self._found(webhook_id).deliveries.all()[: couriers.KEPT]
        return Response({"deliveries": list(map(delivery_detail, recent))})
