from django.urls import path

from orchweb.web.views import actions, create, listing

urlpatterns = [
    path("", listing.stack_list, name="stacks"),
    path("examples/<slug:name>/", create.launch_example, name="launch-example"),
    path("stacks/new/", create.new_stack, name="new-stack"),
    path("stacks/<uuid:stack_id>/retry/", actions.retry, name="retry"),
    path("stacks/<uuid:stack_id>/cancel/", actions.cancel, name="cancel"),
    path("stacks/<uuid:stack_id>/delete/", actions.delete, name="delete"),
]
