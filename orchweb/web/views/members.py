"""Who is in the project. Admins change that, and see what has been done in the project."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from orchweb.accounts import members
from orchweb.accounts.models import Membership, Role
from orchweb.web.access import in_project
from orchweb.web.forms.project import RoleForm
from orchweb.web.pages import ask, may_be_gone, page

RECENT = 50


@require_http_methods(["GET", "HEAD", "POST"])
@in_project
def member_list(request: HttpRequest, actor: Membership) -> HttpResponse:
    form = RoleForm()
    if request.method == "POST":
        members.require_admin(actor)
        if (form := RoleForm(request.POST)).is_valid():
            try:
                members.give_role(actor, **form.cleaned_data)
            except ValidationError as refusal:
                form.add_error(None, refusal)
            else:
                messages.info(request, "{username} now has the role {role}.".format(**form.cleaned_data))
                return redirect("web:members")
    context = {
        "members": actor.project.memberships.select_related("user").order_by("user__username"),
        "roles": Role.choices,
        "form": form,
        "entries": actor.project.audit_entries.all()[:RECENT] if actor.is_admin else (),
    }
    return page(request, actor, "web/members.html", context, 400 if form.errors else 200)


@require_http_methods(["GET", "POST"])
@may_be_gone("member", "web:members")
@in_project
def remove(request: HttpRequest, actor: Membership, member_id: int) -> HttpResponse:
    member = get_object_or_404(actor.project.memberships, pk=member_id)
    if request.method == "GET":
        members.require_admin(actor)
        if member == actor:
            question, answer = f"Leave the project {actor.project}?", "Leave the project"
            loss = "Only another admin can add you again. Your"
        else:
            question = f"Remove {member.user} from the project {actor.project}?"
            answer, loss = f"Remove {member.user}", "The stacks stay. Their"
        loss += " tokens for the project are revoked, for good."
        return ask(request, actor, question, loss, answer, reverse("web:members"))
    try:
        members.remove(actor, member)
    except ValidationError as refusal:
        messages.error(request, refusal.message)
    else:
        done = f"Removed {member.user} from {actor.project}, and revoked their tokens for it."
        messages.info(request, done)
    return redirect("web:members")
