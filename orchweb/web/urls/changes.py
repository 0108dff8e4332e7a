from django.urls import path

from orchweb.web.views import actions, create, drafts, editor, history, listing, preview

urlpatterns = [
    path("", listing.stack_list, name="stacks"),
    path("examples/<slug:name>/", create.launch_example, name="launch-example"),
    path("stacks/new/", create.new_stack, name="new-stack"),
    path("stacks/forecast/", preview.forecast, name="forecast"),
    path("stacks/<uuid:stack_id>/retry/", actions.retry, name="retry"),
    path("stacks/<uuid:stack_id>/cancel/", actions.cancel, name="cancel"),
    path("stacks/<uuid:stack_id>/check/", actions.check, name="check"),
    path("stacks/<uuid:stack_id>/delete/", actions.delete, name="delete"),
    path("stacks/<uuid:stack_id>/edit/", editor.edit, name="edit"),
    path("stacks/<uuid:stack_id>/edit/save/", drafts.save, name="save-draft"),
    path("stacks/<uuid:stack_id>/edit/draft/", drafts.change_draft, name="change-draft"),
    path("stacks/<uuid:stack_id>/edit/problems/", editor.problems, name="draft-problems"),
    path("stacks/<uuid:stack_id>/edit/preview/", preview.preview, name="preview"),
    path("stacks/<uuid:stack_id>/edit/patch/", preview.draft_patch, name="draft-patch"),
    path("stacks/<uuid:stack_id>/history/", history.history, name="history"),
    path("stacks/<uuid:stack_id>/history/patch/", history.operation_patch, name="operation-patch"),
]
