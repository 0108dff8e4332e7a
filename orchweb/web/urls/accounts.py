from django.contrib.auth.views import LogoutView
from django.urls import path

from orchweb.web.views import accounts, clouds, members, tokens

urlpatterns = [
    path("sign-in/", accounts.SignInView.as_view(), name="sign-in"),
    path("sign-in/<str:secret>", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(next_page="web:sign-in"), name="sign-out"),
    path("project/", accounts.switch_project, name="switch-project"),
    path("tokens/", tokens.token_list, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke, name="revoke-token"),
    path("members/", members.member_list, name="members"),
    path("members/<int:member_id>/remove/", members.remove, name="remove-member"),
    path("clouds/", clouds.cloud_list, name="clouds"),
    path("clouds/<str:name>/", clouds.change_cloud, name="change-cloud"),
]
