from django.contrib.auth.views import LogoutView
from django.urls import path

from orchweb.web.views import accounts, actions, clouds, create, listing, stack

app_name = "web"

urlpatterns = [
    path("", listing.stack_list, name="stacks"),
    path("sign-in/", accounts.SignInView.as_view(), name="sign-in"),
    path("sign-in/<str:secret>", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(next_page="web:sign-in"), name="sign-out"),
    path("project/", accounts.switch_project, name="switch-project"),
    path("clouds/", clouds.cloud_list, name="clouds"),
    path("clouds/<str:name>/", clouds.change_cloud, name="change-cloud"),
    path("examples/<slug:name>/", create.launch_example, name="launch-example"),
    path("stacks/new/", create.new_stack, name="new-stack"),
    path("stacks/<uuid:stack_id>/", stack.stack_page, name="stack"),
    path("stacks/<uuid:stack_id>/graph.svg", stack.export_svg, name="export-svg"),
    path("stacks/<uuid:stack_id>/graph.dot", stack.export_dot, name="export-dot"),
    path("stacks/<uuid:stack_id>/retry/", actions.retry, name="retry"),
    path("stacks/<uuid:stack_id>/cancel/", actions.cancel, name="cancel"),
    path("stacks/<uuid:stack_id>/delete/", actions.delete, name="delete"),
]
