"""orchweb's own routes that explain a stack: its report, its graph, its values' origins, and consoles."""

from http import HTTPStatus

from django.http import HttpResponse
from rest_framework.request import Request
from rest_framework.response import Response

from orchweb.accounts import audit
from orchweb.api.errors import ApiError
from orchweb.api.openapi import documented
from orchweb.api.serializers.query_strings import GraphQuery, ProvenanceQuery
from orchweb.api.views.base import StackScoped
from orchweb.engine.provenance import NoSuchValueError
from orchweb.graph import dot, svg
from orchweb.graph.engines import NoGraphvizError
from orchweb.graph.folding import fold
from orchweb.heat import wording
from orchweb.stacks import reports
from orchweb.stacks.graph import graph_of
from orchweb.stacks.operations.inquiry import console_log
from orchweb.stacks.provenance import trace_value


class ExplanationsViewSet(StackScoped):
    @documented()
    def diagnosis(self, request: Request, **url: str) -> Response:
        """Report the stack's status, its outputs, and one diagnostic for each cause."""
        return Response(reports.report(self.stack, revealed=self.actor.can_write).to_json())

    @documented(query=GraphQuery)
    def graph(self, request: Request, **url: str) -> HttpResponse:
        """Give the stack's graph, at every depth, as JSON, DOT or SVG."""
        form, graph = self.query(GraphQuery)["as"], graph_of(self.stack)
        if form == "json":
            return Response(graph.to_json())
        if form == "dot":
            return HttpResponse(dot.write(graph), content_type="text/vnd.graphviz; charset=utf-8")
        try:
            return HttpResponse(svg.document(fold(graph)), content_type="image/svg+xml")
        except NoGraphvizError as error:
            raise ApiError(str(error), HTTPStatus.NOT_IMPLEMENTED) from None

    @documented(query=ProvenanceQuery)
    def provenance(self, request: Request, **url: str) -> Response:
        """Follow a parameter, output, property or attribute back to what made it."""
        query = self.query(ProvenanceQuery)
        if revealed := query.get("reveal", False) and self.actor.can_write:
            audit.record(self.actor, audit.AuditAction.REVEALED, f"{query['path']} in {self.stack}")
        try:
            step = trace_value(self.stack, query["path"], revealed=revealed)
        except NoSuchValueError as error:
            raise ApiError(str(error), HTTPStatus.NOT_FOUND, "EntityNotFound") from None
        return Response({"provenance": step.to_json()})

    @documented()
    def console(self, request: Request, name: str, **url: str) -> Response:
        """Read a server's console log from its cloud. Secrets are masked, and readers are refused."""
        if (server := self.stack.resources.filter(name=name).order_by("retired").first()) is None:
            raise ApiError(
                wording.no_resource(name[:300], self.stack.name), HTTPStatus.NOT_FOUND, "ResourceNotFound"
            )
        return Response({"console_log": console_log(self.actor, server)})
