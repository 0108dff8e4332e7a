from django.urls import include, path

urlpatterns = [
    path("", include("orchweb.api.urls")),
    path("", include("orchweb.web.urls")),
]
