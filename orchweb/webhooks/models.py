import base64
import json
import secrets
from datetime import datetime
from typing import Any, Self
from urllib.parse import urlsplit
from uuid import uuid4

from django.db import models
from django.utils import timezone

from orchweb import config
from orchweb.accounts.models import Project
from orchweb.stacks.fields import EncryptedField

HOSTS = "ORCHWEB_WEBHOOK_HOSTS"
TEST = "webhook.test"
LONGEST_NAME = 64


def new_secret() -> str:
    """In the form that Standard Webhooks' libraries take."""
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


class Webhook(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    name = models.CharField(max_length=LONGEST_NAME)
    url = EncryptedField(default="", help_text="Its path and query are often a credential.")
    secret = EncryptedField(default=new_secret)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_webhook_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def origin(self) -> str:
        """All of the URL that is ever shown or logged."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}"

    @property
    def refusal(self) -> str | None:
        """Why the server may not call it, if it may not."""
        return config.refusal_to_call(HOSTS, self.url)


class DeliveryStatus(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(models.Model):
    """One message for one webhook. Every try sends the same id and the same body."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    type = models.CharField(max_length=64)
    body = EncryptedField(default="")
    status = models.CharField(max_length=16, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    tries = models.PositiveSmallIntegerField(default=0)
    answer = models.TextField(blank=True, help_text="What came of the last try.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(
        null=True, default=timezone.now, db_index=True, help_text="When it is next tried, if it is pending."
    )

    class Meta:
        ordering = ["-created_at"]
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return self.type

    @classmethod
    def of(cls, webhook: Webhook, event_type: str, time: datetime, data: dict[str, Any]) -> Self:
        body = json.dumps({"type": event_type, "timestamp": time.isoformat(), "data": data})
        return cls(webhook=webhook, type=event_type, body=body)

    @property
    def message(self) -> dict[str, Any]:
        return dict(json.loads(self.body))
