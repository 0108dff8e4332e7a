from django.urls import path

from orchweb.web.views import inspections

urlpatterns = [path("inspect/", inspections.inspect, name="inspect")]
