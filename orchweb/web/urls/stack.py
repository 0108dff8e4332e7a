from django.urls import path

from orchweb.web.views import stack

urlpatterns = [
    path("stacks/<uuid:stack_id>/", stack.stack_page, name="stack"),
    path("stacks/<uuid:stack_id>/graph.svg", stack.export_svg, name="export-svg"),
    path("stacks/<uuid:stack_id>/graph.dot", stack.export_dot, name="export-dot"),
    path("stacks/<uuid:stack_id>/output.txt", stack.export_output, name="export-output"),
]
