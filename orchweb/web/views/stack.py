"""A stack's page. All that the user has chosen on it is in the query string.

node             the id of the selected node
tab, file, line  what the panel shows
view             `tree`, instead of the graph
open, fold       ids of boxes
reveal           show the selected node's secrets
"""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from orchweb.accounts.models import Membership
from orchweb.graph import NoGraphvizError, svg, to_dot
from orchweb.graph.emphasis import Emphasis
from orchweb.graph.folding import Shown, fold
from orchweb.graph.looks import Look
from orchweb.graph.model import Graph
from orchweb.stacks.models import Stack
from orchweb.web.access import on_stack
from orchweb.web.inspector import Inspector
from orchweb.web.pages import Context, live_page, page

TABS = ("overview", "events", "source")
LEGEND = (Look.CAUSE, Look.THROUGH, Look.BLOCKED, Look.BROKEN, Look.RUNNING, Look.COMPLETE, Look.PENDING)


@require_safe
@on_stack
def stack_page(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if not stack.is_root:
        return redirect(reverse("web:stack", args=[stack.root_id], query={"node": stack.owner_id or ""}))
    return live_page(
        request, actor, "web/stack.html", stack.root.run.version, lambda: _context(request, actor, stack)
    )


def _context(request: HttpRequest, actor: Membership, stack: Stack) -> Context:
    query, graph = request.GET, Graph.of(stack)
    node = graph.nodes.get(query.get("node", ""), graph.root)
    shown = _folded(request, graph)
    inspector = Inspector(stack, graph, node, revealed=actor.can_write and "reveal" in query)
    tab = query["tab"] if query.get("tab") in TABS else TABS[0]
    line = int(text) if (text := query.get("line", "")[:9]).isdecimal() else None
    context = {
        "stack": stack,
        "shown": shown,
        "inspector": inspector,
        "tab": tab,
        "tabs": TABS,
        "source": inspector.source(query.get("file"), line) if tab == "source" else None,
        "legend": LEGEND,
        "has_broken_output": any(one.kind == "output" for one in graph.nodes.values()),
        "confinements": set(stack.deployments.order_by().values_list("confinement", flat=True).distinct()),
    }
    if query.get("view") == "tree":
        return context
    try:
        return context | {"drawing": mark_safe(svg.inline(shown, Emphasis(node)))}
    except NoGraphvizError as error:
        return context | {"no_graph": str(error)}


def _folded(request: HttpRequest, graph: Graph) -> Shown:
    query = request.GET
    choices = dict.fromkeys(query.getlist("open"), True) | dict.fromkeys(query.getlist("fold"), False)
    return fold(graph, choices, graph.nodes.get(query.get("node", "")))


def _download(content: str, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse(
        content, f"{content_type}; charset=utf-8", headers={"Content-Disposition": disposition}
    )


@require_safe
@on_stack
def export_svg(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    try:
        return _download(
            svg.document(_folded(request, Graph.of(stack))), "image/svg+xml", f"{stack.name}.svg"
        )
    except NoGraphvizError as error:
        return page(request, actor, "web/notice.html", {"title": "No picture", "text": str(error)}, 503)


@require_safe
@on_stack
def export_dot(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    return _download(to_dot(stack), "text/vnd.graphviz", f"{stack.name}.dot")
