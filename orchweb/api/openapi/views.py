"""The OpenAPI document and its page, for those who are signed in or have a token."""

from functools import cache
from typing import Any

from django.contrib.auth.views import redirect_to_login
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from orchweb.api.authentication import TokenAuthentication

_ACCESS: dict[str, Any] = {
    "authentication_classes": [TokenAuthentication, SessionAuthentication],
    "permission_classes": [IsAuthenticated],
    "http_method_names": ["get", "head"],
}


@cache
def _generated() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


class DocumentView(APIView):
    def get(self, request: Request) -> Response:
        return Response(_generated())


class PageView(SpectacularSwaggerSplitView):
    """The page's script is a file of its own, so it works under a policy that forbids inline ones."""

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, NotAuthenticated):
            return redirect_to_login(self.request.get_full_path())
        return super().handle_exception(exc)


document = DocumentView.as_view(**_ACCESS)
page = PageView.as_view(url_name="api-document", **_ACCESS)
