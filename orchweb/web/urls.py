from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from orchweb.web.views import (
    accounts,
    actions,
    clouds,
    create,
    drafts,
    editor,
    exports,
    history,
    inspections,
    listing,
    members,
    preview,
    protection,
    stack,
)
from orchweb.web.views.integrations import openid, schedule, takeovers, webhooks

app_name = "web"

urlpatterns = [
    # Signing in, and the project
    path("sign-in/", accounts.SignInView.as_view(), name="sign-in"),
    path("sign-in/<str:secret>", accounts.sign_in_by_link, name="sign-in-link"),
    path("oidc/", openid.begin, name="sign-in-openid"),
    path("oidc/callback/", openid.finish, name="sign-in-callback"),
    path("sign-out/", login_not_required(LogoutView.as_view(next_page="web:sign-in")), name="sign-out"),
    path("password/", accounts.password, name="password"),
    path("project/", accounts.switch_project, name="switch-project"),
    path("tokens/", accounts.token_list, name="tokens"),
    path("tokens/<int:token_id>/revoke/", accounts.revoke, name="revoke-token"),
    path("members/", members.member_list, name="members"),
    path("members/<int:member_id>/remove/", members.remove, name="remove-member"),
    path("clouds/", clouds.cloud_list, name="clouds"),
    path("clouds/<str:name>/", clouds.change_cloud, name="change-cloud"),
    path("clouds/<str:name>/remove/", clouds.remove_cloud, name="remove-cloud"),
    path("scheduled-checks/", schedule.scheduled_checks, name="scheduled-checks"),
    path("webhooks/", webhooks.webhook_list, name="webhooks"),
    path("webhooks/<uuid:webhook_id>/", webhooks.webhook_page, name="webhook"),
    path("webhooks/<uuid:webhook_id>/remove/", webhooks.remove, name="remove-webhook"),
    # Listing and launching stacks
    path("", listing.stack_list, name="stacks"),
    path("examples/<slug:name>/", create.launch_example, name="launch-example"),
    path("stacks/new/", create.new_stack, name="new-stack"),
    path("stacks/forecast/", preview.planned_graph, name="planned-graph"),
    # Reading a stack
    path("stacks/<uuid:stack_id>/", stack.stack_page, name="stack"),
    path("stacks/<uuid:stack_id>/graph.svg", exports.export_svg, name="export-svg"),
    path("stacks/<uuid:stack_id>/graph.dot", exports.export_dot, name="export-dot"),
    path("stacks/<uuid:stack_id>/output.txt", exports.export_output, name="export-output"),
    path("stacks/<uuid:stack_id>/console.html", stack.console, name="console"),
    path("stacks/<uuid:stack_id>/console.txt", stack.export_console, name="export-console"),
    path("stacks/<uuid:stack_id>/history/", history.history, name="history"),
    path("stacks/<uuid:stack_id>/history/patch/", history.operation_patch, name="operation-patch"),
    # Changing a stack
    path("stacks/<uuid:stack_id>/retry/", actions.retry, name="retry"),
    path("stacks/<uuid:stack_id>/cancel/", actions.cancel, name="cancel"),
    path("stacks/<uuid:stack_id>/check/", actions.check, name="check"),
    path("stacks/<uuid:stack_id>/repair/", actions.repair, name="repair"),
    path("stacks/<uuid:stack_id>/delete/", actions.delete, name="delete"),
    path("stacks/<uuid:stack_id>/protection/", protection.protection, name="protection"),
    path("stacks/<uuid:stack_id>/edit/", editor.edit, name="edit"),
    path("stacks/<uuid:stack_id>/edit/save/", drafts.save, name="save-draft"),
    path("stacks/<uuid:stack_id>/edit/draft/", drafts.change_draft, name="change-draft"),
    path("stacks/<uuid:stack_id>/edit/problems/", editor.problems, name="draft-problems"),
    path("stacks/<uuid:stack_id>/edit/assist/", editor.assist, name="draft-assist"),
    path("stacks/<uuid:stack_id>/edit/preview/", preview.preview, name="preview"),
    path("stacks/<uuid:stack_id>/edit/patch/", preview.draft_patch, name="draft-patch"),
    # Stacks of another Heat
    path("inspect/", inspections.inspect, name="inspect"),
    path("inspect/<uuid:inspection_id>/", inspections.inspection, name="inspection"),
    path("locate/", inspections.locate_reason, name="locate"),
    path("stacks/<uuid:stack_id>/refresh/", inspections.refresh, name="refresh"),
    path("stacks/<uuid:stack_id>/forget/", inspections.forget, name="forget"),
    path("stacks/<uuid:stack_id>/plan/", takeovers.plan, name="heat-plan"),
    path("stacks/<uuid:stack_id>/take-over/", takeovers.take_over, name="take-over"),
    path("stacks/<uuid:stack_id>/release/", takeovers.release, name="release"),
    path("stacks/<uuid:stack_id>/give-back/", takeovers.give_back, name="give-back"),
]
