from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("orchweb.monitoring.urls")),
    path("", include("orchweb.api.urls")),
    path("", include("orchweb.web.urls")),
]
handler500 = "orchweb.server_errors.answer"
