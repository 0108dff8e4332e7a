from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_GET, require_POST

from orchweb.accounts.models import SignInLink
from orchweb.web.access import CURRENT_PROJECT, memberships


class SignInView(LoginView):
    template_name = "web/sign_in.html"
    next_page = "web:stacks"


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := SignInLink.objects.redeem(secret):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used already, or has expired.")
        return redirect("web:sign-in")
    return redirect("web:stacks")


@require_POST
def switch_project(request: HttpRequest) -> HttpResponse:
    chosen = get_object_or_404(memberships(request), project_id=request.POST.get("project", ""))
    request.session[CURRENT_PROJECT] = chosen.project_id
    return redirect("web:stacks")
