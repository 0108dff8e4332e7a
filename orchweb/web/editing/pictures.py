"""The graph of a stack that is not built yet, folded as `static/js/forecast.js` asks."""

from collections.abc import Iterable

from django.http import QueryDict
from django.utils.safestring import mark_safe

from orchweb.engine.preview import PlannedChange
from orchweb.engine.validate import Validation
from orchweb.graph import NoGraphvizError, folding, planned, svg
from orchweb.graph.emphasis import Emphasis
from orchweb.web.pages import Context


def picture(
    validation: Validation, name: str, asked: QueryDict, changes: Iterable[PlannedChange] | None = None
) -> Context:
    graph = planned.of_validation(validation, name, changes)
    if not graph.nodes:
        return {}
    choices = dict.fromkeys(asked.getlist("open"), True) | dict.fromkeys(asked.getlist("fold"), False)
    selected = graph.nodes.get(asked.get("node", ""))
    try:
        drawing = svg.inline(folding.fold(graph, choices, selected), Emphasis(selected or graph.root))
    except NoGraphvizError as error:
        return {"no_graph": str(error)}
    return {"drawing": mark_safe(drawing)}
