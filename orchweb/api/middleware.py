"""The root URL is both the dashboard and the place where Heat's clients ask for the API's versions."""

from collections.abc import Callable
from http import HTTPStatus

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import patch_vary_headers

from orchweb.api.responses.links import link

Responder = Callable[[HttpRequest], HttpResponse]


def api_versions(get_response: Responder) -> Responder:
    def respond(request: HttpRequest) -> HttpResponse:
        if request.path_info != "/" or request.method not in ("GET", "HEAD"):
            return get_response(request)
        accepts_html = "text/html" in request.headers.get("Accept", "")
        if accepts_html or settings.SESSION_COOKIE_NAME in request.COOKIES:
            response = get_response(request)
        else:
            links = [link("self", request.build_absolute_uri("v1/"))]
            versions = [{"id": "v1.0", "status": "CURRENT", "links": links}]
            response = JsonResponse({"versions": versions}, status=HTTPStatus.MULTIPLE_CHOICES)
        patch_vary_headers(response, ["Accept", "Cookie"])
        return response

    return respond
