from django.urls import path

from orchweb.web.views import inspections

urlpatterns = [
    path("inspect/", inspections.inspect, name="inspect"),
    path("locate/", inspections.locate_reason, name="locate"),
    path("stacks/<uuid:stack_id>/refresh/", inspections.refresh, name="refresh"),
    path("stacks/<uuid:stack_id>/forget/", inspections.forget, name="forget"),
]
