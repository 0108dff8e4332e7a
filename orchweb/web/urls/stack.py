from django.urls import path

from orchweb.web.views import exports, stack

urlpatterns = [
    path("stacks/<uuid:stack_id>/", stack.stack_page, name="stack"),
    path("stacks/<uuid:stack_id>/graph.svg", exports.export_svg, name="export-svg"),
    path("stacks/<uuid:stack_id>/graph.dot", exports.export_dot, name="export-dot"),
    path("stacks/<uuid:stack_id>/output.txt", exports.export_output, name="export-output"),
]
