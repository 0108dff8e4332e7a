from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.cache import add_never_cache_headers

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"

Handler = Callable[[HttpRequest], HttpResponse]


def protect_pages(get_response: Handler) -> Handler:
    """Pages run no inline script, load nothing from elsewhere, and leave no revealed secret in a cache."""

    def handle(request: HttpRequest) -> HttpResponse:
        request.encoding = "utf-8"  # A form in another charset could spell half of a surrogate pair.
        response = get_response(request)
        match = request.resolver_match
        if match.app_name == "web" if match else response.status_code == 404:
            response["Content-Security-Policy"] = POLICY
            add_never_cache_headers(response)
        return response

    return handle


def _is_navigation(request: HttpRequest) -> bool:
    """Whether a person will see the answer as a page."""
    return request.headers.get("Sec-Fetch-Mode") == "navigate"


def lead_on_from_buttons(get_response: Handler) -> Handler:
    """An address that only takes a button's post leads to a page if it is opened, as after a sign-in."""

    def handle(request: HttpRequest) -> HttpResponse:
        response, match = get_response(request), request.resolver_match
        is_dead_end = request.method == "GET" and response.status_code == HTTPStatus.METHOD_NOT_ALLOWED
        if not (is_dead_end and _is_navigation(request) and match and match.app_name == "web"):
            return response
        if stack_id := match.kwargs.get("stack_id"):
            return redirect("web:stack", stack_id)
        return redirect("web:stacks")

    return handle


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        """A post cannot be repeated after signing in, so that leads back to the page that sent it.

        The sign-in page follows no address of another site.
        """
        if request.method != "POST":
            return super().handle_no_permission(request, view_func)
        if _is_navigation(request):
            messages.error(request, "Your session had ended, so nothing was done. Sign in, and try again.")
        return redirect_to_login(request.headers.get("Referer", ""), self.get_login_url(view_func))
