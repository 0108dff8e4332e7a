from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import add_never_cache_headers

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"

Handler = Callable[[HttpRequest], HttpResponse]


def protect_pages(get_response: Handler) -> Handler:
    """Pages run no inline script, load nothing from elsewhere, and leave no revealed secret in a cache."""

    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        match = request.resolver_match
        if match.app_name == "web" if match else response.status_code == 404:
            response["Content-Security-Policy"] = POLICY
            add_never_cache_headers(response)
        return response

    return handle


class LoginRequired(LoginRequiredMiddleware):
    """Django's own loads the user even for a view that checks for itself: one more query for each poll."""

    def process_view(self, request: HttpRequest, view_func: Any, *arguments: Any) -> HttpResponseBase | None:
        if getattr(view_func, "login_required", True):
            return super().process_view(request, view_func, *arguments)
        return None
