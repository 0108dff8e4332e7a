"""What a project's admin does to its webhooks, in the dashboard, the API and the admin console alike."""

import re

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from orchweb import config
from orchweb.accounts import audit
from orchweb.accounts.members import require_admin
from orchweb.accounts.models import AuditAction, Membership, Project
from orchweb.webhooks.models import HOSTS, TEST, Delivery, Webhook

MAX_WEBHOOKS = 10
LONGEST_URL = 2_000
_URL_CHARACTERS = re.compile(r"[!-\[\]-~]+")
"""Printable ASCII, but for the backslash, which parsers disagree on."""


def check(project: Project, name: str, url: str) -> None:
    """Raise a `ValidationError`, by field, if the webhook cannot be added."""
    faults = {}
    if not name.isprintable():
        faults["name"] = "A name cannot hold line breaks or control characters."
    elif project.webhooks.filter(name=name).exists():
        faults["name"] = "The project has a webhook of this name already."
    elif project.webhooks.count() >= MAX_WEBHOOKS:
        faults["name"] = f"A project can have {MAX_WEBHOOKS} webhooks. Remove one first."
    if not _URL_CHARACTERS.fullmatch(url):
        faults["url"] = "Percent-encode the spaces, backslashes and letters outside ASCII in the URL."
    elif config.host_and_port(url) is None:
        faults["url"] = "Give a URL that starts with https:// or http://, and has no user name or password."
    elif refusal := config.refusal_to_call(HOSTS, url):
        faults["url"] = refusal
    if faults:
        raise ValidationError(faults)


@transaction.atomic
def add(actor: Membership, name: str, url: str) -> Webhook:
    """The caller shows the secret, which nothing else does."""
    require_admin(actor)
    project = Project.objects.select_for_update(no_key=True).get(pk=actor.project_id)
    check(project, name, url)
    webhook = project.webhooks.create(name=name, url=url)
    audit.record(actor, AuditAction.ADDED_WEBHOOK, f"{webhook}, to {webhook.origin}")
    return webhook


def send_test(actor: Membership, webhook: Webhook) -> Delivery:
    """A worker sends it, as it does any other. A test that still waits for its first try is not doubled."""
    require_admin(actor)
    if waiting := webhook.deliveries.filter(type=TEST, tries=0).first():
        return waiting
    data = {"project": {"id": webhook.project_id, "name": webhook.project.name}, "user": actor.user.username}
    delivery = Delivery.of(webhook, TEST, timezone.now(), data)
    delivery.save()
    return delivery


@transaction.atomic
def remove(actor: Membership, webhook: Webhook) -> None:
    """Its deliveries go too, sent or not."""
    require_admin(actor)
    audit.record(actor, AuditAction.REMOVED_WEBHOOK, f"{webhook}, to {webhook.origin}")
    for held in Webhook.objects.select_for_update().filter(pk=webhook.pk):  # No delivery is added meanwhile.
        held.delete()
