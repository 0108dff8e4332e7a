"""The project's webhooks, for its admins. No page shows a URL's path, which may be a credential."""

import json
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from orchweb import config
from orchweb.accounts.members import require_admin
from orchweb.accounts.models import Membership
from orchweb.accounts.new_secrets import shown_once
from orchweb.web.access import View, in_project, memberships
from orchweb.web.forms.project import WebhookForm
from orchweb.web.pages import ask, may_be_gone, page
from orchweb.webhooks import operations
from orchweb.webhooks.models import HOSTS, Webhook

RECENT = 30


def on_webhook(view: View) -> View:
    """Call `view(request, actor, webhook)`, in whichever of the user's projects has the webhook."""

    @wraps(view)
    def scoped(request: HttpRequest, webhook_id: UUID) -> HttpResponse:
        actor = get_object_or_404(memberships(request), project__webhooks=webhook_id)
        require_admin(actor)
        return view(request, actor, get_object_or_404(actor.project.webhooks, pk=webhook_id))

    return scoped


def _list_url(actor: Membership) -> str:
    return reverse("web:webhooks", query={"project": actor.project_id})


def _show(request: HttpRequest, actor: Membership, status: int = 200, **context: Any) -> HttpResponse:
    shared = {
        "webhooks": [(webhook, webhook.deliveries.first()) for webhook in actor.project.webhooks.all()],
        "hosts": config.words(HOSTS),
        "form": WebhookForm(),
    }
    return page(request, actor, "web/webhooks/list.html", shared | context, status)


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters()
@in_project
def webhook_list(request: HttpRequest, actor: Membership) -> HttpResponse:
    require_admin(actor)
    if request.method != "POST":
        return _show(request, actor)
    if (form := WebhookForm(request.POST)).is_valid():
        try:
            added = operations.add(actor, **form.cleaned_data)
        except ValidationError as refusal:
            form.add_error(None, refusal)
        else:
            shown_once(request, f"“{added}” was added already. If you did not copy its secret, remove it.")
            return _show(request, actor, added=added)
    return _show(request, actor, 400, form=form)


@require_http_methods(["GET", "HEAD", "POST"])
@on_webhook
def webhook_page(request: HttpRequest, actor: Membership, webhook: Webhook) -> HttpResponse:
    """A post sends a test. The page is small, so each poll gets all of it."""
    if request.method == "POST":
        operations.send_test(actor, webhook)
        return redirect("web:webhook", webhook.pk)
    recent = webhook.deliveries.all()[:RECENT]
    context = {
        "webhook": webhook,
        "deliveries": [(delivery, json.dumps(delivery.message, indent=2)) for delivery in recent],
        "list_url": _list_url(actor),
    }
    request.etag = '"deliveries"'  # type: ignore[attr-defined]
    return page(request, actor, "web/webhooks/webhook.html", context)


@require_http_methods(["GET", "POST"])
@may_be_gone("webhook", "web:webhooks")
@on_webhook
def remove(request: HttpRequest, actor: Membership, webhook: Webhook) -> HttpResponse:
    if request.method == "GET":
        loss = f"Nothing more is sent to {webhook.origin}. Its secret and its deliveries are forgotten"
        if pending := webhook.deliveries.exclude(due_at=None).count():
            loss += f", including {pending} not yet delivered"
        back = reverse("web:webhook", args=[webhook.pk])
        return ask(request, actor, f"Remove the webhook “{webhook}”?", f"{loss}.", "Remove the webhook", back)
    operations.remove(actor, webhook)
    messages.info(request, f"Removed the webhook “{webhook}”.")
    return redirect(_list_url(actor))
