from django.urls import path

from orchweb.monitoring import views

urlpatterns = [
    path("livez", views.live, name="livez"),
    path("readyz", views.ready, name="readyz"),
    path("metrics", views.metrics, name="metrics"),
]
