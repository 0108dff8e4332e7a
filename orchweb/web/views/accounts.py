from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import password_validators_help_texts
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import get_script_prefix, reverse
from django.utils import timezone
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from orchweb.accounts import audit, sign_ins
from orchweb.accounts.models import AuditAction, Membership, SignInLink, Token
from orchweb.accounts.new_secrets import shown_once
from orchweb.web.access import CURRENT_PROJECT, in_project, memberships
from orchweb.web.forms.project import TokenForm
from orchweb.web.pages import ask, may_be_gone, page


class SignInView(LoginView):
    template_name = "web/sign_in.html"
    next_page = "web:stacks"

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        provider = settings.OPENID_PROVIDER
        return super().get_context_data(**context, provider=provider and provider.name)


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    sign_ins.admit(request, sign_ins.LINK)
    if user := SignInLink.objects.redeem(secret):
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect("web:stacks")
    sign_ins.record_failure(request, sign_ins.LINK)
    if not request.user.is_authenticated:
        messages.error(request, "That link has been used already, or has expired.")
        return redirect("web:sign-in")
    return redirect("web:stacks")


@require_http_methods(["GET", "HEAD", "POST"])
@sensitive_post_parameters()
def password(request: HttpRequest) -> HttpResponse:
    """Someone who has only ever signed in by link has no old password to give."""
    user = request.user
    assert isinstance(user, User)
    if not user.has_usable_password() and user.identities.exists():
        # A password would let them in after the provider had shut them out.
        text = "You sign in through your organisation, and have no password here. Change it there."
        status = 403 if request.method == "POST" else 200
        return render(request, "web/notice.html", {"title": "Your password", "text": text}, status=status)
    form_class = PasswordChangeForm if user.has_usable_password() else SetPasswordForm
    form = form_class(user, request.POST if request.method == "POST" else None)
    form.fields["new_password1"].help_text = " ".join(password_validators_help_texts())
    if form.is_bound:
        sign_ins.admit(request, user.username)
        if form.is_valid():
            update_session_auth_hash(request, form.save())
            sign_ins.record_new_password(request, user)
            messages.info(request, "Your password is changed, and your other sessions have ended.")
            return redirect("web:stacks")
        if form.has_error("old_password", "password_incorrect"):
            sign_ins.record_failure(request, user.username)
    return render(request, "web/password.html", {"form": form}, status=400 if form.errors else 200)


@require_POST
def switch_project(request: HttpRequest) -> HttpResponse:
    if (chosen := request.POST.get("project")) not in [member.project_id for member in memberships(request)]:
        raise Http404
    request.session[CURRENT_PROJECT] = chosen
    return redirect("web:stacks")


def _show(request: HttpRequest, actor: Membership, status: int = 200, **context: Any) -> HttpResponse:
    live = Token.objects.revocable_by(actor).filter(expires_at__gt=timezone.now())
    shared = {"tokens": live.select_related("membership__user").order_by("-pk"), "form": TokenForm()}
    return page(request, actor, "web/tokens.html", shared | context, status)


@require_http_methods(["GET", "HEAD", "POST"])
@in_project
def token_list(request: HttpRequest, actor: Membership) -> HttpResponse:
    """A new token is in the answer itself: a redirect would have to store it somewhere."""
    if request.method != "POST":
        return _show(request, actor)
    if not (form := TokenForm(request.POST)).is_valid():
        return _show(request, actor, 400, form=form)
    with transaction.atomic():
        lifetime = timedelta(days=form.cleaned_data["days"])
        token, secret = Token.objects.issue(actor, form.cleaned_data["name"], lifetime)
        audit.record(actor, AuditAction.MADE_TOKEN, token.label)
    shown_once(request, f"The token “{token}” was made already. If you did not copy it, revoke it.")
    endpoint = request.build_absolute_uri(f"{get_script_prefix()}v1/{actor.project_id}")
    return _show(request, actor, made=token, secret=secret, endpoint=endpoint)


@require_http_methods(["GET", "POST"])
@may_be_gone("token", "web:tokens")
@in_project
def revoke(request: HttpRequest, actor: Membership, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token.objects.revocable_by(actor), pk=token_id)
    if request.method == "GET":
        loss = "Whatever uses it is refused from then on. This cannot be undone."
        return ask(request, actor, f"Revoke “{token}”?", loss, "Revoke the token", reverse("web:tokens"))
    with transaction.atomic():
        audit.record(actor, AuditAction.REVOKED_TOKEN, token.label)
        token.delete()
    messages.info(request, f"Revoked the token “{token}”.")
    return redirect("web:tokens")
