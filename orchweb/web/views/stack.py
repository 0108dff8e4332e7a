"""A stack's page: a stage that shows the graph, the tree, the timeline or a script's output, and a panel."""

from collections import Counter
from functools import lru_cache

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import mark_safe
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from orchweb.accounts.models import Membership
from orchweb.engine.state import Action
from orchweb.graph import svg
from orchweb.graph.emphasis import Emphasis
from orchweb.graph.engines import NoGraphvizError
from orchweb.graph.folding import fold
from orchweb.graph.model import Graph, Node
from orchweb.graph.styles import NodeStyle
from orchweb.hot import codes
from orchweb.hot.diagnostics.report import Severity
from orchweb.hot.secrets import Secrets
from orchweb.resources.cloud_init import failure_in
from orchweb.stacks import operations
from orchweb.stacks.graph import graph_of, link_to
from orchweb.stacks.models import Resource, Stack
from orchweb.stacks.operations.inquiry import console_log
from orchweb.web.access import on_stack, reveals
from orchweb.web.display.streams import MAX_ROWS, Stream
from orchweb.web.pages import Context, download, notice, page
from orchweb.web.polling import of_stack, polled
from orchweb.web.stack_page.panel import Panel
from orchweb.web.stack_page.query import VIEWS, PageQueryString
from orchweb.web.stack_page.scripts import streams_at
from orchweb.web.stack_page.timeline import Timeline
from orchweb.web.stack_page.topology import ShownTopology

MAX_OPERATIONS = 100
MAX_TYPES = 300


@polled(of_stack)
@require_safe
@on_stack
def stack_page(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if not stack.is_root:
        return redirect(reverse("web:stack", args=[stack.root_id], query={"node": link_to(stack.owner)}))
    query, graph = PageQueryString(request.GET), _graph(stack, stack.root.run.version)
    node = (found := graph.find(query.text("node"))) or graph.root
    revealed = reveals(request, actor, f"{query.text('value') or node.address or 'the stack'} in {stack}")
    panel = Panel(stack, graph, node, revealed=revealed, all_causes=query.text("causes") == "all")
    context = _summary(actor, stack, graph, panel) | _panel_context(actor, query, graph, panel)
    context["missing"] = "" if found else query.text("node")
    match view := query.one_of("view", VIEWS):
        case "timeline":
            context |= _timeline(query, stack, graph)
        case "output":
            context |= _output(query, stack)
        case _:
            context |= _resources(query, stack, graph, node, view)
    return page(request, actor, "web/stack.html", {"view": view} | context)


@lru_cache(maxsize=8)
def _graph(stack: Stack, version: int) -> Graph:
    """Every click asks for the whole page again, and reading a large stack is most of that work."""
    return graph_of(stack)


def _summary(actor: Membership, stack: Stack, graph: Graph, panel: Panel) -> Context:
    causes = panel.causes.all
    return {
        "stack": stack,
        "can_edit": actor.can_write and not stack.origin and not stack.deleted_at,
        "first_error": next((cause for cause in causes if cause.is_error), None),
        "warnings": sum(cause.severity is Severity.WARNING for cause in causes),
        "has_drift": any(cause.code == codes.DRIFT.name for cause in causes),
        "has_broken_output": any(node.node_kind == "output" for node in graph.nodes.values()),
        "confinements": set(stack.deployments.order_by().values_list("confinement", flat=True).distinct()),
    }


def _panel_context(actor: Membership, query: PageQueryString, graph: Graph, panel: Panel) -> Context:
    offered = {"script": bool(panel.script), "console": actor.can_write and panel.has_console}
    tabs = ["overview", *filter(offered.get, offered), "events", "source"]
    tab = "origin" if (path := query.text("value")) else query.one_of("tab", tabs)
    origin = panel.origin(path) if path else None
    values = panel.node_values if tab == "overview" else panel.script_text if tab == "script" else origin
    return {
        "panel": panel,
        "shows_secrets": values and values.has_secrets,
        "tabs": tabs,
        "tab": tab,
        "source": panel.source(query.text("file"), query.number("line")) if tab == "source" else None,
        "origin": origin,
        "edge": panel.edge_from(graph.find(query.text("needs"))),
    }


def _resources(query: PageQueryString, stack: Stack, graph: Graph, selected: Node, view: str) -> Context:
    matches = (filters := query.filters).matches(graph)
    styles = Counter(node.style for node in graph.nodes.values())
    types = Counter(node.type for node in graph.nodes.values())
    context: Context = {
        "filters": filters,
        "found": None if matches is None else len(matches),
        "size": len(graph.nodes),
        "styles": [(style, styles[style]) for style in NodeStyle if styles[style] or style is filters.style],
        "types": sorted(dict(types.most_common(MAX_TYPES)).keys() | {filters.type} - {""}),
    }
    if view == "topology":
        return context | {"topology": ShownTopology(stack, graph, selected, query)}
    shown = fold(graph, query.folding, selected, matches)
    emphasis = Emphasis(selected, matches if filters.text else None, graph.find(query.text("needs")))
    context |= {"shown": shown, "emphasis": emphasis}
    if view == "tree":
        return context
    try:
        return context | {"drawing": mark_safe(svg.inline(shown, emphasis))}
    except NoGraphvizError as error:
        return context | {"no_graph": str(error), "view": "tree"}


def _timeline(query: PageQueryString, stack: Stack, graph: Graph) -> Context:
    known = stack.operations.defer("adopted").order_by("-pk")
    operations = list(known.exclude(action=Action.SIGNAL, events=None)[:MAX_OPERATIONS])
    chosen = known.filter(pk=query.number("operation") or stack.operation_id or 0).first() or known.first()
    return {"operations": operations, "timeline": chosen and Timeline(chosen, graph, query.folding)}


def _output(query: PageQueryString, stack: Stack) -> Context:
    streams = streams_at(stack, stack.root.run.version, query.text("of"))
    if not streams:
        return {}
    stream, row = streams[query.one_of("stream", list(streams))], query.number("row")
    start = query.number("start") if row is None else max(0, row - MAX_ROWS // 2)
    window = stream.window(query.text("find"), start, query.number("upto"))
    return {
        "streams": streams,
        "stream": stream,
        "window": window,
        "marked_row": row,
        "from_top": start is not None,
    }


@never_cache
@require_safe
@on_stack
def console(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    """The Console tab asks for this apart from the page, so that no poll reaches the cloud."""
    server = _server(request, stack)
    context: Context = {"stack": stack, "server": server, "read_at": timezone.now()}
    try:
        text = console_log(actor, server)
    except operations.RefusedError as refusal:
        context["refusal"] = str(refusal)
    else:
        stream = Stream("console_log", server.address, text, Secrets())  # The text is masked already.
        context |= {"stream": stream, "window": stream.window(), "failure": failure_in(text)}
    return render(request, "web/panel/console_log.html", context)


@never_cache
@require_safe
@on_stack
def export_console(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    server = _server(request, stack)
    try:
        return download(console_log(actor, server), "text/plain", f"{server.address}.console.txt")
    except operations.RefusedError as refusal:
        return notice(request, actor, "No console log", refusal, 409)


def _server(request: HttpRequest, stack: Stack) -> Resource:
    """A server that is being replaced shares its address, and so is asked for by `retired`."""
    query = PageQueryString(request.GET)
    matching = stack.all_resources.filter(address=query.text("of"))
    if (server := matching.order_by("-retired" if query.text("retired") else "retired").first()) is None:
        raise Http404
    return server
