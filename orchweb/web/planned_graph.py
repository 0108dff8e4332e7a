"""The graph of a stack that is not built yet, folded as `static/js/planned-graph.js` asks."""

from uuid import uuid4

from django.http import HttpRequest
from django.utils.safestring import mark_safe

from orchweb.graph import folding, svg
from orchweb.graph.emphasis import Emphasis
from orchweb.graph.engines import NoGraphvizError
from orchweb.graph.model import Graph
from orchweb.web.cache import CACHE
from orchweb.web.pages import Context
from orchweb.web.stack_page.query import PageQueryString

_KEPT_SECONDS = 900


def draw_planned(request: HttpRequest, graph: Graph) -> Context:
    """The graph is kept for a while, so that folding it takes no second validation."""
    token = uuid4().hex
    CACHE.set(f"{request.user.pk}-{token}", graph, _KEPT_SECONDS)
    return _drawn(request, graph, token)


def redraw_planned(request: HttpRequest) -> Context | None:
    token = request.GET.get("graph", "")
    graph = CACHE.get(f"{request.user.pk}-{token}") if token.isalnum() and len(token) == 32 else None
    return _drawn(request, graph, token) if graph else None


def _drawn(request: HttpRequest, graph: Graph, token: str) -> Context:
    query = PageQueryString(request.GET)
    selected = graph.find(query.text("node"))
    if not graph.nodes:
        return {}
    try:
        drawing = svg.inline(folding.fold(graph, query.folding, selected), Emphasis(selected or graph.root))
    except NoGraphvizError as error:
        return {"no_graph": str(error)}
    return {"drawing": mark_safe(drawing), "graph": token}
