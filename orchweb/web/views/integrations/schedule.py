"""The project's scheduled checks: how often they run, and what came of the last of each stack."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from orchweb.accounts.members import require_admin
from orchweb.accounts.models import Membership
from orchweb.stacks.drift import schedule
from orchweb.web.access import in_project
from orchweb.web.forms.project import ScheduleForm
from orchweb.web.pages import page

PAGE_SIZE = 100


@require_http_methods(["GET", "HEAD", "POST"])
@in_project
def scheduled_checks(request: HttpRequest, actor: Membership) -> HttpResponse:
    minutes = schedule.minutes_of(actor.project_id)
    form = ScheduleForm(request.POST if request.method == "POST" else None, minutes=minutes)
    if form.is_bound:
        require_admin(actor)
    if form.is_valid():
        schedule.set_schedule(actor, chosen := form.cleaned_data["minutes"])
        messages.info(
            request, "Each stack is checked in a moment." if chosen else "No more checks are scheduled."
        )
        return redirect(reverse("web:scheduled-checks", query={"project": actor.project_id}))
    shown = Paginator(schedule.results_in(actor), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"form": form, "interval": minutes and form.intervals[minutes], "page": shown}
    return page(request, actor, "web/scheduled_checks.html", context, 400 if form.is_bound else 200)
