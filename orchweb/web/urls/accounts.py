from django.contrib.auth.views import LogoutView
from django.urls import path

from orchweb.web.views import accounts, clouds

urlpatterns = [
    path("sign-in/", accounts.SignInView.as_view(), name="sign-in"),
    path("sign-in/<str:secret>", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(next_page="web:sign-in"), name="sign-out"),
    path("project/", accounts.switch_project, name="switch-project"),
    path("clouds/", clouds.cloud_list, name="clouds"),
    path("clouds/<str:name>/", clouds.change_cloud, name="change-cloud"),
]
