from http import HTTPStatus

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb import graph
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.serializers.queries import GraphQuery
from orchweb.api.views.base import StackViews
from orchweb.stacks import reports


class Explanations(StackViews):
    @documented()
    def diagnosis(self, request: Request, **url: str) -> Response:
        """Report the stack's status, its outputs, and one diagnostic for each cause."""
        return Response(reports.report(self.stack, revealed=self.actor.can_write).to_json())

    @documented(query=GraphQuery)
    def graph(self, request: Request, **url: str) -> HttpResponse:
        """Give the stack's graph, at every depth, as JSON, DOT or SVG."""
        match self.query(GraphQuery)["as"]:
            case "dot":
                return HttpResponse(graph.to_dot(self.stack), content_type="text/vnd.graphviz; charset=utf-8")
            case "svg":
                try:
                    return HttpResponse(graph.to_svg(self.stack), content_type="image/svg+xml")
                except graph.NoGraphvizError as error:
                    raise ApiError(str(error), HTTPStatus.NOT_IMPLEMENTED) from None
        return Response(graph.describe(self.stack))
