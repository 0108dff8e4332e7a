"""A stack's page: a stage that shows the graph, the tree, the timeline or a script's output, and a panel."""

from collections import Counter
from functools import lru_cache

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_safe

from orchweb.accounts.models import Membership
from orchweb.engine.state import Action
from orchweb.graph import NoGraphvizError, svg
from orchweb.graph.emphasis import Emphasis
from orchweb.graph.folding import fold
from orchweb.graph.looks import Look
from orchweb.graph.model import Graph, Node
from orchweb.hot.problems import Severity
from orchweb.stacks.models import Stack
from orchweb.web.access import on_stack, reveals
from orchweb.web.choices import VIEWS, Choices
from orchweb.web.inspector import Inspector
from orchweb.web.pages import Context, page
from orchweb.web.polling import of_stack, polled
from orchweb.web.scripts import streams_at
from orchweb.web.streams import MOST_ROWS
from orchweb.web.timeline import Timeline

MOST_OPERATIONS = 100
MOST_TYPES = 300


@polled(of_stack)
@require_safe
@on_stack
def stack_page(request: HttpRequest, actor: Membership, stack: Stack) -> HttpResponse:
    if not stack.is_root:
        return redirect(reverse("web:stack", args=[stack.root_id], query={"node": stack.owner_id or ""}))
    choices, graph = Choices(request.GET), _graph(stack, stack.root.run.version)
    node = graph.nodes.get(choices.text("node"), graph.root)
    revealed = reveals(request, actor, f"{choices.text('value') or node.address or 'the stack'} in {stack}")
    inspector = Inspector(stack, graph, node, revealed=revealed, all_causes=choices.text("causes") == "all")
    context = _summary(actor, stack, graph, inspector) | _panel(choices, inspector)
    match view := choices.one_of("view", VIEWS):
        case "timeline":
            context |= _timeline(choices, stack, graph)
        case "output":
            context |= _output(choices, stack)
        case _:
            context |= _resources(choices, graph, node, view)
    return page(request, actor, "web/stack.html", {"view": view} | context)


@lru_cache(maxsize=8)
def _graph(stack: Stack, version: int) -> Graph:
    """Every click asks for the whole page again, and reading a large stack is most of that work."""
    return Graph.of(stack)


def _summary(actor: Membership, stack: Stack, graph: Graph, inspector: Inspector) -> Context:
    causes = inspector.causes.all
    return {
        "stack": stack,
        "can_edit": actor.can_write and not stack.origin and not stack.deleted_at,
        "first_error": next((one for one in causes if one.is_error), None),
        "warnings": sum(one.severity is Severity.WARNING for one in causes),
        "has_broken_output": any(one.kind == "output" for one in graph.nodes.values()),
        "confinements": set(stack.deployments.order_by().values_list("confinement", flat=True).distinct()),
    }


def _panel(choices: Choices, inspector: Inspector) -> Context:
    tabs = ["overview", *(["script"] if inspector.script else ()), "events", "source"]
    tab = "origin" if (path := choices.text("value")) else choices.one_of("tab", tabs)
    origin = inspector.origin(path) if path else None
    values = inspector.holdings if tab == "overview" else inspector.script_text if tab == "script" else origin
    return {
        "inspector": inspector,
        "shows_secrets": values and values.has_secrets,
        "tabs": tabs,
        "tab": tab,
        "source": inspector.source(choices.text("file"), choices.number("line")) if tab == "source" else None,
        "origin": origin,
        "edge": inspector.edge_from(choices.text("needs")),
    }


def _resources(choices: Choices, graph: Graph, node: Node, view: str) -> Context:
    matches = (sieve := choices.sieve).matches(graph)
    shown = fold(graph, choices.folding, node, matches)
    emphasis = Emphasis(node, matches if sieve.text else None, graph.nodes.get(choices.text("needs")))
    looks = Counter(one.look for one in graph.nodes.values())
    types = Counter(one.type for one in graph.nodes.values())
    context = {
        "shown": shown,
        "emphasis": emphasis,
        "sieve": sieve,
        "found": None if matches is None else len(matches),
        "size": len(graph.nodes),
        "looks": [(look, looks[look]) for look in Look if looks[look] or look is sieve.look],
        "types": sorted(dict(types.most_common(MOST_TYPES)).keys() | {sieve.type} - {""}),
    }
    if view == "tree":
        return context
    try:
        return context | {"drawing": mark_safe(svg.inline(shown, emphasis))}
    except NoGraphvizError as error:
        return context | {"no_graph": str(error), "view": "tree"}


def _timeline(choices: Choices, stack: Stack, graph: Graph) -> Context:
    known = stack.operations.defer("adopted").order_by("-pk")
    operations = list(known.exclude(action=Action.SIGNAL, events=None)[:MOST_OPERATIONS])
    chosen = known.filter(pk=choices.number("operation") or stack.operation_id or 0).first() or known.first()
    return {"operations": operations, "timeline": chosen and Timeline(chosen, graph, choices.folding)}


def _output(choices: Choices, stack: Stack) -> Context:
    streams = streams_at(stack, stack.root.run.version, choices.text("of"))
    if not streams:
        return {}
    stream, row = streams[choices.one_of("stream", list(streams))], choices.number("row")
    start = choices.number("start") if row is None else max(0, row - MOST_ROWS // 2)
    window = stream.window(choices.text("find"), start, choices.number("upto"))
    return {
        "streams": streams,
        "stream": stream,
        "window": window,
        "marked_row": row,
        "from_top": start is not None,
    }
