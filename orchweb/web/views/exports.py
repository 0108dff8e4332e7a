"""What a stack's page offers for download."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from orchweb.accounts.models import Membership
from orchweb.graph import dot, svg
from orchweb.graph.engines import NoGraphvizError
from orchweb.graph.folding import fold
from orchweb.stacks.graph import graph_of
from orchweb.stacks.models import Stack
from orchweb.web.access import on_stack
from orchweb.web.pages import download, notice
from orchweb.web.stack_page.query import PageQueryString
from orchweb.web.stack_page.scripts import STREAMS, streams_at
from orchweb.web.stack_page.topology import ShownTopology


@require_safe
@on_stack
def export_svg(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    query, graph = PageQueryString(request.GET), graph_of(stack)
    if query.text("view") == "topology" and stack.is_root:
        picture = ShownTopology(stack, graph, graph.find(query.text("node")) or graph.root, query).picture()
        return download(svg.as_file(picture, "topology"), "image/svg+xml", f"{stack.name}.topology.svg")
    shown = fold(graph, query.folding, graph.find(query.text("node")), query.filters.matches(graph))
    try:
        return download(svg.document(shown), "image/svg+xml", f"{stack.name}.svg")
    except NoGraphvizError as error:
        return notice(request, actor, "No picture", error, 503)


@require_safe
@on_stack
def export_dot(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    return download(dot.write(graph_of(stack)), "text/vnd.graphviz", f"{stack.name}.dot")


@require_safe
@on_stack
def export_output(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    query = PageQueryString(request.GET)
    streams = streams_at(stack.root, stack.root.run.version, query.text("of"))
    if (stream := streams.get(query.one_of("stream", STREAMS))) is None:
        raise Http404
    return download(stream.text, "text/plain", f"{stream.address}.{stream.name}.txt")
