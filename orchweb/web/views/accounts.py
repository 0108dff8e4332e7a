from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_POST

from orchweb.accounts import sign_ins
from orchweb.accounts.models import SignInLink
from orchweb.web.access import CURRENT_PROJECT, memberships


class SignInView(LoginView):
    template_name = "web/sign_in.html"
    next_page = "web:stacks"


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


@require_POST
def switch_project(request: HttpRequest) -> HttpResponse:
    if (chosen := request.POST.get("project")) not in [one.project_id for one in memberships(request)]:
        raise Http404
    request.session[CURRENT_PROJECT] = chosen
    return redirect("web:stacks")
