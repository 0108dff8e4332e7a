from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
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
