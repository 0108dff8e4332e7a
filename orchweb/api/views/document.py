"""The OpenAPI document and its page, for those who are signed in or have a token."""

from typing import Any

from django.contrib.auth.views import redirect_to_login
from drf_spectacular import views
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import IsAuthenticated

from orchweb.api.protocol import TokenAuthentication

_ACCESS: dict[str, Any] = {
    "authentication_classes": [TokenAuthentication, SessionAuthentication],
    "permission_classes": [IsAuthenticated],
    "content_negotiation_class": DefaultContentNegotiation,
}


class Page(views.SpectacularSwaggerSplitView):
    """Its script is a file of its own, so it works under a policy that forbids inline ones."""

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, NotAuthenticated):
            return redirect_to_login(self.request.get_full_path())
        return super().handle_exception(exc)


document = views.SpectacularJSONAPIView.as_view(**_ACCESS)
page = Page.as_view(url_name="api-document", **_ACCESS)
